// Launches of kernels. These calls are frequent, so each slow step isolates itself.
#include "preload/core/first_launches.h"
#include "preload/core/isolation.h"
#include "preload/core/peek.h"
#include "preload/cuda/activity.h"
#include "preload/cuda/calls/grids.h"
#include "preload/cuda/calls/operations.h"
#include "preload/cuda/sampling/captures.h"
#include "preload/cuda/sampling/sampler.h"
#include "preload/cuda/streams.h"
#include "preload/frameworks/blocks.h"

#include <stdlib.h>
#include <string.h>

// What is left to do after the call.
struct after_call {
    struct kernel_name *name;
    uint64_t number, spent;
    struct sampling *sampling;
    struct operation *operation; // or NULL
    CUstream stream;
    struct memory_argument *captured; // or NULL
    size_t captured_count;
    CUevent event; // that the launch records; or NULL
};

// A block has no guard zones, though its segment does.
static bool find_extent(struct memory_argument *pointer)
{
    struct allocation *allocation = &pointer->allocation;
    if (!allocations_find(pointer->address, allocation))
        return false;
    uint64_t rest = blocks_find_rest(pointer->address);
    pointer->size = allocation_start(allocation) + allocation->size - pointer->address;
    if (rest && rest <= pointer->size) {
        pointer->size = rest;
        allocation->has_zones = false;
    }
    return true;
}

// A filter names the kernel, or its operator.
static bool is_chosen_for_capture(const struct after_call *state)
{
    const struct operation *operation = operators_current();
    return trace_filter_matches(&settings.captures, state->name->text, state->number) ||
           (operation && trace_filter_matches(&settings.captures, operation->schema->fields.name,
                                              state->number));
}

// Lists the words that point into live allocations: whole arguments, and then members of structs.
// Returns how many there are, and in `whole` how many of the former.
static size_t find_pointers(const struct kernel *kernel, struct trace_list values,
                            struct memory_argument *pointers, size_t *whole)
{
    size_t count = 0;
    for (int of_members = 0; of_members <= 1; of_members++) {
        *whole = count;
        const uint64_t *words = values.items;
        for (uint32_t i = 0; values.count && i < kernel->count; i++) {
            uint32_t size = kernel->parameters[i].size;
            for (uint32_t j = 0; (size > sizeof *words) == of_members && j < size / sizeof *words &&
                                 count < MAX_POINTERS;
                 j++) {
                pointers[count] = (struct memory_argument){
                    of_members ? TRACE_MEMBER_PLACE(i, j * sizeof *words) : i,
                    .is_guess = of_members, .address = words[j],
                    .format = kernel->parameters[i].format};
                count += may_be_address(words[j]) && find_extent(&pointers[count]);
            }
            words += WORDS_FOR(size);
        }
    }
    return count;
}

// The slow way to record a launch: with samples, guard zones or a capture.
__attribute__((noinline)) static void probe(struct cuda_call *call, const struct kernel *kernel,
                                            struct trace_grid *grid, bool takes_samples)
{
    ISOLATED;
    struct after_call *state = HANDLER_STATE(struct after_call, call);
    if (budget_is_paused()) {
        EMIT_CALL_FIELDS(call, grid, *grid);
        sampling_before(NULL, call);
        return;
    }
    uint64_t began = budget_now();
    struct memory_argument pointers[MAX_POINTERS];
    size_t whole;
    size_t count = find_pointers(kernel, grid->values, pointers, &whole);
    bool is_captured = is_chosen_for_capture(state);
    bool takes_inputs =
        !is_captured && settings.is_deep && kernel->has_code &&
        first_launches_choose(state->name->text, state->number, grid->global, grid->local);
    if (takes_samples || settings.guards)
        state->sampling =
            sampling_plan(call, state->stream, pointers, count, takes_samples, takes_inputs);

    grid->probed = state->sampling != NULL;
    EMIT_CALL_FIELDS(call, grid, *grid);
    state->captured_count = whole;
    if (is_captured && captures_begin(call, state->stream, pointers, whole) &&
        (state->captured = malloc((whole + 1) * sizeof *state->captured)))
        memcpy(state->captured, pointers, whole * sizeof *state->captured);
    if (takes_inputs && !state->sampling && count)
        captures_refuse(call);
    sampling_before(state->sampling, call);
    state->spent = takes_samples ? budget_now() - began + 1 : 0;
}

