// Loads a module, and finds the captured kernel in it.
#include "cli/replay/runner/cuda.h"

#include "cli/common/errors.h"
#include "cli/replay/folder.h"
#include "cli/replay/protocol.h"

enum { LOG_BYTES = 8192 };

#define MISFIT "the module's kernel does not fit the capture: "

static bool load_module(LdcRunner *runner, CUmodule *module, GError **error)
{
    // The driver may read the image for as long as the module is loaded.
    GBytes *image = ldc_capture_map(".", LDC_REPLAY_MODULE, error);
    if (!image)
        return false;
    static char log[LOG_BYTES + 1];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                              CU_JIT_GENERATE_LINE_INFO};
    void *values[] = {log, GINT_TO_POINTER(LOG_BYTES), GINT_TO_POINTER(1)};
    CUresult status = ldc_cuda.cuModuleLoadDataEx(module, g_bytes_get_data(image, NULL),
                                                  G_N_ELEMENTS(options), options, values);
    if (status != CUDA_SUCCESS)
        ldc_json_set_string(runner->result, "log", log);
    if (status == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return ldc_fail(error, "the module has no code for %s; give a build for it with --source",
                        ldc_json_string(runner->result, "device"));
    return ldc_cuda_check(status, error, "load the module");
}

static void list_kernels(LdcRunner *runner, CUmodule module)
{
    unsigned count = 0;
    ldc_cuda.cuModuleGetFunctionCount(&count, module);
    g_autofree CUfunction *functions = g_new(CUfunction, count);
    if (ldc_cuda.cuModuleEnumerateFunctions(functions, count, module) != CUDA_SUCCESS)
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        const char *name;
        if (ldc_cuda.cuFuncGetName(&name, functions[i]) == CUDA_SUCCESS)
            g_string_append_printf(list, "%s\n", name);
    }
    ldc_json_set_string(runner->result, "log", list->str);
}

// The driver reads as many parameters, and bytes of each, as the kernel has.
static bool check_parameters(const LdcRunner *runner, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    size_t count = 0;
    for (size_t offset, size;
         ldc_cuda.cuFuncGetParamInfo(runner->function, count, &offset, &size) == CUDA_SUCCESS;
         count++) {
        if (count >= capture->count)
            continue;
        const LdcReplayArgument *argument = &capture->arguments[count];
        size_t captured = argument->kind == LDC_REPLAY_VALUE ? argument->size : sizeof(CUdeviceptr);
        if (size != captured)
            return ldc_fail(error, MISFIT "'%s' has %zu bytes, and was captured with %zu",
                            argument->name, size, captured);
    }
    return count == capture->count ||
           ldc_fail(error, MISFIT "it has %zu parameters, and %zu were captured", count,
                    capture->count);
}

bool ldc_cuda_load_kernel(LdcRunner *runner, GError **error)
{
    const char *symbol = ldc_json_string(runner->capture->manifest, "symbol");
    CUmodule module;
    if (!load_module(runner, &module, error))
        return false;
    CUresult status = ldc_cuda.cuModuleGetFunction(&runner->function, module, symbol);
    if (status == CUDA_ERROR_NOT_FOUND) {
        list_kernels(runner, module);
        return ldc_fail(error, "the module has no kernel '%s'; it has:", symbol);
    }
    if (!ldc_cuda_check(status, error, "load the kernel '%s'", symbol))
        return false;
    int constant_bytes = 0;
    ldc_cuda.cuFuncGetAttribute(&constant_bytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
                                runner->function);
    ldc_json_set_flag(runner->result, "has_constants", constant_bytes > 0);
    return check_parameters(runner, error);
}
