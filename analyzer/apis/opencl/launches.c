// Finds a kernel in its program's source, and notes when a launch can reach any shared memory.
#include "analyzer/apis/opencl/launches.h"

#define POCL_PREFIX "_cl_"

// Why a build of that origin has no source, or NULL.
static const char *explain_origin(LdcOrigin origin)
{
    switch (origin) {
    case LDC_ORIGIN_SOURCE:
        return NULL;
    case LDC_ORIGIN_BINARY:
        return "the program was loaded as a binary that no recorded run has made; empty the "
               "program's cache of binaries and record it again, and keep "
               "$XDG_CACHE_HOME/ldchecker between runs (for PyOpenCL, set PYOPENCL_NO_CACHE=1)";
    case LDC_ORIGIN_IL:
        return "the program was loaded as SPIR-V, with no source; build it from OpenCL C";
    case LDC_ORIGIN_BUILT_IN:
        return "the kernel is built into the device";
    default:
        return "the program's source is not known, or differs between its devices; build a "
               "program of its own for each device";
    }
}

LdcKernelCode *ldc_opencl_find_code(LdcKernel *kernel, LdcCompiler *compiler, const char **reason)
{
    (void)compiler; // the build has it
    *reason = ldc_build_failure(kernel->build);
    if (!*reason && kernel->build)
        *reason = explain_origin(ldc_build_origin(kernel->build));
    LdcCode *program = *reason ? NULL : ldc_build_compile(kernel->build, reason);
    if (!program)
        return NULL;
    LdcKernelCode *code = ldc_code_find_kernel(program, kernel->name);
    // PoCL renames the built-in functions by macros, and with them a kernel of the same name.
    if (!code && g_str_has_prefix(kernel->name, POCL_PREFIX))
        code = ldc_code_find_kernel(program, kernel->name + strlen(POCL_PREFIX));
    if (!code)
        *reason = "Clang found no kernel of that name in the source";
    return code;
}

// An address that lies in no allocation may be the end of one.
static bool has_unknown_address(const LdcLaunch *launch)
{
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcLaunchArgument *argument = &launch->arguments[i];
        if (!argument->memory && argument->binding && argument->binding->kind == LDC_ARGUMENT_SVM &&
            ldc_binding_word(argument->binding))
            return true;
    }
    return false;
}

void ldc_opencl_before_launch(LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    const LdcKernelCode *code = launch->invocation.kernel;
    if (((code && ldc_kernel_code_follows_stored_pointers(code)) || has_unknown_address(launch)) &&
        ldc_grid_has_work(&launch->invocation.grid))
        command->call.process->has_indirect_access = true;
}
