// Scenes in command buffers.
#include "command_buffers.h"

static const char *store = "kernel void k(global int *v) { v[I] = I; }";
static const char *add = "kernel void k(global int *v) { v[I] += 1; }";
static const char *copy =
    "kernel void k(global int *restrict to, global int *from) { to[I] = from[I]; }";

static void end(void)
{
    MUST(clFinish(queue));
    MUST(CALL(clReleaseCommandBufferKHR, commands));
}

static void run(void)
{
    finalize();
    enqueue();
    end();
}

static void record_one(cl_kernel kernel, size_t items)
{
    begin(queue, NULL);
    MUST(record_launch(kernel, items, false, NULL));
}

static void run_one(cl_kernel kernel, size_t items)
{
    record_one(kernel, items);
    run();
}

static void writes_read_only(void)
{
    run_one(kernel_on(store, keep(new_buffer(faulty ? CL_MEM_READ_ONLY : 0, BYTES, host)), NULL),
            ITEMS);
}

static void reads_write_only(void)
{
    run_one(kernel_on(add, keep(new_buffer(faulty ? CL_MEM_WRITE_ONLY : 0, BYTES, host)), NULL),
            ITEMS);
}

// A recorded launch keeps the arguments that the kernel had then.
static void argument_set_again(void)
{
    cl_mem small = keep(new_buffer(0, BYTES - 4, host)), large = zeros();
    cl_kernel kernel = kernel_on(copy, zeros(), faulty ? small : large);
    record_one(kernel, ITEMS);
    MUST(clSetKernelArg(kernel, 1, sizeof(cl_mem), &large));
    run();
}

static void copy_past_the_end(void)
{
    cl_mem from = zeros(), to = zeros();
    begin(queue, NULL);
    RECORD(clCommandCopyBufferKHR, from, to, 4, 0, faulty ? BYTES : BYTES - 4);
    run();
}

// The command buffer keeps its kernel, but a kernel does not keep its arguments.
static void argument_released(void)
{
    cl_mem v = new_buffer(0, BYTES, host);
    record_one(kernel_on(add, v, NULL), ITEMS);
    finalize();
    MUST(clReleaseKernel(made_kernels[--kernel_count]));
    if (faulty)
        MUST(clReleaseMemObject(v));
    require(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands) == CL_SUCCESS,
            "leniency for a released argument");
    end();
    if (!faulty)
        MUST(clReleaseMemObject(v));
}

static void released_twice(void)
{
    run_one(kernel_on(store, zeros(), NULL), ITEMS);
    if (faulty)
        CALL(clReleaseCommandBufferKHR, commands);
}

static void never_released(void)
{
    record_one(kernel_on(store, zeros(), NULL), ITEMS);
    finalize();
    enqueue();
    if (!faulty)
        end();
}

static void half_filled(void)
{
    cl_mem v = blank();
    begin(queue, NULL);
    MUST(RECORD(clCommandFillBufferKHR, v, host, 4, 0, faulty ? BYTES / 2 : BYTES, AFTER(false)));
    MUST(record_launch(kernel_on(add, v, NULL), ITEMS, true, NULL));
    run();
}

static void begin_out_of_order(void)
{
    cl_int status;
    MUST(clReleaseCommandQueue(queue));
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    commands = MAKE(clCreateCommandBufferKHR, 1, &queue, NULL, &status);
    require(status == CL_SUCCESS, "command buffers for out-of-order queues");
}

static void no_sync_point(void)
{
    cl_mem v = zeros(), out = blank();
    begin_out_of_order();
    MUST(record_launch(kernel_on(store, v, NULL), ITEMS, false, NULL));
    MUST(RECORD(clCommandCopyBufferKHR, v, out, 0, 0, BYTES, AFTER(!faulty)));
    run();
}

static void no_barrier(void)
{
    cl_kernel kernel = kernel_on(add, zeros(), NULL);
    begin_out_of_order();
    MUST(record_launch(kernel, ITEMS, false, NULL));
    if (!faulty)
        MUST(RECORD(clCommandBarrierWithWaitListKHR, 0));
    MUST(record_launch(kernel, ITEMS, false, NULL));
    run();
}

static void event_not_awaited(void)
{
    cl_mem v = zeros();
    cl_event done;
    record_one(kernel_on(store, v, NULL), ITEMS);
    finalize();
    MUST(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands, 0, NULL, &done));
    MUST(clFlush(queue));
    MUST(clEnqueueReadBuffer(other, v, CL_TRUE, 0, BYTES, host, !faulty, faulty ? NULL : &done,
                             NULL));
    MUST(clReleaseEvent(done));
    end();
}

