// Bounds what a launch touches, by one run over all its work-items.
#include "analyzer/kernels/checks/questions.h"
#include "analyzer/kernels/limits.h"

// An index that only its type bounds counts as unknown.
static bool is_unknown(const LdcAccessEvent *event)
{
    LdcWide size = (LdcWide)event->extent.end - event->extent.begin;
    return size > INT64_MAX || (event->taint & LDC_TAINT_REASONS && size >= INT32_MAX);
}

static bool cover(const LdcAccessEvent *event, void *data)
{
    LdcFootprint *footprints = data;
    LdcExtent *extent = &footprints[event->access->parameter].extents[event->access->direction];
    LdcExtent added = is_unknown(event) ? LDC_EXTENT_ANY : event->extent;
    if (extent->begin < extent->end)
        added = (LdcExtent){MIN(extent->begin, added.begin), MAX(extent->end, added.end)};
    *extent = added;
    return true;
}

static void find_footprints(LdcKernelCode *kernel, LdcQuestionState *state,
                            LdcFootprint *footprints)
{
    const LdcFootprint *widest = ldc_kernel_code_widest_footprints(kernel);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        footprints[i] = widest[i].lost ? widest[i] : (LdcFootprint){0};
    LdcBox all;
    if (!ldc_machine_load(state->machine, state->key, &all))
        return;
    LdcWatch watch = {1 << LDC_READ | 1 << LDC_WRITE, 0, LDC_EXTENT_ANY, cover, footprints};
    state->machine->steps = LDC_LIMIT_FOOTPRINT_STEPS;
    if (!ldc_machine_run(state->machine, &all, false, &watch))
        memcpy(footprints, widest, kernel->parameter_count * sizeof *footprints);
}

const LdcFootprint *ldc_invocation_footprints(const LdcInvocation *invocation)
{
    LdcQuestionState *state =
        ldc_kernel_code_question_state(invocation->kernel, LDC_ALL_PARAMETERS, LDC_ROWS_ACCESSES);
    if (!state->program)
        return ldc_kernel_code_widest_footprints(invocation->kernel);
    ldc_program_read_launch(state->program, invocation, state->key);
    bool found;
    LdcFootprint *footprints = ldc_memo_place(&state->memo, state->key, &found);
    if (!found)
        find_footprints(invocation->kernel, state, footprints);
    return footprints;
}
