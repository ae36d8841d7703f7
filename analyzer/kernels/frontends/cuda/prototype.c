// Reads the types of a CUDA kernel's parameters from its demangled name.
#include "analyzer/kernels/frontends/cuda/prototype.h"
#include "tracepoints/narrow_floats.h"

enum { POINTER_BYTES = 8 };

static const struct {
    const char *spelling;
    const char *stem; // of its vectors' names
    LdcType type;
} scalars[] = {
    {"bool", NULL, {.kind = LDC_TYPE_UNSIGNED, .name = "bool", .size = 1}},
    {"char", NULL, {.kind = LDC_TYPE_SIGNED, .name = "char", .size = 1}},
    {"signed char", "char", {.kind = LDC_TYPE_SIGNED, .name = "char", .size = 1}},
    {"unsigned char", "uchar", {.kind = LDC_TYPE_UNSIGNED, .name = "uchar", .size = 1}},
    {"short", "short", {.kind = LDC_TYPE_SIGNED, .name = "short", .size = 2}},
    {"unsigned short", "ushort", {.kind = LDC_TYPE_UNSIGNED, .name = "ushort", .size = 2}},
    {"int", "int", {.kind = LDC_TYPE_SIGNED, .name = "int", .size = 4}},
    {"unsigned int", "uint", {.kind = LDC_TYPE_UNSIGNED, .name = "uint", .size = 4}},
    {"long", "long", {.kind = LDC_TYPE_SIGNED, .name = "long", .size = 8}},
    {"unsigned long", "ulong", {.kind = LDC_TYPE_UNSIGNED, .name = "ulong", .size = 8}},
    {"long long", "longlong", {.kind = LDC_TYPE_SIGNED, .name = "long", .size = 8}},
    {"unsigned long long", "ulonglong", {.kind = LDC_TYPE_UNSIGNED, .name = "ulong", .size = 8}},
    {"__half", "__half", {.kind = LDC_TYPE_FLOAT, .name = "half", .size = 2}},
    {"c10::Half", NULL, {.kind = LDC_TYPE_FLOAT, .name = "half", .size = 2}},
    {"__nv_bfloat16",
     "__nv_bfloat16",
     {.kind = LDC_TYPE_FLOAT, .name = "bfloat16", .size = 2, .format = TRACE_FLOAT_bfloat16}},
    {"c10::BFloat16",
     NULL,
     {.kind = LDC_TYPE_FLOAT, .name = "bfloat16", .size = 2, .format = TRACE_FLOAT_bfloat16}},
    {"__nv_fp8_e4m3",
     "__nv_fp8_e4m3",
     {.kind = LDC_TYPE_FLOAT, .name = "float8_e4m3fn", .size = 1, .format = TRACE_FLOAT_e4m3fn}},
    {"c10::Float8_e4m3fn",
     NULL,
     {.kind = LDC_TYPE_FLOAT, .name = "float8_e4m3fn", .size = 1, .format = TRACE_FLOAT_e4m3fn}},
    {"__nv_fp8_e5m2",
     "__nv_fp8_e5m2",
     {.kind = LDC_TYPE_FLOAT, .name = "float8_e5m2", .size = 1, .format = TRACE_FLOAT_e5m2}},
    {"c10::Float8_e5m2",
     NULL,
     {.kind = LDC_TYPE_FLOAT, .name = "float8_e5m2", .size = 1, .format = TRACE_FLOAT_e5m2}},
    {"float", "float", {.kind = LDC_TYPE_FLOAT, .name = "float", .size = 4}},
    {"double", "double", {.kind = LDC_TYPE_FLOAT, .name = "double", .size = 8}},
};

static const LdcType *keep_type(LdcCode *code, LdcType type)
{
    LdcType *kept = ldc_code_allocate(code, 1, sizeof type);
    *kept = type;
    kept->name = ldc_code_keep_string(code, type.name);
    return kept;
}

