// Demangles a symbol with libiberty, within bounds: back references let a short one stand for
// terabytes.
//
// It relies on the shape of a demangled name's tree. Known to hold for libiberty 20230104.
#include "analyzer/kernels/kernels.h"
#include "analyzer/kernels/limits.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

// libiberty's own limit refuses symbols of 1,024 bytes, which templates often pass.
enum { OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT };

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

// The size of the tree is checked first, since libiberty may walk all of it before it prints
// anything.
static bool fits(const struct demangle_component *part, int *room)
{
    if (!part)
        return true;
    if (--*room < 0)
        return false;
    switch (part->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_EXTENDED_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
        return true;
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        return fits(part->u.s_extended_operator.name, room);
    case DEMANGLE_COMPONENT_CTOR:
        return fits(part->u.s_ctor.name, room);
    case DEMANGLE_COMPONENT_DTOR:
        return fits(part->u.s_dtor.name, room);
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return fits(part->u.s_unary_num.sub, room);
    default:
        return fits(part->u.s_binary.left, room) && fits(part->u.s_binary.right, room);
    }
}

// The printer allocates nothing, so it can be left by a jump.
static void append(const char *text, size_t length, void *data)
{
    Output *output = data;
    if (output->text->len + length > LDC_LIMIT_DEMANGLED_BYTES)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, text, (gssize)length);
}

static bool print(struct demangle_component *tree, Output *output)
{
    if (setjmp(output->too_long))
        return false;
    return cplus_demangle_print_callback(OPTIONS, tree, append, output);
}

static char *demangle(const char *symbol, int options)
{
    if (!g_str_has_prefix(symbol, "_Z") || strlen(symbol) > LDC_LIMIT_SYMBOL_BYTES)
        return g_strdup(symbol);
    void *memory = NULL;
    struct demangle_component *tree = cplus_demangle_v3_components(symbol, options, &memory);
    Output output = {.text = g_string_new(NULL)};
    if (!tree || !fits(tree, &(int){LDC_LIMIT_DEMANGLED_BYTES}) || !print(tree, &output))
        g_string_assign(output.text, symbol);
    free(memory);
    return g_string_free(output.text, false);
}

char *ldc_demangle(const char *symbol)
{
    return demangle(symbol, OPTIONS);
}

char *ldc_demangle_name(const char *symbol)
{
    return demangle(symbol, OPTIONS & ~DMGL_PARAMS);
}
