// Finds a kernel in its program's source, and notes when a launch can reach any shared memory.
#include "analyzer/apis/opencl/launches.h"

#include "tracepoints/code_formats.h"

#define POCL_PREFIX "_cl_"
#define TYPE_NAME "typeinfo name for "

// Why a build of that origin has no source, or NULL.
static const char *explain_origin(LdcOrigin origin)
{
    switch (origin) {
    case LDC_ORIGIN_SOURCE:
    case LDC_ORIGIN_IL:
        return NULL;
    case LDC_ORIGIN_BINARY:
        return "the program was loaded as a binary that no recorded run has made; empty the "
               "program's cache of binaries and record it again, and keep "
               "$XDG_CACHE_HOME/ldchecker between runs (for PyOpenCL, set PYOPENCL_NO_CACHE=1)";
    case LDC_ORIGIN_BUILT_IN:
        return "the kernel is built into the device";
    default:
        return "the program's source is not known, or differs between its devices; build a "
               "program of its own for each device";
    }
}

// Only SYCL's kernels have one, with no sizes.
void ldc_opencl_take_signature(LdcProcess *process, const LdcRecord *record)
{
    LdcKernel *kernel = ldc_process_find(process, record->as.signature.kernel, LDC_OBJECT_KERNEL);
    if (!kernel || kernel->object.is_retired || kernel->symbol || record->as.signature.sizes.count)
        return;
    g_autofree char *signature = ldc_demangle(record->as.signature.symbol);
    kernel->symbol = g_intern_string(record->as.signature.symbol);
    kernel->signature = g_intern_string(
        signature + (g_str_has_prefix(signature, TYPE_NAME) ? strlen(TYPE_NAME) : 0));
}

LdcKernelCode *ldc_opencl_find_code(LdcKernel *kernel, LdcCompiler *compiler, const char **reason)
{
    GBytes *binary = kernel->build && ldc_build_origin(kernel->build) == LDC_ORIGIN_BINARY
                         ? ldc_build_image(kernel->build)
                         : NULL;
    if (binary && trace_is_ptx(g_bytes_get_data(binary, NULL), g_bytes_get_size(binary))) {
        LdcKernelCode *code = ldc_compiler_find_ptx_kernel(compiler, binary, kernel->name);
        *reason = code ? NULL : "its PTX takes images or cannot be followed; build it from source";
        return code;
    }
    *reason = ldc_build_failure(kernel->build);
    if (!*reason && kernel->build)
        *reason = explain_origin(ldc_build_origin(kernel->build));
    LdcCode *program = *reason ? NULL : ldc_build_compile(kernel->build, reason);
    if (!program)
        return NULL;
    LdcKernelCode *code =
        ldc_code_find_kernel(program, kernel->symbol ? kernel->symbol : kernel->name);
    // PoCL renames the built-in functions by macros, and with them a kernel of the same name.
    if (!code && g_str_has_prefix(kernel->name, POCL_PREFIX))
        code = ldc_code_find_kernel(program, kernel->name + strlen(POCL_PREFIX));
    if (!code)
        *reason = "the program's code has no kernel of that name";
    return code;
}

// An address that lies in no allocation may be the end of one.
static bool has_unknown_address(const LdcLaunch *launch)
{
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcLaunchArgument *argument = &launch->arguments[i];
        if (!argument->memory && argument->binding && argument->binding->kind == LDC_ARGUMENT_SVM &&
            ldc_binding_word(argument->binding) &&
            (!launch->footprints || launch->footprints[i].extents[LDC_WRITE].begin <
                                        launch->footprints[i].extents[LDC_WRITE].end))
            return true;
    }
    return false;
}

void ldc_opencl_before_launch(LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    const LdcKernelCode *code = launch->invocation.kernel;
    LdcProcess *process = command->call.process;
    bool may_reach_any = launch->unanalyzed ? process->allows_indirect_access
                                            : ldc_kernel_code_follows_stored_pointers(code);
    if ((may_reach_any || has_unknown_address(launch)) &&
        ldc_grid_has_work(&launch->invocation.grid))
        process->has_indirect_access = true;
}
