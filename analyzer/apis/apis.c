// Lists the descriptor of each interface in the table.
#include "analyzer/model/api.h"
#include "tracepoints/interfaces.h"

#define DECLARE(name, ...) extern const LdcApi ldc_##name##_api;
TRACE_INTERFACES(DECLARE, )

#define LIST(name, ...) &ldc_##name##_api,
const LdcApi *const ldc_apis[] = {TRACE_INTERFACES(LIST, ) NULL};
