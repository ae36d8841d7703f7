// Keeps each command buffer's nodes, so that it can describe them again after an update or for a
// new reader. Makes, updates and enqueues command buffers.
#include "preload/opencl/calls/command_buffers.h"

#include "preload/core/peek.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>
#include <string.h>

// The structs of cl_khr_command_buffer_mutable_dispatch, as from revision 0.9.2 on.
struct argument_update {
    cl_uint index;
    size_t size;
    const void *value;
};

struct dispatch_update {
    cl_mutable_command_khr command;
    cl_uint argument_count, pointer_count, info_count, dimensions;
    const struct argument_update *arguments, *pointers;
    const void *infos;
    const size_t *offset, *global, *local;
};

enum { UPDATE_OF_DISPATCH = 0 };

struct sizes {
    bool is_given;
    size_t items[3];
};

struct node {
    enum { NODE_BARRIER, NODE_TRANSFER, NODE_LAUNCH } kind;
    const void *site;
    uint64_t *after;
    uint32_t after_count;
    bool has_sync_point;
    cl_uint sync_point;
    cl_mutable_command_khr mutable_handle;
    union {
        struct {
            struct trace_transfer fields; // whose lists get their items when it is described
            size_t shape[SHAPE_WORDS];
            uint64_t pattern[WORDS_FOR(MAX_PATTERN)];
        } transfer;
        struct {
            struct saved_arguments arguments;
            cl_uint dimensions;
            struct sizes offset, global, local;
        } launch;
    };
};

// So many launches in a row of kernels with one name.
struct launch_run {
    struct kernel_name *name;
    uint64_t count;
};

struct command_buffer {
    struct object object;
    cl_command_queue queue; // the first that it was made for
    bool in_order;
    bool is_opaque; // its commands are not known
    struct node *nodes;
    struct launch_run *runs;
    uint32_t count, run_count, capacity;
    uint32_t last_updated;
};

static struct trace_list list_of_sizes(const struct node *node, const struct sizes *sizes)
{
    return (struct trace_list){sizes->items, sizes->is_given ? node->launch.dimensions : 0};
}

static void describe_node(const struct command_buffer *buffer, uint32_t index)
{
    const struct node *node = &buffer->nodes[index];
    EMIT(node, .list = WORD(buffer->object.handle), .index = index, .count = buffer->count,
         .site = WORD(node->site), .enabled = true, .after = {node->after, node->after_count});
    if (node->kind == NODE_BARRIER) {
        EMIT(command, .queue = WORD(buffer->queue), .kind = TRACE_command_barrier);
    } else if (node->kind == NODE_TRANSFER) {
        struct trace_transfer fields = node->transfer.fields;
        fields.queue = WORD(buffer->queue);
        fields.shape.items = node->transfer.shape;
        fields.sample.words = node->transfer.pattern;
        EMIT_FIELDS(transfer, fields);
    } else {
        const struct saved_arguments *arguments = &node->launch.arguments;
        saved_arguments_describe(arguments);
        EMIT(launch, .queue = WORD(buffer->queue), .kernel = WORD(arguments->kernel),
             .number = arguments->name->launches,
             .global = list_of_sizes(node, &node->launch.global),
             .local = list_of_sizes(node, &node->launch.local),
             .offset = list_of_sizes(node, &node->launch.offset));
    }
}

static void describe(struct object *object, bool restated)
{
    const struct command_buffer *buffer = (const struct command_buffer *)object;
    objects_describe_plainly(object, restated);
    for (uint32_t i = 0; !buffer->is_opaque && i < buffer->count; i++)
        describe_node(buffer, i);
}

static void clear_node(struct node *node)
{
    free(node->after);
    if (node->kind == NODE_LAUNCH)
        saved_arguments_clear(&node->launch.arguments);
}

static void clear(struct object *object)
{
    struct command_buffer *buffer = (struct command_buffer *)object;
    for (uint32_t i = 0; i < buffer->count; i++)
        clear_node(&buffer->nodes[i]);
    free(buffer->nodes);
    free(buffer->runs);
}

static const struct object_class command_buffer_class = {
    .kind = TRACE_object_list, .pass = 3, .describe = describe, .clear = clear};

// NULL also for a CUDA graph.
static struct command_buffer *lock_buffer(const void *handle)
{
    struct object *object = registry_lock_any(handle);
    if (object && object->class != &command_buffer_class) {
        registry_unlock(object);
        return NULL;
    }
    return (struct command_buffer *)object;
}

