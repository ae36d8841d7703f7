// Reads the small pieces of PTX: types, lists and declarations.
#include "analyzer/kernels/frontends/compile/ptx/translator.h"

enum { LARGEST_VARIABLE = 1 << 20 };

bool ldc_ptx_is(char **token, const char *text)
{
    return *token && g_str_equal(*token, text);
}

char **ldc_ptx_find(char **token, const char *text)
{
    while (*token && !g_str_equal(*token, text))
        token++;
    return token;
}

LdcPtxType ldc_ptx_type(const char *name)
{
    static const struct {
        const char *name;
        LdcPtxType type;
    } others[] = {{"pred", {'p', 1}},    {"f32", {'f', 32}},   {"f64", {'f', 64}},
                  {"f16", {'x', 16}},    {"bf16", {'x', 16}},  {"f16x2", {'x', 32}},
                  {"bf16x2", {'x', 32}}, {"tf32", {'x', 32}},  {"f32x2", {'x', 64}},
                  {"s16x2", {'x', 32}},  {"u16x2", {'x', 32}}, {"b128", {'x', 128}}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_equal(name, others[i].name))
            return others[i].type;
    guint64 bits;
    if (*name && strchr("bsu", *name) &&
        g_ascii_string_to_unsigned(name + 1, 10, 8, 64, &bits, NULL) && (bits & (bits - 1)) == 0)
        return (LdcPtxType){*name, (unsigned)bits};
    return (LdcPtxType){0};
}

// Splits at the commas outside brackets. Returns the number of items, which may pass `most`.
unsigned ldc_ptx_split(LdcPtxTokens list, LdcPtxTokens *items, unsigned most)
{
    unsigned count = 0;
    int depth = 0;
    for (char **at = list.begin, **start = at; list.begin < list.end && at <= list.end; at++) {
        if (at == list.end || (depth == 0 && **at == ',')) {
            if (count < most)
                items[count] = (LdcPtxTokens){start, at};
            count++;
            start = at + 1;
        } else if (**at) {
            depth += (strchr("([{", **at) != NULL) - (strchr(")]}", **at) != NULL);
        }
    }
    return count;
}

LdcPtxVariable ldc_ptx_read_variable(LdcPtxTokens declaration)
{
    LdcPtxVariable variable = {.name = ""};
    uint64_t count = 1;
    for (char **at = declaration.begin; at < declaration.end; at++) {
        if (**at == '.') {
            variable.is_pointer |= g_str_has_prefix(*at, ".ptr");
            variable.is_shared |= g_str_equal(*at, ".shared");
            if (!variable.type.kind)
                variable.type = ldc_ptx_type(*at + 1);
        } else if (**at == '[' && at + 1 < declaration.end) {
            variable.is_array = true;
            count = g_ascii_strtoull(at[1], NULL, 0);
        } else if (!*variable.name && !g_ascii_isdigit(**at)) {
            variable.name = *at;
        }
    }
    variable.size = MIN(count, LARGEST_VARIABLE) * variable.type.bits / 8;
    return variable;
}

GArray *ldc_ptx_read_variables(char ***at)
{
    GArray *variables = g_array_new(false, false, sizeof(LdcPtxVariable));
    if (!ldc_ptx_is(*at, "("))
        return variables;
    LdcPtxTokens list = {*at + 1, ldc_ptx_find(*at, ")")};
    unsigned count = ldc_ptx_split(list, NULL, 0);
    g_autofree LdcPtxTokens *items = g_new0(LdcPtxTokens, count + 1);
    ldc_ptx_split(list, items, count);
    for (unsigned i = 0; i < count; i++) {
        LdcPtxVariable variable = ldc_ptx_read_variable(items[i]);
        g_array_append_val(variables, variable);
    }
    *at = list.end + (*list.end != NULL);
    return variables;
}

bool ldc_ptx_has(const LdcPtxInstruction *instruction, const char *pattern)
{
    for (char **part = instruction->parts + 1; *part; part++)
        if (g_pattern_match_simple(pattern, *part))
            return true;
    return false;
}
