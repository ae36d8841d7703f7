// `ldchecker path`: prints where a part is installed.
#include <stdio.h>

#include "cli/common/errors.h"
#include "cli/common/installation.h"
#include "cli/common/messages.h"
#include "cli/options/options.h"

static const struct {
    const char *name, *part;
} parts[] = {
    {"preload", LDC_PART_PRELOAD}, {"plugins", LDC_PART_PLUGINS}, {"pytest", LDC_PART_PYTEST}};

static char *find(const LdcVerb *verb, const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (g_str_equal(name, parts[i].name))
            return ldc_layout_find(parts[i].part, error);
    ldc_fail(error, "%s takes %s, not '%s'", verb->name, verb->operands, name);
    return NULL;
}

int ldc_path_main(const LdcVerb *verb, char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, NULL);
    g_autofree char *name = ldc_options_parse_operand(context, verb, arguments, &error);
    g_autofree char *path = name ? find(verb, name, &error) : NULL;
    if (!path)
        return ldc_report(error, LDC_EXIT_TROUBLE);
    puts(path);
    return 0;
}
