// Samples an operator's inputs before its first launch, and its outputs at its end.
#include "preload/cuda/calls/operations.h"

#include "preload/core/isolation.h"
#include "preload/core/sites.h"
#include "preload/cuda/calls/nodes.h"
#include "preload/cuda/sampling/sampler.h"
#include "preload/cuda/sampling/sampling.h"
#include "preload/cuda/streams.h"
#include "tracepoints/narrow_floats.h"
#include "tracepoints/operators.h"

#include <stdlib.h>
#include <string.h>
#include <unwind.h>

// An optimizer's operator has hundreds of tensors. Unless all is to be sampled, only so many are.
enum { USUAL_TENSORS = 16 };

// Of an operator that is sampled or captured.
struct state {
    struct sampling *sampling;
    struct cuda_call last; // only what sampling_after() reads
    uint32_t input_words, input_count;
    uint64_t spent;
    CUgraphNode *nodes;
    size_t node_count;
};

struct search {
    uintptr_t end; // of the operator's part of the stack
    bool has_script;
};

static _Unwind_Reason_Code look_for_script(struct _Unwind_Context *context, void *data)
{
    struct search *search = data;
    const void *address = (const void *)_Unwind_GetIP(context);
    if (!address || _Unwind_GetCFA(context) > search->end)
        return _URC_END_OF_STACK;
    search->has_script = sites_find(address)->runs_scripts;
    return search->has_script ? _URC_END_OF_STACK : _URC_NO_REASON;
}

uint8_t operations_learn_launcher(const struct operation *operation, const struct kernel *kernel)
{
    ISOLATED;
    struct search search = {WORD(operation->frame), false};
    _Unwind_Backtrace(look_for_script, &search);
    uint8_t launcher = search.has_script ? LAUNCHER_SCRIPT : LAUNCHER_OPERATOR;
    ((struct kernel *)kernel)->launcher = launcher;
    return launcher;
}

// Sets the size to the tensor's bytes, if they are one run in any order of its dimensions; and
// else to its first elements that lie side by side.
static void measure(struct memory_argument *pointer, struct trace_operand operand,
                    const uint64_t *sizes)
{
    const uint64_t *strides = operand.form & TRACE_OPERAND_STRIDED ? sizes + operand.rank : NULL;
    uint64_t run = 1, all = 1;
    for (unsigned i = 0; i < operand.rank; i++)
        all *= strides && !strides[i] ? 1 : sizes[i];
    for (unsigned i = 0; strides && i < operand.rank; i++) {
        if (strides[i] == run && sizes[i] > 1) {
            run *= sizes[i];
            i = UINT32_MAX;
        }
    }
    pointer->has_gaps = strides && run != all;
    pointer->size = (strides ? run : all) * operand.element_size;
}

static bool describe(struct memory_argument *pointer, const uint64_t *words, uint32_t index)
{
#define FORMAT(name, torch, kind, size, format) TRACE_FLOAT_##format,
    static const uint8_t formats[] = {TRACE_DTYPES(FORMAT)};
    struct trace_operand operand;
    memcpy(&operand, words, sizeof operand);
    *pointer = (struct memory_argument){
        TRACE_OPERAND_PLACE(index), .address = words[1], .format = formats[operand.dtype],
        .skips = {operand.form & TRACE_OPERAND_OUTPUT,
                  !(operand.form & (TRACE_OPERAND_OUTPUT | TRACE_OPERAND_MUTABLE))}};
    if (operand.form & TRACE_OPERAND_SCALAR || !allocations_find(words[1], &pointer->allocation))
        return false;
    pointer->allocation.has_zones = false;
    measure(pointer, operand, words + 2);
    return pointer->size <=
           allocation_start(&pointer->allocation) + pointer->allocation.size - pointer->address;
}

// Lists the tensors that were added since the last call, for the caller to free. An extension may
// record an event after its launch, as NCCL's does. The program then waits only for that, and may
// unmap a tensor that is yet to be sampled; so such tensors get the care that guesses do.
static struct memory_argument *list_tensors(const struct operation *operation, size_t *count)
{
    struct state *state = operation->state;
    struct trace_list operands = operators_operands(operation);
    const uint64_t *words = operands.items;
    size_t most = settings.sample == SAMPLE_AUTO ? USUAL_TENSORS : operands.count / 2 + 1;
    struct memory_argument *pointers = malloc(most * sizeof *pointers);
    for (*count = 0; state->input_words < operands.count; state->input_count++) {
        struct trace_operand operand;
        memcpy(&operand, words + state->input_words, sizeof operand);
        if (pointers && *count < most &&
            describe(&pointers[*count], words + state->input_words, state->input_count))
            pointers[(*count)++].is_guess = !operation->schema->is_aten;
        state->input_words += trace_operand_words(operand);
    }
    return pointers;
}

