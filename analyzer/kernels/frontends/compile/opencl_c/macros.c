// Finds the macros that a program's preprocessor directives test.
#include "analyzer/kernels/frontends/compile/opencl_c/macros.h"

// Macros of other systems, such as _WIN32, are not listed: no driver on Linux defines them.
static const char *const driver_patterns[] = {
    "__NV_*",        "__NVPTX__",    "__PTX__",
    "__CUDA_ARCH__", "__AMD__",      "__AMDGCN*",
    "__AMDGPU__",    "__amdgcn_*",   "__gfx*",
    "__GFX*",        "__R600__",     "__GPU__",
    "__CPU__",       "POCL_*",       "__POCL*",
    "__INTEL_*",     "__x86_64*",    "__amd64*",
    "__i386*",       "__aarch64__",  "__arm__",
    "__ARM_*",       "__powerpc*",   "__riscv*",
    "__SSE*",        "__AVX*",       "__FMA__",
    "__F16C__",      "__linux*",     "__unix*",
    "__SPIR*",       "FP_FAST_FMA*", "__EMBEDDED_PROFILE__",
};

static bool is_driver_macro(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(driver_patterns); i++)
        if (g_pattern_match_simple(driver_patterns[i], name))
            return true;
    return false;
}

static bool is_set_by_options(const LdcRequestUnit *unit, const char *name)
{
    size_t length = strlen(name);
    for (unsigned i = 0; i < unit->options->len; i++) {
        const char *option = unit->options->pdata[i];
        if (strchr("DU", option[1]) && strncmp(option + 2, name, length) == 0 &&
            strchr("=", option[2 + length]))
            return true;
    }
    return false;
}

static const char *add_once(GPtrArray *names, const char *name)
{
    unsigned index = names->len;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        g_ptr_array_add(names, g_strdup(name));
    return names->pdata[index];
}

static size_t name_length(const char *text)
{
    return strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
}

static bool is_equality(const char *text)
{
    return (text[0] == '=' || text[0] == '!') && text[1] == '=';
}

// The body of a #define counts as well, since a conditional may expand it.
static void scan_directive(LdcMacros *macros, const LdcRequestUnit *unit, const char *line)
{
    const char *next = line + strspn(line, " \t");
    bool defines = g_str_has_prefix(next, "define");
    if (!defines && !g_str_has_prefix(next, "if") && !g_str_has_prefix(next, "elif"))
        return;
    next += name_length(next);
    if (defines) {
        next += strspn(next, " \t");
        next += name_length(next);
    }
    bool after_equality = false;
    while (*next) {
        size_t length = name_length(next);
        if (length == 0) {
            after_equality |= is_equality(next++);
            continue;
        }
        g_autofree char *name = g_strndup(next, length);
        next += length;
        macros->tests_language |= !unit->standard && (g_str_equal(name, "__OPENCL_C_VERSION__") ||
                                                      g_str_has_prefix(name, "__opencl_c_"));
        if (is_driver_macro(name) && !is_set_by_options(unit, name)) {
            const char *kept = add_once(macros->driver, name);
            if (after_equality || is_equality(next + strspn(next, " \t)")))
                macros->compared = kept;
        } else if (!defines && !is_set_by_options(unit, name) &&
                   (g_str_has_prefix(name, "cl_") || g_str_has_prefix(name, "__opencl_c_"))) {
            add_once(macros->extensions, name);
        }
        after_equality = false;
    }
}

// Reads one line as the preprocessor sees it: continued, and without comments and strings.
static const char *read_line(const char *text, GString *line)
{
    g_string_truncate(line, 0);
    while (*text && *text != '\n') {
        if (text[0] == '\\' && (text[1] == '\n' || (text[1] == '\r' && text[2] == '\n'))) {
            text = strchr(text, '\n') + 1;
        } else if (text[0] == '/' && text[1] == '/') {
            text += strcspn(text, "\n");
        } else if (text[0] == '/' && text[1] == '*') {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
            g_string_append_c(line, ' ');
        } else if (text[0] == '"') {
            for (text++; *text && *text != '"' && *text != '\n'; text++)
                text += text[0] == '\\' && text[1];
            text += *text == '"';
        } else {
            g_string_append_c(line, *text++);
        }
    }
    return *text ? text + 1 : text;
}

void ldc_macros_find(LdcMacros *macros, const LdcRequest *request)
{
    *macros = (LdcMacros){.driver = g_ptr_array_new_with_free_func(g_free),
                          .extensions = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < request->units->len; i++) {
        const LdcRequestUnit *unit = request->units->pdata[i];
        for (unsigned j = 0; j < unit->files->len; j++)
            for (const char *text = ((LdcFile *)unit->files->pdata[j])->text; *text;) {
                text = read_line(text, line);
                const char *start = line->str + strspn(line->str, " \t");
                if (*start == '#')
                    scan_directive(macros, unit, start + 1);
            }
    }
}

void ldc_macros_clear(LdcMacros *macros)
{
    g_clear_pointer(&macros->driver, g_ptr_array_unref);
    g_clear_pointer(&macros->extensions, g_ptr_array_unref);
}

void ldc_macros_append_opposite(GString *directives, const char *name)
{
    // A large value passes every test for a least version.
    g_string_append_printf(directives, "#ifdef %s\n#undef %s\n#else\n#define %s 999999\n#endif\n",
                           name, name, name);
}
