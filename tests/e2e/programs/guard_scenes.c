// Scenes for --guard. Those that print must print the same with it and without.
#include "scenes.h"
#include <semaphore.h>

#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#define SHOW(expression) printf("%s = %lld\n", #expression, (long long)(expression))

static const char scatter_source[] = "kernel void k(global int *out, global const int *table) {\n"
                                     "    out[table[I]] = I + 1;\n"
                                     "}";

// The identity, but for one entry in a faulty run.
static cl_mem table_with(int entry)
{
    int table[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        table[i] = faulty && i == 7 ? entry : i;
    return keep(new_buffer(CL_MEM_READ_ONLY, sizeof table, table));
}

static void scatter(cl_command_queue on, cl_mem out, cl_mem table, cl_uint wait_count,
                    const cl_event *waits, cl_event *event)
{
    static cl_kernel kernel;
    if (!kernel)
        kernel = kernel_on(scatter_source, NULL, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof out, &out));
    MUST(clSetKernelArg(kernel, 1, sizeof table, &table));
    MUST(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){ITEMS}, NULL, wait_count, waits,
                                event));
}

// Only the second and fourth launch are at fault.
static void past_end(void)
{
    cl_mem out = zeros(), good = table_with(7), bad = table_with(ITEMS + 6);
    for (int i = 0; i < 5; i++)
        scatter(queue, out, i % 2 ? bad : good, 0, NULL, NULL);
}

static void before_start(void)
{
    cl_mem out = keep(new_buffer(CL_MEM_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS, BYTES, NULL));
    scatter(queue, out, table_with(-3), 0, NULL, NULL);
}

static void through_part(void)
{
    cl_mem whole = keep(new_buffer(0, 4096 + BYTES, NULL));
    scatter(queue, part_of(whole, 4096, BYTES), table_with(ITEMS), 0, NULL, NULL);
}