// A node in a list of no nodes tells the reader.
static void make_opaque(struct command_buffer *buffer)
{
    if (!buffer->is_opaque)
        EMIT(node, .list = WORD(buffer->object.handle));
    buffer->is_opaque = true;
}

void command_buffers_forget(const void *handle)
{
    struct command_buffer *buffer = lock_buffer(handle);
    if (buffer) {
        make_opaque(buffer);
        registry_unlock(&buffer->object);
    }
}

cl_command_buffer_khr wrap_clCreateCommandBufferKHR(struct call *call, cl_uint num_queues,
                                                    const cl_command_queue *queues,
                                                    const cl_properties *properties,
                                                    cl_int *errcode_ret)
{
    cl_command_buffer_khr handle =
        record_clCreateCommandBufferKHR(call, num_queues, queues, properties, errcode_ret);
    struct command_buffer *buffer =
        registry_new(&command_buffer_class, sizeof *buffer, handle, call->site);
    struct queue *queue = buffer && num_queues ? queues_lock(buffer->queue = queues[0]) : NULL;
    if (buffer)
        buffer->is_opaque = !queue || num_queues > 1;
    if (queue) {
        buffer->in_order = queue_is_in_order(queue);
        registry_unlock(&queue->object);
    }
    objects_add(call, buffer);
    return handle;
}

static bool make_room(struct command_buffer *buffer)
{
    if (buffer->count < buffer->capacity)
        return true;
    uint32_t capacity = 2 * buffer->capacity + 4;
    struct node *nodes = reallocarray(buffer->nodes, capacity, sizeof *nodes);
    buffer->nodes = nodes ? nodes : buffer->nodes;
    struct launch_run *runs = nodes ? reallocarray(buffer->runs, capacity, sizeof *runs) : NULL;
    if (runs) {
        buffer->runs = runs;
        buffer->capacity = capacity;
    }
    return runs != NULL;
}

// Returns false where a sync point is not known.
static bool find_predecessors(const struct command_buffer *buffer,
                              const struct recording *recording, struct node *node)
{
    uint32_t wait_count = buffer->in_order ? 0 : recording->wait_count;
    if (!(node->after = calloc(wait_count + 1, sizeof *node->after)))
        return false;
    if (buffer->in_order && buffer->count)
        node->after[node->after_count++] = buffer->count - 1;
    for (uint32_t i = 0; i < wait_count; i++) {
        uint32_t end = buffer->count;
        while (end && !(buffer->nodes[end - 1].has_sync_point &&
                        buffer->nodes[end - 1].sync_point == recording->waits[i]))
            end--;
        if (!end)
            return false;
        node->after[node->after_count++] = end - 1;
    }
    return true;
}

static void count_launch(struct command_buffer *buffer, struct kernel_name *name)
{
    if (!buffer->run_count || buffer->runs[buffer->run_count - 1].name != name)
        buffer->runs[buffer->run_count++] = (struct launch_run){name, 0};
    buffer->runs[buffer->run_count - 1].count++;
}

// Takes over what the node owns.
static cl_int add(const struct recording *recording, struct node *node)
{
    struct command_buffer *buffer = lock_buffer(recording->command_buffer);
    if (buffer && !buffer->is_opaque && make_room(buffer) &&
        find_predecessors(buffer, recording, node)) {
        node->site = recording->call->site;
        node->has_sync_point = recording->sync_point;
        node->sync_point = recording->sync_point ? *recording->sync_point : 0;
        node->mutable_handle = recording->mutable_handle ? *recording->mutable_handle : NULL;
        buffer->nodes[buffer->count++] = *node;
        if (node->kind == NODE_LAUNCH)
            count_launch(buffer, node->launch.arguments.name);
        describe_node(buffer, buffer->count - 1);
    } else {
        clear_node(node);
        if (buffer)
            make_opaque(buffer);
    }
    if (buffer)
        registry_unlock(&buffer->object);
    return CL_SUCCESS;
}

cl_int command_buffers_add_barrier(const struct recording *recording)
{
    cl_int status = recording->call->status;
    return status ? status : add(recording, &(struct node){.kind = NODE_BARRIER});
}

cl_int command_buffers_add_transfer(const struct recording *recording,
                                    const struct transfer *transfer)
{
    if (recording->call->status != CL_SUCCESS)
        return recording->call->status;
    struct node node = {.kind = NODE_TRANSFER};
    node.transfer.fields = transfers_describe(transfer, node.transfer.shape);
    if (transfer->pattern_size <= MAX_PATTERN)
        node.transfer.fields.sample =
            peek(node.transfer.pattern, transfer->pattern, transfer->pattern_size);
    return add(recording, &node);
}

