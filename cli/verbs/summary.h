// What the verbs share that print one sink's summary of a trace, and take only a format and a rank.
#pragma once

#include "cli/verbs/verbs.h"

// Runs the sink of the verb's name. `formats` is "text|json", say. Returns the exit status.
int ldc_print_summary(const LdcVerb *verb, char **arguments, const char *formats,
                      const char *format_help);