static void run_while_mapped(void)
{
    cl_mem v = zeros();
    record_one(kernel_on(store, v, NULL), ITEMS);
    finalize();
    void *view = clEnqueueMapBuffer(queue, v, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    if (faulty)
        enqueue();
    MUST(clEnqueueUnmapMemObject(queue, v, view, 0, NULL, NULL));
    if (!faulty)
        enqueue();
    end();
}

static void restrict_overlaps(void)
{
    cl_mem v = zeros();
    run_one(kernel_on(copy, v, faulty ? v : zeros()), ITEMS);
}

static void run_source(const char *source)
{
    run_one(kernel_on(source, zeros(), NULL), ITEMS / 2);
}

static void neighbours_race(void)
{
    run_source(faulty ? "kernel void k(global int *v) { v[I / 2] = I; }" : store);
}

static void odd_address(void)
{
    run_source(faulty ? "kernel void k(global char *v) { ((global int *)(v + 2))[I] = 1; }"
                      : "kernel void k(global char *v) { ((global int *)(v + 4))[I] = 1; }");
}

static void barrier_for_some(void)
{
    size_t items = 4;
    begin(queue, NULL);
    MUST(CALL(
        clCommandNDRangeKernelKHR, commands, NULL, NULL,
        kernel_on(faulty
                      ? "kernel void k(global int *v) { if (I < 2) barrier(CLK_LOCAL_MEM_FENCE); }"
                      : "kernel void k(global int *v) { if (I < 4) barrier(CLK_LOCAL_MEM_FENCE); }",
                  zeros(), NULL),
        1, NULL, &items, &items));
    run();
}

enum { GLOBAL_SIZE = 2, ARGUMENTS = 8 };

// A copy of 32 items runs once, and then again with one field updated.
static void run_updated(cl_properties field, cl_mem from, size_t items)
{
    enum { FLAGS = 0x1293, MUTABLE = 2, CAPABILITIES = 0x12B0, FIELDS = 0x12B1 };
    cl_bitfield known = 0;
    clGetDeviceInfo(device, CAPABILITIES, sizeof known, &known, NULL);
    require((known & field) != 0, "such mutable dispatch");
    void *command;
    const cl_properties fields[] = {FIELDS, field, 0};
    begin(queue, (cl_properties[]){FLAGS, MUTABLE, 0});
    MUST(CALL(clCommandNDRangeKernelKHR, commands, NULL, fields,
              kernel_on(copy, zeros(), keep(new_buffer(0, 40 * sizeof(int), host))), 1, NULL,
              &(size_t){32}, &(size_t){1}, 0, NULL, NULL, &command));
    finalize();
    enqueue();
    MUST(clFinish(queue));
    struct {
        cl_uint index;
        size_t size;
        const void *value;
    } argument = {1, sizeof from, &from};
    struct {
        void *command;
        cl_uint arguments, pointers, infos, dimensions;
        const void *argument_list, *pointer_list, *info_list;
        const size_t *offset, *global, *local;
    } change = {command, from != NULL, .dimensions = 1, from ? &argument : NULL,
                .global = from ? NULL : &items};
    MUST(CALL(clUpdateMutableCommandsKHR, commands, 1, &(cl_uint){0}, &(void *){&change}));
    enqueue();
    end();
}

static void range_updated(void)
{
    run_updated(GLOBAL_SIZE, NULL, faulty ? 41 : 40);
}

static void argument_updated(void)
{
    run_updated(ARGUMENTS, keep(new_buffer(0, (faulty ? 31 : 32) * sizeof(int), host)), 0);
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        SCENE(writes_read_only),  SCENE(reads_write_only), SCENE(argument_set_again),
        SCENE(copy_past_the_end),

        SCENE(argument_released), SCENE(released_twice),   SCENE(never_released),
        SCENE(half_filled),       SCENE(no_sync_point),    SCENE(no_barrier),
        SCENE(event_not_awaited), SCENE(run_while_mapped), SCENE(restrict_overlaps),
        SCENE(neighbours_race),   SCENE(odd_address),      SCENE(barrier_for_some),
        SCENE(range_updated),     SCENE(argument_updated), {0}};
    return play(scenes, argc, argv);
}
