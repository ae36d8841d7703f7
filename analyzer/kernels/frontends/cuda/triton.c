// Reads `tt.func public @add(%x: !tt.ptr<f32> {...} loc(...), %count: i32 loc(...))`.
#include "analyzer/kernels/frontends/cuda/triton.h"

#include "analyzer/kernels/frontends/cuda/prototype.h"

// nvcc gives a pointer no space, and seldom fixes the size of a block.
bool ldc_triton_has_made(const char *ptx)
{
    return strstr(ptx, ".u64 .ptr .global .align 1 ") && strstr(ptx, "\n.reqntid ");
}

static const char *spell(const char *element)
{
    static const char *const spellings[][2] = {{"i1", "bool"},
                                               {"i8", "signed char"},
                                               {"i16", "short"},
                                               {"i32", "int"},
                                               {"i64", "long"},
                                               {"f16", "__half"},
                                               {"f32", "float"},
                                               {"f64", "double"},
                                               {"bf16", "__nv_bfloat16"},
                                               {"f8E5M2", "__nv_fp8_e5m2"},
                                               {"f8E4M3FN", "__nv_fp8_e4m3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (g_str_equal(spellings[i][0], element))
            return spellings[i][1];
    }
    return NULL;
}

// Triton adds pointers to its scratch memory at the end. A tensor's descriptor becomes several
// parameters, so the names stop at any type but a number or a pointer to one.
void ldc_triton_describe_parameters(LdcKernelCode *kernel, const char *ptx, const uint64_t *sizes,
                                    size_t count)
{
    const char *signature = strstr(ptx, "\n// tt.func public @");
    if (!signature)
        return;
    g_autoptr(GRegex) pattern =
        g_regex_new("[( ]%([\\w.]{1,200}): (!tt\\.ptr<)?(\\w{0,16})", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(pattern, signature, 0, &match);
    for (size_t i = 0; i < count && g_match_info_matches(match);
         i++, g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const char *element = g_strv_length(parts) > 3 ? spell(parts[3]) : NULL;
        if (!element)
            return;
        g_autofree char *spelling = g_strconcat(element, *parts[2] ? "*" : "", NULL);
        kernel->parameters[i].name = ldc_code_keep_string(kernel->code, parts[1]);
        // The analysis has gone by its own idea of which ones are pointers.
        if (kernel->unanalyzed ||
            (kernel->parameters[i].kind == LDC_PARAMETER_GLOBAL) == (*parts[2] != '\0'))
            ldc_cuda_set_type(kernel->code, &kernel->parameters[i], spelling, sizes[i]);
    }
}
