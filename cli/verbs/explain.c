// `ldchecker explain`: prints a rule's part of the manual, or lists the rules.
#include <stdio.h>

#include "analyzer/views/check/manual.h"
#include "cli/common/messages.h"
#include "cli/options/options.h"

static char *without_markup(char *text)
{
    g_autofree char *original = text;
    GString *plain = g_string_new(original);
    g_string_replace(plain, "`", "", 0);
    return g_string_free(plain, FALSE);
}

static void list_rules(void)
{
    for (const LdcRule *const *rule = ldc_rules; *rule; rule++) {
        g_autofree char *summary = without_markup(ldc_manual_text(*rule, LDC_MANUAL_SUMMARY));
        printf("%-25s%-9s%s\n", (*rule)->name, ldc_severity_name((*rule)->severity), summary);
    }
}

static void print_rule(const LdcRule *rule)
{
    printf("%s (%s)\n\n", rule->name, ldc_severity_name(rule->severity));
    g_autofree char *text = ldc_manual_text(rule, LDC_MANUAL_WHOLE);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool is_code = false;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "```")) {
            is_code = !is_code;
            continue;
        }
        *line = without_markup(*line);
        printf("%s%s\n", is_code && **line ? "    " : "", *line);
    }
}

int ldc_explain_main(const LdcVerb *verb, char **arguments)
{
    if (!arguments[1]) {
        list_rules();
        return 0;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, NULL);
    g_autofree char *name = ldc_options_parse_operand(context, verb, arguments, &error);
    if (!name)
        return ldc_report(error, LDC_EXIT_TROUBLE);
    for (const LdcRule *const *rule = ldc_rules; *rule; rule++) {
        if (g_ascii_strcasecmp(name, (*rule)->name) == 0) {
            print_rule(*rule);
            return 0;
        }
    }
    ldc_say("'%s' is not a rule; 'ldchecker explain' lists them", name);
    return LDC_EXIT_TROUBLE;
}
