// Launches of kernels and of graphs.
#include "preload/core/peek.h"
#include "preload/cuda/activity.h"
#include "preload/cuda/captures.h"
#include "preload/cuda/modules.h"
#include "preload/cuda/streams.h"

#include <stdlib.h>
#include <string.h>

// Parameters past these limits are unknown.
enum { MAX_VALUE_WORDS = 640, MAX_POINTERS = 64 };

struct launch {
    CUfunction function;
    unsigned grid[3], block[3], shared;
    CUstream stream;
    void **parameters, **extra;
};

struct arguments {
    uint32_t value_count, memory_count, pointer_count;
    uint64_t values[MAX_VALUE_WORDS]; // each parameter starts a word
    uint64_t memories[2 * MAX_POINTERS];
    struct memory_argument pointers[MAX_POINTERS];
};

// What is left to do after the call.
struct after_call {
    struct kernel_name *name;
    uint64_t number, spent;
    struct sampling *sampling;
    CUstream stream;
    struct memory_argument *captured; // or NULL
    size_t captured_count;
};

// The parameters may come laid out in one buffer.
static const char *find_buffer(void *const *extra, size_t *size)
{
    const char *buffer = NULL;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            *size = *(const size_t *)extra[1];
    }
    return buffer;
}

// The shim knows no types: any word that lies in an allocation may be a pointer.
static bool add_pointer(struct arguments *arguments, uint32_t index, uint64_t address)
{
    if (address >> 32 == 0 || address >> 57 != 0)
        return true;
    uint64_t handle = allocations_find_start(address);
    if (!handle && !(handle = allocations_find_freed(address)))
        return true;
    if (arguments->memory_count == LENGTH(arguments->memories))
        return false;
    arguments->pointers[arguments->memory_count / 2].argument = index;
    arguments->pointers[arguments->memory_count / 2].address = address;
    arguments->memories[arguments->memory_count++] = index;
    arguments->memories[arguments->memory_count++] = handle;
    return true;
}

// Keeps the pointers to live allocations, with all that is known of those.
static void bind(struct arguments *arguments)
{
    for (uint32_t i = 0; i < arguments->memory_count / 2; i++) {
        struct memory_argument *pointer = &arguments->pointers[arguments->pointer_count];
        *pointer = (struct memory_argument){.argument = arguments->pointers[i].argument,
                                            .address = arguments->pointers[i].address};
        arguments->pointer_count += allocations_find(pointer->address, &pointer->allocation);
    }
}

static bool read_arguments(struct arguments *arguments, const struct kernel *kernel,
                           const struct launch *launch)
{
    size_t buffer_size = 0;
    const char *buffer = find_buffer(launch->extra, &buffer_size);
    for (uint32_t i = 0; i < kernel->count; i++) {
        struct parameter parameter = kernel->parameters[i];
        const void *value = launch->parameters ? launch->parameters[i]
                            : buffer && parameter.offset + parameter.size <= buffer_size
                                ? buffer + parameter.offset
                                : NULL;
        uint32_t words = WORDS_FOR(parameter.size);
        if (!value || arguments->value_count + words > MAX_VALUE_WORDS)
            return false;
        uint64_t *place = arguments->values + arguments->value_count;
        if (words)
            place[words - 1] = 0;
        memcpy(place, value, parameter.size);
        arguments->value_count += words;
        if (parameter.size == sizeof *place && !add_pointer(arguments, i, *place))
            return false;
    }
    return true;
}

static void record(struct cuda_call *call, const struct launch *launch,
                   const struct arguments *arguments, const struct after_call *state)
{
    uint64_t global[3], local[3];
    uint32_t dimensions = 1;
    for (uint32_t i = 0; i < 3; i++) {
        local[i] = launch->block[i];
        global[i] = local[i] * launch->grid[i];
        dimensions = global[i] == 1 ? dimensions : i + 1;
    }
    EMIT_CALL(call, grid, .queue = WORD(call->stream), .kernel = WORD(launch->function),
              .number = state->number, .global = {global, dimensions}, .local = {local, dimensions},
              .shared = launch->shared, .probed = state->sampling != NULL,
              .values = {arguments->values, arguments->value_count},
              .memories = {arguments->memories, arguments->memory_count});
}

