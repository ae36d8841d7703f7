// Parsing a verb's command line.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cli/verbs/verbs.h"

// Values are bytes: GLib's string options would refuse what the locale cannot decode.
#define LDC_OPTION_VALUE G_OPTION_ARG_FILENAME

// The entry that every verb has which reads a trace.
#define LDC_RANK_OPTION(text)                                           \
    {                                                                   \
        "rank", 0, 0, LDC_OPTION_VALUE, text, "Only this MPI rank", "N" \
    }

// The entry of the verbs that print or store source lines. It sets a variable, and needs no more.
#define LDC_DEBUGINFOD_OPTION                                                                \
    {                                                                                        \
        "debuginfod", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, ldc_option_debuginfod, \
            "Fetch missing debug information from the servers in DEBUGINFOD_URLS", NULL      \
    }
gboolean ldc_option_debuginfod(const char *name, const char *value, void *data, GError **error);

GOptionContext *ldc_options_new(const LdcVerb *verb, const GOptionEntry *entries);

// For a verb that takes no operand.
bool ldc_options_parse_alone(GOptionContext *context, const LdcVerb *verb, char **arguments,
                             GError **error);

// Returns the one operand among the options.
char *ldc_options_parse_operand(GOptionContext *context, const LdcVerb *verb, char **arguments,
                                GError **error);

// Returns the operands among the options, which must be `count`.
GStrv ldc_options_parse_operands(GOptionContext *context, const LdcVerb *verb, char **arguments,
                                 unsigned count, GError **error);

// Returns a program and its arguments. Options end at the first word that is not one.
GStrv ldc_options_parse_command(GOptionContext *context, const LdcVerb *verb, char **arguments,
                                GError **error);

// All accept a NULL `value`, which is an option that was not given.
// A choice may come in any letter case, and is respelled in place.
bool ldc_option_choice(const char *name, char *value, const char *const *choices, GError **error);
bool ldc_option_number(const char *name, const char *value, unsigned minimum, unsigned maximum,
                       unsigned *number, GError **error);
// Takes a finite number that is not negative, such as a tolerance.
bool ldc_option_real(const char *name, const char *value, double *number, GError **error);
