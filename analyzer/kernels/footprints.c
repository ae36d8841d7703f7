// Bounds what a launch touches, by one run over all its work-items.
#include "analyzer/kernels/limits.h"
#include "analyzer/kernels/questions.h"

// An index that nothing bounds but its type says no more than "anywhere".
static bool is_unknown(const LdcEvent *event)
{
    LdcWide size = (LdcWide)event->extent.end - event->extent.begin;
    return size > INT64_MAX || (event->taint & LDC_TAINT_REASONS && size >= INT32_MAX);
}

static bool cover(const LdcEvent *event, void *data)
{
    LdcFootprint *footprints = data;
    LdcExtent *extent = &footprints[event->access->parameter].extents[event->access->direction];
    LdcExtent added = is_unknown(event) ? LDC_EXTENT_ANY : event->extent;
    if (extent->begin < extent->end)
        added = (LdcExtent){MIN(extent->begin, added.begin), MAX(extent->end, added.end)};
    *extent = added;
    return true;
}

static void survey(LdcKernelCode *kernel, LdcSubject *subject, LdcFootprint *footprints)
{
    const LdcFootprint *widest = ldc_kernel_code_widest_footprints(kernel);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        footprints[i] = widest[i].lost ? widest[i] : (LdcFootprint){0};
    LdcBox all;
    if (!ldc_machine_load(subject->machine, subject->key, &all))
        return;
    LdcWatch watch = {1 << LDC_READ | 1 << LDC_WRITE, 0, LDC_EXTENT_ANY, cover, footprints};
    subject->machine->steps = LDC_LIMIT_SURVEY_STEPS;
    if (!ldc_machine_run(subject->machine, &all, false, &watch))
        memcpy(footprints, widest, kernel->parameter_count * sizeof *footprints);
}

const LdcFootprint *ldc_invocation_footprints(const LdcInvocation *invocation)
{
    LdcSubject *subject =
        ldc_kernel_code_subject(invocation->kernel, LDC_ALL_PARAMETERS, LDC_ROWS_ACCESSES);
    if (!subject->program)
        return ldc_kernel_code_widest_footprints(invocation->kernel);
    ldc_program_read_launch(subject->program, invocation, subject->key);
    bool found;
    LdcFootprint *footprints = ldc_memo_place(&subject->memo, subject->key, &found);
    if (!found)
        survey(invocation->kernel, subject, footprints);
    return footprints;
}
