// The table of interfaces.
#include "analyzer/model/api.h"

// The first is the base interface.
#define APIS(API) API(opencl) API(cuda) API(openmp)

#define DECLARE(name) extern const LdcApi ldc_##name##_api;
APIS(DECLARE)

#define LIST(name) &ldc_##name##_api,
const LdcApi *const ldc_apis[] = {APIS(LIST) NULL};
