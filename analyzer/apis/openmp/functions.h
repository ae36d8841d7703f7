// OpenMP's events, as the functions of the model.
#pragma once

#include "analyzer/model/api.h"
#include "tracepoints/openmp_functions.h"

extern const LdcApi ldc_openmp_api;

typedef enum {
    LDC_OPENMP_NONE,
#define LDC_OPENMP_EVENT(name, ...) LDC_OPENMP_##name,
    OPENMP_FUNCTIONS(LDC_OPENMP_EVENT, )
} LdcOpenmpEvent;

// Which of the runtime's events a function of any interface stands for.
static inline LdcOpenmpEvent ldc_openmp_event(const LdcFunction *function)
{
    return function->api == &ldc_openmp_api ? (LdcOpenmpEvent)function->number : LDC_OPENMP_NONE;
}

// See api.h for these.
const LdcFunction *ldc_openmp_function(const char *name);
char *ldc_openmp_name_value(const char *type, uint64_t value);
void ldc_openmp_list_names(GPtrArray *names);