// More buffers than one command checks, each of its own size. The last byte of each is written, or
// of three of them the one after it.
static void many_buffers(void)
{
    enum { BUFFERS = 10, SIZE = 21 };
    static const char source[] =
        "#define P(n) global char *b##n\n"
        "#define W(n) b##n[table[n]] = 1;\n"
        "kernel void k(global const int *table, P(0), P(1), P(2), P(3), P(4), P(5), P(6), P(7),\n"
        "              P(8), P(9)) { W(0) W(1) W(2) W(3) W(4) W(5) W(6) W(7) W(8) W(9) }";
    int table[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        table[i] = SIZE + i - !(faulty && (i == 2 || i == 6 || i == 9));
    cl_kernel kernel = kernel_on(source, keep(new_buffer(0, sizeof table, table)), NULL);
    for (cl_uint i = 0; i < BUFFERS; i++)
        MUST(clSetKernelArg(kernel, i + 1, sizeof(cl_mem),
                            &(cl_mem){keep(new_buffer(0, SIZE + i, NULL))}));
    launch(queue, kernel, 0, 1);
}

static void provable(void)
{
    launch(queue, kernel_on("kernel void k(global int *out) { out[I] = 1; }", zeros(), NULL), 0,
           ITEMS + faulty);
}

// The second of three launches is at fault.
static void in_turn(cl_command_queue first, cl_command_queue second)
{
    cl_mem out = zeros(), good = table_with(7);
    cl_event events[2];
    scatter(first, out, good, 0, NULL, &events[0]);
    MUST(clFlush(first));
    scatter(second, out, table_with(ITEMS), 1, &events[0], &events[1]);
    MUST(clFlush(second));
    scatter(first, out, good, 1, &events[1], NULL);
    MUST(clFinish(first));
    MUST(clReleaseEvent(events[0]));
    MUST(clReleaseEvent(events[1]));
}

static void two_queues(void)
{
    in_turn(queue, other);
}

static void out_of_order(void)
{
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    in_turn(loose, loose);
    MUST(clReleaseCommandQueue(loose));
}

// The launch at fault cannot be checked, and the next one is innocent.
static void gated(void)
{
    cl_mem out = zeros(), good = table_with(7), bad = table_with(ITEMS);
    cl_event gate = clCreateUserEvent(context, NULL);
    MUST(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
    scatter(queue, out, bad, 0, NULL, NULL);
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    scatter(queue, out, good, 0, NULL, NULL);
    MUST(clFinish(queue));
    MUST(clReleaseEvent(gate));
}

// Two launches on the halves of a buffer that nothing orders. The innocent one cannot be checked,
// so it fills no zone over what the other does.
static void unordered(void)
{
    cl_mem whole = keep(new_buffer(0, 4096 + BYTES, NULL));
    cl_mem low = part_of(whole, 0, BYTES), high = part_of(whole, 4096, BYTES);
    cl_mem good = table_with(7), bad = table_with(ITEMS);
    cl_event gate = clCreateUserEvent(context, NULL);
    MUST(clEnqueueMarkerWithWaitList(other, 1, &gate, NULL));
    scatter(other, low, good, 0, NULL, NULL);
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    scatter(queue, high, bad, 0, NULL, NULL);
    MUST(clFinish(queue));
    MUST(clFinish(other));
    MUST(clReleaseEvent(gate));
}

static void unguardable(void)
{
    static _Alignas(4096) int own[ITEMS];
    cl_mem backed = keep(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof own, own, NULL));
    launch(queue,
           kernel_on("kernel void k(global int *out, read_only image2d_t in) {\n"
                     "    out[I] = get_image_width(in);\n"
                     "}",
                     backed, picture(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR)),
           0, ITEMS);
}

static uint64_t ask(cl_mem memory, cl_mem_info name)
{
    uint64_t value = 0;
    cl_int status = clGetMemObjectInfo(memory, name, sizeof value, &value, NULL);
    return status ? (uint64_t)status : value;
}

static void CL_CALLBACK post(cl_mem memory, void *semaphore)
{
    (void)memory;
    sem_post(semaphore);
}

// PoCL 7 runs destructor callbacks in turn on a thread of its own, and frees the buffer after that.
static void wait_for_destructors(void)
{
    enum { LONGEST_CHAIN = 3 };
    static sem_t destroyed;
    sem_init(&destroyed, 0, 0);
    cl_context apart = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        cl_mem last = clCreateBuffer(apart, 0, 1, NULL, NULL);
        MUST(clSetMemObjectDestructorCallback(last, post, &destroyed));
        MUST(clReleaseMemObject(last));
        sem_wait(&destroyed);
    }
    MUST(clReleaseContext(apart));
}

static cl_uint context_references(void)
{
    wait_for_destructors();
    cl_uint count = 0;
    MUST(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void describe(cl_mem memory, cl_mem parent)
{
    size_t property_bytes = 0;
    SHOW(ask(memory, CL_MEM_SIZE));
    SHOW(ask(memory, CL_MEM_FLAGS));
    SHOW(ask(memory, CL_MEM_OFFSET));
    SHOW(ask(memory, CL_MEM_HOST_PTR));
    SHOW(ask(memory, CL_MEM_REFERENCE_COUNT));
    SHOW(ask(memory, CL_MEM_ASSOCIATED_MEMOBJECT) == (uintptr_t)parent);
    SHOW(clGetMemObjectInfo(memory, CL_MEM_PROPERTIES, 0, NULL, &property_bytes));
    SHOW(property_bytes);
}

static cl_int try_part(cl_mem whole, cl_mem_flags flags, size_t origin, size_t size)
{
    cl_int status;
    cl_mem part = clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, size}, &status);
    if (part) {
        describe(part, whole);
        SHOW(ask(whole, CL_MEM_REFERENCE_COUNT));
        SHOW(clCreateSubBuffer(part, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4},
                               NULL) != NULL);
        MUST(clReleaseMemObject(part));
    }
    return status;
}

static cl_int try_buffer(cl_mem_flags flags, size_t size, void *contents)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, size, contents, &status);
    if (buffer) {
        describe(buffer, NULL);
        MUST(clReleaseMemObject(buffer));
    }
    return status;
}

