// Parses a verb's options and operands, and words what is wrong with them.
#include "cli/options/options.h"

#include <math.h>
#include <string.h>

#include "analyzer/symbols/debuginfod.h"
#include "cli/common/errors.h"

gboolean ldc_option_debuginfod(const char *name, const char *value, void *data, GError **error)
{
    (void)name, (void)value, (void)data;
    return ldc_debuginfod_check(error) && g_setenv(LDC_DEBUGINFOD_VARIABLE, "1", TRUE);
}

GOptionContext *ldc_options_new(const LdcVerb *verb, const GOptionEntry *entries)
{
    g_autofree char *name = g_strconcat("ldchecker ", verb->name, NULL);
    g_set_prgname(name);
    GOptionContext *context = g_option_context_new(verb->operands);
    g_option_context_set_summary(context, verb->summary);
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static GStrv parse(GOptionContext *context, const LdcVerb *verb, char **arguments, GError **error)
{
    g_auto(GStrv) words = g_strdupv(arguments);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        cause->message[0] = g_ascii_tolower(cause->message[0]);
        ldc_fail(error, "%s; try 'ldchecker %s --help'", cause->message, verb->name);
        return NULL;
    }
    // GLib leaves the separator in where something like an option follows it.
    return g_strdupv(words + (g_strcmp0(words[1], "--") == 0 ? 2 : 1));
}

static void fail_with_usage(const LdcVerb *verb, GError **error)
{
    ldc_fail(error, "usage: ldchecker %s [OPTION...] %s", verb->name, verb->operands);
}

bool ldc_options_parse_alone(GOptionContext *context, const LdcVerb *verb, char **arguments,
                             GError **error)
{
    g_auto(GStrv) operands = parse(context, verb, arguments, error);
    return operands &&
           (!operands[0] || ldc_fail(error, "usage: ldchecker %s [OPTION...]", verb->name));
}

GStrv ldc_options_parse_operands(GOptionContext *context, const LdcVerb *verb, char **arguments,
                                 unsigned count, GError **error)
{
    g_auto(GStrv) operands = parse(context, verb, arguments, error);
    if (!operands || g_strv_length(operands) == count)
        return g_steal_pointer(&operands);
    fail_with_usage(verb, error);
    return NULL;
}

char *ldc_options_parse_operand(GOptionContext *context, const LdcVerb *verb, char **arguments,
                                GError **error)
{
    g_auto(GStrv) operands = ldc_options_parse_operands(context, verb, arguments, 1, error);
    return operands ? g_strdup(operands[0]) : NULL;
}

GStrv ldc_options_parse_command(GOptionContext *context, const LdcVerb *verb, char **arguments,
                                GError **error)
{
    g_option_context_set_strict_posix(context, true);
    g_auto(GStrv) command = parse(context, verb, arguments, error);
    if (!command || command[0])
        return g_steal_pointer(&command);
    fail_with_usage(verb, error);
    return NULL;
}

bool ldc_option_choice(const char *name, char *value, const char *const *choices, GError **error)
{
    if (!value)
        return true;
    for (const char *const *choice = choices; *choice; choice++) {
        if (g_ascii_strcasecmp(*choice, value) == 0) {
            g_strlcpy(value, *choice, strlen(value) + 1);
            return true;
        }
    }
    g_autofree char *list = g_strjoinv("|", (char **)choices);
    return ldc_fail(error, "%s takes %s, not '%s'", name, list, value);
}

bool ldc_option_number(const char *name, const char *value, unsigned minimum, unsigned maximum,
                       unsigned *number, GError **error)
{
    guint64 parsed;
    if (!value)
        return true;
    if (!g_ascii_string_to_unsigned(value, 10, minimum, maximum, &parsed, NULL))
        return ldc_fail(error, "%s takes a number from %u to %u, not '%s'", name, minimum, maximum,
                        value);
    if (number)
        *number = (unsigned)parsed;
    return true;
}

bool ldc_option_real(const char *name, const char *value, double *number, GError **error)
{
    if (!value)
        return true;
    char *end;
    double parsed = g_ascii_strtod(value, &end);
    if (end == value || *end || !isfinite(parsed) || parsed < 0)
        return ldc_fail(error, "%s takes a number that is not negative, such as 1e-6, not '%s'",
                        name, value);
    *number = parsed;
    return true;
}
