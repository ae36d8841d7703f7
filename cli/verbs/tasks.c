// `ldchecker tasks`: prints work, span and the critical path.
#include "cli/verbs/summary.h"

int ldc_tasks_main(const LdcVerb *verb, char **arguments)
{
    return ldc_print_summary(verb, arguments, "text|json",
                             "Text (the default), or one JSON object");
}