static void queries(void)
{
    static const cl_mem_flags access[] = {0,
                                          CL_MEM_READ_WRITE,
                                          CL_MEM_READ_ONLY,
                                          CL_MEM_WRITE_ONLY,
                                          CL_MEM_HOST_READ_ONLY,
                                          CL_MEM_HOST_WRITE_ONLY,
                                          CL_MEM_HOST_NO_ACCESS};
    enum { KINDS = sizeof access / sizeof *access };
    for (size_t i = 0; i < KINDS; i++) {
        cl_mem buffer =
            new_buffer(access[i] | (i % 3 ? 0 : CL_MEM_ALLOC_HOST_PTR), BYTES, i % 2 ? host : NULL);
        describe(buffer, NULL);
        SHOW(context_references());
        for (size_t j = 0; j < KINDS; j++)
            SHOW(try_part(buffer, access[j], 0, 8));
        MUST(clReleaseMemObject(buffer));
    }
    describe(
        keep(clCreateBufferWithProperties(context, (cl_mem_properties[]){0}, 0, 5, NULL, NULL)),
        NULL);
}

static void refusals(void)
{
    enum { SIZE = 8192 };
    cl_ulong largest = 0;
    MUST(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    SHOW(try_buffer(0, 0, NULL));
    SHOW(try_buffer(0, SIZE_MAX - 100, NULL));
    SHOW(try_buffer(0, 4, host));
    SHOW(try_buffer(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL));
    cl_mem huge = keep(new_buffer(0, largest, NULL));
    SHOW(ask(huge, CL_MEM_SIZE) == largest);

    cl_mem buffer = keep(new_buffer(0, SIZE, NULL));
    SHOW(try_part(buffer, 0, 4096, 4096));
    SHOW(try_part(buffer, 0, 4096, 4097));
    SHOW(try_part(buffer, 0, SIZE, 4));
    SHOW(try_part(buffer, 0, 1, 4));
    SHOW(try_part(buffer, 0, 0, 0));
    SHOW(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE - 2, 4, host, 0, NULL, NULL));
    SHOW(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, SIZE, 4, host, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(queue, buffer, host, 4, 4, SIZE, 0, NULL, NULL));
    SHOW(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, NULL, NULL));
    SHOW(clEnqueueCopyBuffer(queue, buffer, buffer, 0, SIZE - 4, 8, 0, NULL, NULL));
    SHOW(clEnqueueCopyBuffer(queue, part_of(buffer, 0, SIZE), part_of(buffer, 4096, 8), 4096, 0, 8,
                             0, NULL, NULL));
    SHOW(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 4, SIZE, 0, NULL, NULL, NULL));
    cl_mem hidden = keep(new_buffer(CL_MEM_HOST_NO_ACCESS, BYTES, host));
    SHOW(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, host, 0, NULL, NULL));
    SHOW(clEnqueueWriteBuffer(queue, part_of(hidden, 0, 4), CL_TRUE, 0, 4, host, 0, NULL, NULL));
}

static cl_mem counting(void)
{
    for (int i = 0; i < ITEMS; i++)
        host[i] = 100 + i;
    return keep(new_buffer(0, BYTES, host));
}

static void print(cl_mem buffer)
{
    download(queue, buffer, 0, BYTES);
    for (int i = 0; i < ITEMS; i++)
        printf("%d%c", host[i], i + 1 < ITEMS ? ' ' : '\n');
}

static void CL_CALLBACK negate(void *arguments)
{
    int *numbers = *(int **)arguments;
    numbers[1] = -numbers[1];
}

