// Records kernel launches, and passes them on.
#include "preload/opencl/calls/launches.h"

#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/wrappers.h"

static inline cl_int forward(const struct launch *launch, ENQUEUE_PARAMETERS)
{
    const struct command *command = &launch->command;
    if (command->call->function == TRACE_FUNCTION_clEnqueueTask)
        return forward_clEnqueueTask(command->call, command->queue, launch->kernel,
                                     ENQUEUE_ARGUMENTS);
    return forward_clEnqueueNDRangeKernel(command->call, command->queue, launch->kernel,
                                          launch->dimensions, launch->offset, launch->global,
                                          launch->local, ENQUEUE_ARGUMENTS);
}

__attribute__((noinline)) static cl_int forward_watched(const struct launch *launch,
                                                        ENQUEUE_PARAMETERS)
{
    cl_event own = NULL;
    if (!event)
        event = &own;
    cl_int status = forward(launch, ENQUEUE_ARGUMENTS);
    if (status == CL_SUCCESS) {
        ISOLATED;
        launch->watch_event(*event);
        if (own)
            DRIVER.clReleaseEvent(own);
    }
    return status;
}

__attribute__((always_inline)) inline cl_int launches_forward(const struct launch *launch,
                                                              ENQUEUE_PARAMETERS)
{
    return launch->watch_event ? forward_watched(launch, ENQUEUE_ARGUMENTS)
                               : forward(launch, ENQUEUE_ARGUMENTS);
}

// What the analyzer needs to say why the driver refused the sizes.
static void describe_limits(const struct launch *launch)
{
    struct queue *queue = queues_lock(launch->command.queue);
    if (!queue)
        return;
    cl_device_id device = queue->device;
    registry_unlock(&queue->object);
    size_t max_group = 0, required[3] = {0};
    cl_ulong local_memory = 0;
    call_is_own = true;
#define QUERY(name, value) \
    DRIVER.clGetKernelWorkGroupInfo(launch->kernel, device, name, sizeof(value), &(value), NULL)
    QUERY(CL_KERNEL_WORK_GROUP_SIZE, max_group);
    QUERY(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required);
    QUERY(CL_KERNEL_LOCAL_MEM_SIZE, local_memory);
#undef QUERY
    call_is_own = false;
    EMIT(limits, .max_group = max_group, .local_memory = local_memory,
         .required_group = {required, 3});
}

// Returns false where the launch needs the long form of the event.
static inline bool shorten(const struct launch *launch, uint64_t number,
                           struct trace_launch32 *fields)
{
    if (launch->command.wait_count || launch->offset || !launch->global || launch->dimensions > 3)
        return false;
    uint64_t excess = number >> 32;
    for (cl_uint i = 0; i < launch->dimensions; i++) {
        size_t global = launch->global[i], local = launch->local ? launch->local[i] : 0;
        excess |= global >> 32 | local >> 16;
        fields->global[i] = (uint32_t)global;
        fields->local[i] = (uint16_t)local;
    }
    fields->number = (uint32_t)number;
    fields->global_count = (uint8_t)launch->dimensions;
    fields->local_count = launch->local ? fields->global_count : 0;
    return !excess;
}

static inline void write_launch(const struct launch *launch, uint64_t number)
{
    const struct command *command = &launch->command;
    struct call *call = command->call;
    struct trace_launch32 fields = {CALL_FIELDS(call), .queue = WORD(command->queue),
                                    .kernel = WORD(launch->kernel)};
    if (shorten(launch, number, &fields)) {
        EMIT_CALL_FIELDS(call, launch32, fields);
        return;
    }
    cl_uint dimensions = launch->dimensions <= 3 ? launch->dimensions : 0;
    EMIT_CALL(call, launch, COMMAND_FIELDS(command), .kernel = WORD(launch->kernel),
              .number = number, .global = list_of(launch->global, dimensions),
              .local = list_of(launch->local, dimensions),
              .offset = list_of(launch->offset, dimensions));
}

static cl_int run(struct launch *launch)
{
    struct command *command = &launch->command;
    struct call *call = command->call;
    const struct kernel *kernel = kernels_find(launch->kernel);
    struct kernel_name *name = kernel ? kernel->name : NULL;
    uint64_t number = name ? ++name->launches : 0;
    if (recorder_is_on())
        write_launch(launch, number);
    if (kernel_name_is_first_or_stop(number)) {
        if (number == 1)
            call_write_backtrace(call);
        kernel_name_note_launch(name, number);
    }

    command->is_launch = true;
    bool is_followed = name && call->recorded;
    if (number <= EARLY_LAUNCHES && is_followed)
        HOOKS_RUN(early_launch, launch);
    if (!hooks.enqueue_launch || !is_followed || !hooks.enqueue_launch(launch, name, number)) {
        command_begin(command, WRITES_ANYTHING);
        launches_forward(launch, command->wait_count, command->waits, command->event);
    }
    if (call->status != CL_SUCCESS && name) {
        kernel_name_undo_launch(name, number);
        describe_limits(launch);
    }
    return command_end(command);
}

cl_int wrap_clEnqueueNDRangeKernel(struct call *call, cl_command_queue command_queue,
                                   cl_kernel kernel, cl_uint work_dim,
                                   const size_t *global_work_offset, const size_t *global_work_size,
                                   const size_t *local_work_size, ENQUEUE_PARAMETERS)
{
    // Member by member, as GCC would clear the whole struct with a slow string instruction.
    struct launch launch;
    launch.command = (struct command)COMMAND_OF(CL_FALSE);
    launch.kernel = kernel;
    launch.dimensions = work_dim;
    launch.offset = global_work_offset;
    launch.global = global_work_size;
    launch.local = local_work_size;
    launch.watch_event = NULL;
    return run(&launch);
}

cl_int wrap_clEnqueueTask(struct call *call, cl_command_queue command_queue, cl_kernel kernel,
                          ENQUEUE_PARAMETERS)
{
    static const size_t one = 1;
    return run(&(struct launch){COMMAND_OF(CL_FALSE), kernel, 1, NULL, &one, &one, NULL});
}
