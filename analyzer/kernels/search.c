// Answers questions about a launch with what holds for every kernel: anything may be touched.
#include "analyzer/kernels/code.h"
#include "analyzer/kernels/limits.h"

const LdcFootprint *ldc_invocation_footprints(const LdcInvocation *invocation)
{
    static LdcFootprint footprints[LDC_LIMIT_PARAMETERS];
    for (size_t i = 0; i < invocation->kernel->parameter_count; i++)
        footprints[i] = (LdcFootprint){{LDC_EXTENT_ANY, LDC_EXTENT_ANY}, true};
    return footprints;
}

LdcSearch ldc_invocation_find_access(const LdcInvocation *invocation, size_t parameter,
                                     LdcDirection direction, LdcExtent within, LdcWitness *witness)
{
    (void)invocation, (void)parameter, (void)direction, (void)within, (void)witness;
    return LDC_SEARCH_UNKNOWN;
}

LdcSearch ldc_invocation_find_first_read(const LdcInvocation *invocation, size_t parameter,
                                         LdcExtent within, LdcWitness *witness)
{
    return ldc_invocation_find_access(invocation, parameter, LDC_READ, within, witness);
}

void ldc_invocation_visit_accesses(const LdcInvocation *invocation, size_t parameter,
                                   LdcDirection direction, LdcExtent within,
                                   bool (*visit)(const LdcWitness *witness, void *data), void *data)
{
    (void)invocation, (void)parameter, (void)direction, (void)within, (void)visit, (void)data;
}