// Unlike OpenCL's, a 3-vector has no padding. CUDA 13 adds names such as double4_16a.
static const LdcType *find_type(LdcCode *code, const char *name, size_t opaque_size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        const LdcType *scalar = &scalars[i].type;
        if (g_str_equal(name, scalars[i].spelling))
            return scalar;
        if (!scalars[i].stem || !g_str_has_prefix(name, scalars[i].stem))
            continue;
        const char *rest = name + strlen(scalars[i].stem);
        size_t count = (size_t)(*rest - '0');
        if (count >= 1 && count <= 4 &&
            (!rest[1] || g_str_equal(rest, "4_16a") || g_str_equal(rest, "4_32a")))
            return keep_type(code, (LdcType){LDC_TYPE_VECTOR, name, count * scalar->size, count,
                                             .element = scalar});
    }
    return keep_type(code, (LdcType){.name = name, .size = opaque_size});
}

static bool cut_suffix(char *text, const char *suffix)
{
    bool found = g_str_has_suffix(text, suffix);
    if (found)
        text[strlen(text) - strlen(suffix)] = '\0';
    return found;
}

bool ldc_cuda_set_type(LdcCode *code, LdcParameter *parameter, const char *spelling, size_t size)
{
    g_autofree char *name = g_strdup(spelling);
    bool is_restrict = cut_suffix(name, " restrict");
    cut_suffix(name, " const");
    bool is_pointer = cut_suffix(name, "*") || cut_suffix(name, "&");
    bool is_const = is_pointer && cut_suffix(name, " const");
    bool is_volatile = cut_suffix(name, " volatile");
    is_const |= is_pointer && cut_suffix(name, " const");
    bool to_array = g_str_has_suffix(name, "]") && strstr(name, " (*) [") && !strchr(name, '<');
    const LdcType *type = find_type(code, name, is_pointer || to_array ? 0 : size);
    if (size != (is_pointer || to_array ? POINTER_BYTES : type->size))
        return false;

    bool reorders = is_const && !g_str_has_suffix(name, "*");
    g_autofree char *shown =
        reorders ? g_strconcat("const ", is_volatile ? "volatile " : "", name, "*", NULL)
                 : g_strdup(spelling);
    *parameter =
        (LdcParameter){.name = parameter->name,
                       .place = parameter->place,
                       .kind = is_pointer || to_array ? LDC_PARAMETER_GLOBAL : LDC_PARAMETER_VALUE,
                       .spelling = ldc_code_keep_string(code, shown),
                       .type = type,
                       .is_restrict = is_restrict,
                       .is_const = is_const};
    return true;
}

// Splits the last list in parentheses, from its end. Within inner ones, < and > may be operators.
static GPtrArray *split_parameters(char *prototype)
{
    g_autoptr(GPtrArray) reversed = g_ptr_array_new();
    if (!cut_suffix(prototype, ")"))
        return NULL;
    int parentheses = 0, angles = 0;
    for (size_t i = strlen(prototype); i-- > 0;) {
        char *at = prototype + i;
        if (parentheses == 0 && angles == 0 && (*at == ',' || *at == '(')) {
            if (*g_strstrip(at + 1))
                g_ptr_array_add(reversed, at + 1);
            if (*at == '(')
                return g_steal_pointer(&reversed);
            *at = '\0';
        }
        parentheses += (*at == ')') - (*at == '(');
        if (parentheses == 0)
            angles += (*at == '>') - (*at == '<');
    }
    return NULL;
}

bool ldc_cuda_read_prototype(LdcKernelCode *kernel, const char *symbol, const uint64_t *sizes,
                             size_t count)
{
    LdcCode *code = kernel->code;
    kernel->parameters = ldc_code_allocate(code, count, sizeof(LdcParameter));
    kernel->parameter_count = count;
    g_autofree char *prototype = ldc_demangle(symbol);
    g_autoptr(GPtrArray) reversed = split_parameters(prototype);
    bool agrees = reversed && reversed->len == count;
    for (size_t i = 0; agrees && i < count; i++)
        agrees = ldc_cuda_set_type(code, &kernel->parameters[i], reversed->pdata[count - 1 - i],
                                   sizes[i]);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("arg%zu", i);
        kernel->parameters[i].name = ldc_code_keep_string(code, name);
        if (!agrees)
            ldc_cuda_set_type(code, &kernel->parameters[i], "bytes", sizes[i]);
    }
    return agrees;
}