// NULL leaves them as they are.
static void set_sizes(struct sizes *sizes, const size_t *items, cl_uint dimensions)
{
    sizes->is_given |= items != NULL;
    if (items)
        memcpy(sizes->items, items, dimensions * sizeof *items);
}

static void set_range(struct node *node, struct recorded_range range)
{
    set_sizes(&node->launch.offset, range.offset, node->launch.dimensions);
    set_sizes(&node->launch.global, range.global, node->launch.dimensions);
    set_sizes(&node->launch.local, range.local, node->launch.dimensions);
}

cl_int command_buffers_add_launch(const struct recording *recording, cl_kernel kernel,
                                  struct recorded_range range)
{
    if (recording->call->status != CL_SUCCESS)
        return recording->call->status;
    struct node node = {.kind = NODE_LAUNCH, .launch.dimensions = range.dimensions};
    if (range.dimensions > 3 || !kernels_save_arguments(kernel, &node.launch.arguments)) {
        command_buffers_forget(recording->command_buffer);
        return CL_SUCCESS;
    }
    set_range(&node, range);
    return add(recording, &node);
}

// Programs update their commands in order, so the search begins at the last one found.
static bool update(struct command_buffer *buffer, const struct dispatch_update *change)
{
    for (uint32_t step = 0; step < buffer->count; step++) {
        uint32_t index = (buffer->last_updated + step) % buffer->count;
        struct node *node = &buffer->nodes[index];
        if (node->kind != NODE_LAUNCH || node->mutable_handle != change->command)
            continue;
        struct saved_arguments *saved = &node->launch.arguments;
        for (const struct argument_update *each = change->arguments;
             each != change->arguments + change->argument_count; each++)
            saved_arguments_set_bytes(saved, each->index, each->size, each->value);
        for (const struct argument_update *each = change->pointers;
             each != change->pointers + change->pointer_count; each++)
            saved_arguments_set_pointer(saved, each->index, each->value);
        set_range(node, (struct recorded_range){0, change->offset, change->global, change->local});
        describe_node(buffer, buffer->last_updated = index);
        return true;
    }
    return false;
}

cl_int wrap_clUpdateMutableCommandsKHR(struct call *call, cl_command_buffer_khr command_buffer,
                                       cl_uint num_configs, const cl_uint *config_types,
                                       const void **configs)
{
    record_clUpdateMutableCommandsKHR(call, command_buffer, num_configs, config_types, configs);
    struct command_buffer *buffer = lock_buffer(command_buffer);
    if (!buffer)
        return call->status;
    // A driver that refuses an update may have applied a part of it.
    bool is_known = call->status == CL_SUCCESS && !buffer->is_opaque;
    for (cl_uint i = 0; is_known && i < num_configs; i++)
        is_known = config_types[i] == UPDATE_OF_DISPATCH && update(buffer, configs[i]);
    if (!is_known)
        make_opaque(buffer);
    registry_unlock(&buffer->object);
    return call->status;
}

static cl_command_queue own_queue(cl_command_buffer_khr handle)
{
    struct command_buffer *buffer = lock_buffer(handle);
    cl_command_queue queue = buffer ? buffer->queue : NULL;
    if (buffer)
        registry_unlock(&buffer->object);
    return queue;
}

// The reader numbers the launches of the nodes itself. Later launches must follow those numbers.
static void step_launch_numbers(cl_command_buffer_khr handle)
{
    struct command_buffer *buffer = lock_buffer(handle);
    if (!buffer)
        return;
    for (uint32_t i = 0; !buffer->is_opaque && i < buffer->run_count; i++)
        buffer->runs[i].name->launches += buffer->runs[i].count;
    registry_unlock(&buffer->object);
}

cl_int wrap_clEnqueueCommandBufferKHR(struct call *call, cl_uint num_queues,
                                      cl_command_queue *queues,
                                      cl_command_buffer_khr command_buffer, ENQUEUE_PARAMETERS)
{
    cl_command_queue command_queue = num_queues && queues ? queues[0] : own_queue(command_buffer);
    struct command command = COMMAND_OF(CL_FALSE);
    command_begin_plain(&command, TRACE_command_graph, list_of(&command_buffer, 1));
    if (forward_clEnqueueCommandBufferKHR(call, num_queues, queues, command_buffer,
                                          ENQUEUE_ARGUMENTS) == CL_SUCCESS)
        step_launch_numbers(command_buffer);
    return command_end(&command);
}