// By now the operator has put the thread's device back, which may be another than its tensors'. It
// may also have destroyed a stream of its own.
static void sample_outputs(struct operation *operation)
{
    struct state *state = operation->state;
    uint64_t began = budget_now();
    CUcontext context = NULL;
    cuda.cuCtxGetCurrent(&context);
    if (context != state->last.context || streams_any_capture() ||
        !streams_find(state->last.stream))
        state->last.status = CUDA_ERROR_INVALID_CONTEXT;
    size_t count;
    struct memory_argument *pointers = list_tensors(operation, &count);
    size_t commands =
        sampling_after(sampling_extend(state->sampling, pointers, count), &state->last);
    free(pointers);
    kernel_name_spend(operation->schema->samples, commands, state->spent + budget_now() - began);
}

static void finish(struct operation *operation)
{
    struct state *state = operation->state;
    if (!state) {
        operators_record(operators_describe(operation));
        return;
    }
    ISOLATED;
    const struct trace_operator fields = operators_describe(operation);
    if (state->last.recorded)
        operators_record(fields);
    if (state->sampling)
        sample_outputs(operation);
    for (size_t i = 0; i < state->node_count; i++)
        nodes_note_operator(state->nodes[i], fields);
    free(state->nodes);
    free(state);
}

__attribute__((noinline)) static void sample_inputs(struct operation *operation,
                                                    const struct cuda_call *call, CUstream stream)
{
    ISOLATED;
    uint64_t began = budget_now();
    struct state *state = budget_is_paused() ? NULL : calloc(1, sizeof *state);
    if (!(operation->state = state))
        return;
    size_t count;
    struct memory_argument *pointers = list_tensors(operation, &count);
    state->last = *call;
    if ((state->sampling = sampling_plan_operator(call, stream, pointers, count))) {
        operation->traits |= TRACE_OPERATOR_PROBED;
        sampling_begin(state->sampling, call);
    }
    free(pointers);
    state->spent = budget_now() - began;
}

void operations_prepare(const struct cuda_call *call)
{
    ISOLATED;
    if (operators_are_followed() && settings.sample != SAMPLE_NONE && call->is_current &&
        !streams_any_capture() && sampler_is_harmless(true))
        sampler_of(call->context);
}

void operations_begin_launch(struct operation *operation, const struct cuda_call *call,
                             CUstream stream)
{
    sampling_before(NULL, call);
    if (operation->finish)
        return;
    operation->finish = finish;
    operation->first_call = call->seq;
    struct kernel_name *name = operation->schema->samples;
    uint64_t number = ++name->launches;
    // PyTorch's own kernels never wait for another stream.
    if (sampler_is_harmless(operation->schema->is_aten) && kernel_name_wants_sample(name, number))
        sample_inputs(operation, call, stream);
}

// Samples on one stream say nothing of a launch on another.
void operations_end_launch(struct operation *operation, const struct cuda_call *call)
{
    struct state *state = operation->state;
    if (!state)
        return;
    state->last.seq = call->seq;
    state->last.recorded = true;
    if (call->status != CUDA_SUCCESS || call->stream != state->last.stream)
        state->last.status = CUDA_ERROR_INVALID_VALUE;
}

void operations_note_captured(struct cuda_call *call)
{
    CUgraphNode node = nodes_note_captured(call);
    const struct kernel *kernel = node ? modules_use_kernel(call, call->kernel) : NULL;
    struct operation *operation = kernel ? operations_find(kernel) : NULL;
    if (operation && !operation->finish)
        operation->state = calloc(1, sizeof(struct state));
    struct state *state = operation ? operation->state : NULL;
    CUgraphNode *nodes =
        state ? reallocarray(state->nodes, state->node_count + 1, sizeof(CUgraphNode)) : NULL;
    if (state)
        operation->finish = finish;
    if (!nodes)
        return;
    nodes[state->node_count++] = node;
    state->nodes = nodes;
}
