// `ldchecker stats`: prints times, counts and bytes.
#include "cli/verbs/summary.h"

int ldc_stats_main(const LdcVerb *verb, char **arguments)
{
    return ldc_print_summary(verb, arguments, "text|json|csv",
                             "Text (the default), one JSON object, or CSV");
}
