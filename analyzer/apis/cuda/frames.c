// Knows frames by the names of their modules, files and functions.
#include "analyzer/apis/cuda/frames.h"

#include <string.h>

static bool matches(const char *text, const char *const *patterns)
{
    while (text && *patterns && !g_pattern_match_simple(*patterns, text))
        patterns++;
    return text && *patterns;
}

#define MATCHES(text, ...) matches(text, (const char *const[]){__VA_ARGS__, NULL})

static bool is_runtime_header(const char *file)
{
    return MATCHES(file, "*/cuda_runtime.h", "*/cuda_runtime_api.h", "*/include/crt/*");
}

bool ldc_cuda_is_header(const char *file)
{
    return is_runtime_header(file) ||
           MATCHES(file, "*/targets/*-linux/include/*", "*/include/cccl/*", "*/include/thrust/*",
                   "*/include/cub/*", "*/include/cuda/std/*");
}

static bool is_stub(const LdcFrame *frame)
{
    return MATCHES(frame->function, "*__device_stub_*") ||
           MATCHES(frame->file, "*tmpxft_*", "*.cudafe1.*");
}

static bool is_runtime(const LdcStackFrame *frame)
{
    const char *function = frame->frame.function;
    if (frame->frame.file)
        return is_runtime_header(frame->frame.file);
    return MATCHES(frame->module, "*/libcudart*.so*", "*/libcuda.so*") ||
           MATCHES(function, "libcudart_static_*", "__cuda*") ||
           (function && g_str_has_prefix(function, "cuda") && g_ascii_isupper(function[4]));
}

// nvcc gives each kernel a host function of the same name, which calls the stub. Its frame is
// missing after a tail call.
static bool is_kernel_of(const char *function, const char *stub)
{
    if (!function || !stub)
        return false;
    if (g_str_has_prefix(function, "_Z"))
        return strstr(stub, function + 1) != NULL;
    int length = (int)MIN(strcspn(function, "<("), 4096);
    g_autofree char *mangled = g_strdup_printf("%d%.*s", length, length, function);
    return strstr(stub, mangled) != NULL;
}

size_t ldc_cuda_count_runtime_frames(const LdcStackFrame *frames, size_t count)
{
    size_t runtime = 0;
    const char *stub = NULL;
    for (size_t i = 0; i + 1 < count; i++) {
        const LdcFrame *frame = &frames[i].frame;
        if (is_stub(frame) || is_runtime(&frames[i])) {
            runtime = i + 1;
            stub = MATCHES(frame->function, "*__device_stub__Z*") ? frame->function : stub;
        } else if (is_kernel_of(frame->function, stub)) {
            return i + 1;
        } else if (frame->file || stub) {
            break;
        }
    }
    return runtime;
}