static void contents(void)
{
    cl_mem buffer = counting(), second = counting();
    const size_t origin[3] = {8, 1, 0}, zero[3] = {0}, region[3] = {8, 2, 1};
    MUST(clEnqueueFillBuffer(queue, buffer, &(int){7}, 4, 8, 8, 0, NULL, NULL));
    MUST(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 64, 16, 0, NULL, NULL));
    MUST(clEnqueueCopyBuffer(queue, buffer, second, 4, 128, 16, 0, NULL, NULL));
    MUST(clEnqueueCopyBufferRect(queue, buffer, second, origin, zero, region, 32, 0, 16, 0, 0, NULL,
                                 NULL));
    MUST(clEnqueueCopyBufferRect(queue, second, second, zero, (size_t[]){0, 6, 0}, region, 32, 0,
                                 32, 0, 0, NULL, NULL));
    MUST(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, zero, region, 96, 0, 0, 0, host,
                                  0, NULL, NULL));
    int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES,
                                     0, NULL, NULL, NULL);
    SHOW((uintptr_t)mapped % 128);
    SHOW(ask(buffer, CL_MEM_MAP_COUNT));
    mapped[ITEMS - 1] = mapped[0];
    MUST(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    struct {
        cl_mem memory;
    } block = {buffer};
    SHOW(clEnqueueNativeKernel(queue, negate, &block, sizeof block, 1, &buffer,
                               (const void *[]){&block.memory}, 0, NULL, NULL));
    print(buffer);
    print(second);
}

static void images(void)
{
    cl_mem buffer = counting(), out = zeros(), parent = NULL;
    cl_int status;
    cl_mem image = keep(clCreateImage(
        context, CL_MEM_READ_ONLY, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32},
        &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = ITEMS / 4, .buffer = buffer},
        NULL, &status));
    MUST(status);
    describe(image, buffer);
    SHOW(context_references());
    MUST(clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof parent, &parent, NULL));
    SHOW(parent == buffer);
    MUST(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 4, 4, &(int){-5}, 0, NULL, NULL));
    launch(queue,
           kernel_on("kernel void k(global int4 *out, read_only image1d_buffer_t in) {\n"
                     "    out[I] = read_imagei(in, I);\n"
                     "}",
                     out, image),
           0, ITEMS / 4);
    print(out);

    cl_mem plane = picture(CL_MEM_READ_WRITE);
    const size_t zero[3] = {0}, region[3] = {8, 2, 1};
    MUST(clEnqueueCopyBufferToImage(queue, buffer, plane, 16, zero, region, 0, NULL, NULL));
    MUST(clEnqueueCopyImageToBuffer(queue, plane, out, zero, region, 128, 0, NULL, NULL));
    print(out);
}

static atomic_int destroyed;

static void CL_CALLBACK note_destroyed(cl_mem memory, void *expected)
{
    destroyed = memory == expected ? 1 : -1;
}

// A buffer outlives its last release for as long as a sub-buffer or a command needs it.
static void lifetimes(void)
{
    cl_mem buffer = new_buffer(0, BYTES, host);
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, BYTES}, NULL);
    MUST(clSetMemObjectDestructorCallback(buffer, note_destroyed, buffer));
    scatter(queue, buffer, table_with(7), 0, NULL, NULL);
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(buffer));
    SHOW(destroyed);
    SHOW(ask(part, CL_MEM_ASSOCIATED_MEMOBJECT) == (uintptr_t)buffer);
    print(part);
    MUST(clReleaseMemObject(part));
    for (int tries = 0; !destroyed && tries < 5000; tries++)
        usleep(1000);
    SHOW(destroyed);
}

static void shared_memory(void)
{
    int *out = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
    require(out != NULL, "shared virtual memory");
    cl_kernel kernel = kernel_on(scatter_source, NULL, table_with(faulty ? 65 : 7));
    MUST(clSetKernelArgSVMPointer(kernel, 0, out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL));
    MUST(clEnqueueSVMFree(queue, 1, (void *[]){out}, NULL, NULL, 0, NULL, NULL));
}

static void unnoticed(void)
{
    queries();
    lifetimes();
    contents();
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {SCENE(past_end),      SCENE(before_start), SCENE(through_part),
                                   SCENE(provable),      SCENE(two_queues),   SCENE(out_of_order),
                                   SCENE(gated),         SCENE(unordered),    SCENE(unguardable),
                                   SCENE(unnoticed),     SCENE(refusals),     SCENE(images),
                                   SCENE(shared_memory), SCENE(many_buffers), {NULL, NULL}};
    return play(scenes, argc, argv);
}