// Returns the kernel, or NULL.
static const struct kernel *begin(struct cuda_call *call, const struct launch *launch,
                                  CUstream stream)
{
    struct after_call *state = HANDLER_STATE(struct after_call, call);
    const struct kernel *kernel = modules_use_kernel(call, launch->function);
    struct trace_grid grid = {CALL_FIELDS(call), .queue = WORD(call->stream)};
    struct grid_lists lists;
    state->name = kernel ? kernel->name : NULL;
    grid.number = state->number = kernel ? ++kernel->name->launches : 0;
    state->stream = streams_explicit(call, stream);
    bool is_watched = kernel && recorder_is_on();
    // A capture is of the kernel's own parameters, so that it can be replayed.
    state->operation = is_watched ? operations_find(kernel) : NULL;
    if (state->operation && settings.captures.count && is_chosen_for_capture(state))
        state->operation = NULL;
    grid.operated = state->operation != NULL;
    grids_describe(launch, kernel, &grid, &lists);
    bool takes_samples = is_watched && !grid.operated && sampler_is_harmless(false) &&
                         kernel_name_wants_sample(state->name, state->number);
    if (takes_samples || (is_watched && !grid.operated && settings.guards_or_captures))
        probe(call, kernel, &grid, takes_samples);
    else
        EMIT_CALL_FIELDS(call, grid, grid);
    if (grid.operated)
        operations_begin_launch(state->operation, call, state->stream);
    if (is_watched && state->number == 1)
        operations_prepare(call);
    if (kernel_name_is_first_or_stop(state->number))
        kernel_name_note_launch(state->name, state->number);
    if (settings.timing)
        activity_expect(call);
    return kernel;
}

static void record_event(const struct cuda_call *call, CUevent event)
{
    EMIT(command, CALL_FIELDS(call), .queue = WORD(call->stream), .kind = TRACE_command_record,
         .objects = {&event, 1});
}

__attribute__((noinline)) static void end_slowly(struct cuda_call *call)
{
    ISOLATED;
    const struct after_call *state = HANDLER_STATE(struct after_call, call);
    size_t commands = state->sampling ? sampling_after(state->sampling, call) : 0;

    if (state->spent)
        kernel_name_spend(state->name, commands, 2 * state->spent);
    if (state->captured && call->status == CUDA_SUCCESS)
        captures_take(call, state->stream, state->captured, state->captured_count,
                      TRACE_moment_after);
    free(state->captured);
    if (state->name && call->status != CUDA_SUCCESS)
        kernel_name_undo_launch(state->name, state->number);
    if (state->event && call->status == CUDA_SUCCESS)
        record_event(call, state->event);
}

static void end(struct cuda_call *call)
{
    const struct after_call *state = HANDLER_STATE(struct after_call, call);
    if (state->operation)
        operations_end_launch(state->operation, call);
    if (state->sampling || state->spent || state->captured || state->event || call->status)
        end_slowly(call);
}

// A cooperative launch has the same parameters, but for the last.
static void launch_kernel(struct cuda_call *call)
{
    const uint64_t *words = call->words;
    call->kernel = ARGUMENT(CUfunction, call, 0);
    const struct launch launch = {call->kernel,
                                  {(unsigned)words[1], (unsigned)words[2], (unsigned)words[3]},
                                  {(unsigned)words[4], (unsigned)words[5], (unsigned)words[6]},
                                  (unsigned)words[7],
                                  ARGUMENT(void **, call, 9),
                                  call->handler->variant ? ARGUMENT(void **, call, 10) : NULL};
    if (streams_enter(call, ARGUMENT(CUstream, call, 8)))
        begin(call, &launch, ARGUMENT(CUstream, call, 8));
}

// A launch's completion event tells only that its blocks have begun, so it is recorded before it.
static void launch_configured(struct cuda_call *call)
{
    const CUlaunchConfig *config = ARGUMENT(const CUlaunchConfig *, call, 0);
    call->kernel = ARGUMENT(CUfunction, call, 1);
    if (!config || !streams_enter(call, config->hStream))
        return;
    uint64_t overlaps = false;
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            overlaps = value->programmaticStreamSerializationAllowed != 0;
        else if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            HANDLER_STATE(struct after_call, call)->event = value->programmaticEvent.event;
        else if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            record_event(call, value->launchCompletionEvent.event);
    }
    const struct launch launch = {call->kernel, SHAPE_OF(config), ARGUMENT(void **, call, 2),
                                  ARGUMENT(void **, call, 3)};
    const struct kernel *kernel = begin(call, &launch, config->hStream);
    if (overlaps && kernel && kernel->has_code)
        EMIT(details, .text = "", .choices = "", .numbers = {&overlaps, 1});
}

const struct handler launch_handlers[] = {
    {"cuLaunchKernel", launch_kernel, end, true},
    {"cuLaunchCooperativeKernel", launch_kernel, end, false},
    {"cuLaunchKernelEx", launch_configured, end, 0},
    {0},
};