static void capture(const struct cuda_call *call, const struct arguments *arguments,
                    struct after_call *state)
{
    size_t count = state->captured_count = arguments->pointer_count;
    if (captures_begin(call, state->stream, arguments->pointers, count) &&
        (state->captured = malloc((count + 1) * sizeof *state->captured)))
        memcpy(state->captured, arguments->pointers, count * sizeof *state->captured);
}

static void begin(struct cuda_call *call, const struct launch *launch)
{
    if (!streams_enter(call, launch->stream))
        return;
    struct after_call *state = HANDLER_STATE(struct after_call, call);
    struct arguments arguments;
    arguments.value_count = arguments.memory_count = arguments.pointer_count = 0;
    const struct kernel *kernel = modules_use_kernel(call, launch->function);
    if (!kernel || !read_arguments(&arguments, kernel, launch))
        arguments.value_count = arguments.memory_count = arguments.pointer_count = 0;
    state->name = kernel ? kernel->name : NULL;
    state->number = kernel ? ++kernel->name->launches : 0;
    state->stream = streams_explicit(call, launch->stream);
    bool is_watched = kernel && recorder_is_on();
    bool takes_samples = is_watched && kernel_name_wants_sample(state->name, state->number);
    uint64_t began = takes_samples ? budget_now() : 0;
    if (takes_samples || settings.guards_or_captures)
        bind(&arguments);
    if (takes_samples || (is_watched && settings.guards))
        state->sampling = sampling_plan(call, state->stream, arguments.pointers,
                                        arguments.pointer_count, takes_samples);
    record(call, launch, &arguments, state);
    if (kernel_name_is_first_or_stop(state->number))
        kernel_name_note_launch(state->name, state->number);
    if (is_watched && settings.guards_or_captures &&
        trace_filter_matches(&settings.captures, state->name->text, state->number))
        capture(call, &arguments, state);
    sampling_before(state->sampling, call);
    state->spent = takes_samples ? budget_now() - began + 1 : 0;
    activity_expect(call);
}

static void end(struct cuda_call *call)
{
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
}

#define SHAPE_OF(sizes)                                                                        \
    {(sizes)->gridDimX, (sizes)->gridDimY, (sizes)->gridDimZ},                                 \
        {(sizes)->blockDimX, (sizes)->blockDimY, (sizes)->blockDimZ}, (sizes)->sharedMemBytes, \
        (sizes)->hStream

// A cooperative launch has the same parameters, but for the last.
static void launch_kernel(struct cuda_call *call)
{
    const cuLaunchKernel_params *parameters = call->parameters;
    begin(call, &(struct launch){parameters->f, SHAPE_OF(parameters), parameters->kernelParams,
                                 call->handler->variant ? parameters->extra : NULL});
}

static void launch_configured(struct cuda_call *call)
{
    const cuLaunchKernelEx_params *parameters = call->parameters;
    if (parameters->config)
        begin(call, &(struct launch){parameters->f, SHAPE_OF(parameters->config),
                                     parameters->kernelParams, parameters->extra});
}

static void launch_graph(struct cuda_call *call)
{
    const cuGraphLaunch_params *parameters = call->parameters;
    if (streams_enter(call, parameters->hStream))
        EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_graph);
}

const struct handler launch_handlers[] = {
    {"cuLaunchKernel", launch_kernel, end, true},
    {"cuLaunchCooperativeKernel", launch_kernel, end, false},
    {"cuLaunchKernelEx", launch_configured, end, 0},
    {"cuGraphLaunch", launch_graph, NULL, 0},
    {0},
};
