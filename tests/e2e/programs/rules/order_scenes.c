// Scenes on the order of commands, on mappings, and on host memory.
#include "../scenes.h"
#include <stdatomic.h>

static const char *store = "kernel void k(global int *v) { v[I] = 1; }";

static void halves_overlap(void)
{
    cl_kernel kernel = kernel_on(store, zeros(), NULL);
    launch(queue, kernel, 0, faulty ? 33 : 32);
    launch(other, kernel, 32, 32);
}

static void interleaved(void)
{
    cl_mem v = zeros();
    launch(queue, kernel_on("kernel void k(global int *v) { v[2 * I] = 1; }", v, NULL), 0, 32);
    launch(other,
           kernel_on(faulty ? "kernel void k(global int *v) { v[3 * I + 1] = 1; }"
                            : "kernel void k(global int *v) { v[2 * I + 1] = 1; }",
                     v, NULL),
           0, 20);
}

static void scatter_and_read(void)
{
    cl_mem v = zeros();
    launch(queue,
           kernel_on("kernel void k(global int *v, global int *at) { v[at[I]] = 1; }", v, zeros()),
           0, 4);
    download(other, v, faulty ? 0 : 4, faulty ? BYTES : 4);
}

static void sub_buffer_and_parent(void)
{
    cl_mem whole = zeros();
    launch(queue, kernel_on(store, part_of(whole, 128, 128), NULL), 0, 32);
    download(other, faulty ? whole : part_of(whole, 0, 128), 0, faulty ? 132 : 128);
}

static void beside_a_sub_buffer(void)
{
    cl_mem whole = zeros(), second = part_of(whole, 128, 128);
    launch(queue, kernel_on(store, faulty ? whole : part_of(whole, 0, 128), NULL), 0, 32);
    launch(other, kernel_on(store, second, NULL), 0, 32);
}

static void beside_a_mapping(void)
{
    cl_mem v = zeros();
    void *view = clEnqueueMapBuffer(queue, v, CL_TRUE, faulty ? CL_MAP_WRITE : CL_MAP_READ, 128,
                                    128, 0, NULL, NULL, NULL);
    launch(queue, kernel_on(store, v, NULL), 0, 32);
    MUST(clEnqueueUnmapMemObject(queue, v, view, 0, NULL, NULL));
}

// The flush may come after the other command, as long as it comes before the host waits.
static void never_flushed(void)
{
    cl_mem v = blank();
    cl_event filled;
    MUST(clEnqueueFillBuffer(other, v, host, 4, 0, BYTES, 0, NULL, &filled));
    MUST(clEnqueueReadBuffer(queue, v, CL_FALSE, 0, BYTES, host, 1, &filled, NULL));
    if (!faulty)
        MUST(clFlush(other));
    MUST(clFinish(queue));
    MUST(clReleaseEvent(filled));
}

static void columns(void)
{
    cl_mem v = zeros();
    launch(queue, kernel_on("kernel void k(global int *v) { v[8 * I + 2] = 1; }", v, NULL), 0, 8);
    MUST(clEnqueueReadBufferRect(other, v, CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){0, 0, 0},
                                 (size_t[]){faulty ? 12 : 8, 8, 1}, 32, 0, 0, 0, host, 0, NULL,
                                 NULL));
}

static void image_upload(void)
{
    cl_mem image = picture(0);
    MUST(clEnqueueWriteImage(other, image, !faulty, (size_t[]){0, 0, 0}, (size_t[]){8, 8, 1}, 0, 0,
                             host, 0, NULL, NULL));
    launch(queue,
           kernel_on("kernel void k(read_only image2d_t m, global float *v) { v[I] = "
                     "read_imagef(m, (int2)(I, 0)).x; }",
                     image, blank()),
           0, 8);
}

static atomic_bool is_called;

static void CL_CALLBACK note_call(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    is_called = true;
}

static void callback_orders(void)
{
    cl_mem v = zeros();
    cl_event filled;
    MUST(clEnqueueFillBuffer(queue, v, host, 4, 0, BYTES, 0, NULL, &filled));
    MUST(clSetEventCallback(filled, faulty ? CL_SUBMITTED : CL_COMPLETE, note_call, NULL));
    MUST(clReleaseEvent(filled));
    MUST(clFlush(queue));
    while (!is_called) {
    }
    download(other, v, 0, BYTES);
}

static void gate_opened_early(void)
{
    cl_mem v = zeros();
    cl_event gate = clCreateUserEvent(context, NULL);
    MUST(clEnqueueReadBuffer(queue, v, CL_FALSE, 0, BYTES, host, 1, &gate, NULL));
    MUST(clEnqueueFillBuffer(other, v, "abcd", 4, 0, BYTES, 0, NULL, NULL));
    if (!faulty)
        MUST(clFinish(other));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clReleaseEvent(gate));
}

static void mapped_through_parent(void)
{
    cl_mem whole = zeros(), upper = part_of(whole, 128, 128);
    cl_mem mapped = faulty ? whole : part_of(whole, 0, 128);
    void *view = clEnqueueMapBuffer(queue, mapped, CL_TRUE, CL_MAP_WRITE, 0, faulty ? 132 : 128, 0,
                                    NULL, NULL, NULL);
    MUST(clEnqueueCopyBuffer(queue, upper, blank(), 0, 0, 128, 0, NULL, NULL));
    MUST(clEnqueueUnmapMemObject(queue, mapped, view, 0, NULL, NULL));
}

static void mapped_with_no_flag(void)
{
    cl_mem v = blank();
    void *view = clEnqueueMapBuffer(queue, v, CL_TRUE, faulty ? CL_MAP_WRITE : 0, 0, BYTES, 0, NULL,
                                    NULL, NULL);
    download(queue, v, 0, BYTES);
    MUST(clEnqueueUnmapMemObject(queue, v, view, 0, NULL, NULL));
}

static void unmap_not_awaited(void)
{
    cl_mem v = zeros();
    void *view = clEnqueueMapBuffer(other, v, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
    MUST(clEnqueueUnmapMemObject(other, v, view, 0, NULL, NULL));
    if (!faulty)
        MUST(clFinish(other));
    launch(queue, kernel_on(store, v, NULL), 0, ITEMS);
}

static void read_then_send(void)
{
    cl_mem from = keep(new_buffer(0, BYTES, (int[ITEMS]){7})), to = blank();
    MUST(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    MUST(clEnqueueWriteBuffer(faulty ? other : queue, to, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
}

static void source_changed(void)
{
    MUST(clEnqueueWriteBuffer(queue, blank(), CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    if (!faulty)
        MUST(clFinish(queue));
    host[2] = 5;
}

// Two changes that a weak hash would let cancel.
static void source_negated(void)
{
    static double values[] = {1, 2, 3, 4};
    MUST(clEnqueueWriteBuffer(queue, blank(), CL_FALSE, 0, sizeof values, values, 0, NULL, NULL));
    if (!faulty)
        MUST(clFinish(queue));
    values[0] = -values[0];
    values[1] = -values[1];
}

static void source_changed_then_overwritten(void)
{
    cl_mem v = blank();
    MUST(clEnqueueWriteBuffer(queue, v, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    if (faulty)
        host[2] = 5;
    launch(queue, kernel_on(store, v, NULL), 0, ITEMS);
    MUST(clEnqueueReadBuffer(queue, v, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    download(queue, v, 0, BYTES);
}

static void CL_CALLBACK change_host(void *arguments)
{
    (void)arguments;
    host[2] = 5;
}

static void source_changed_by_native_kernel(void)
{
    MUST(clEnqueueWriteBuffer(queue, blank(), CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    if (faulty)
        change_host(NULL);
    else
        MUST(clEnqueueNativeKernel(queue, change_host, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
}

static void shared_source_changed_by_command(void)
{
    int *shared = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    memset(shared, 0, BYTES);
    MUST(clEnqueueWriteBuffer(queue, blank(), CL_FALSE, 0, BYTES, faulty ? host : shared, 0, NULL,
                              NULL));
    MUST(clEnqueueSVMMemFill(queue, shared, "abcd", 4, BYTES, 0, NULL, NULL));
    change_host(NULL);
    MUST(clFinish(queue));
    clSVMFree(context, shared);
}

static void mapped_source_changed_after_its_unmap(void)
{
    cl_mem v = zeros();
    int *view = clEnqueueMapBuffer(queue, v, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
    MUST(clEnqueueWriteBuffer(queue, blank(), CL_FALSE, 0, BYTES, view, 0, NULL, NULL));
    if (faulty) {
        view[2] = 5;
        MUST(clFinish(queue));
    }
    MUST(clEnqueueUnmapMemObject(queue, v, view, 0, NULL, NULL));
    launch(queue, kernel_on(store, v, NULL), 0, ITEMS);
}

static void source_behind_a_released_buffer(void)
{
    cl_mem v =
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, faulty ? host + ITEMS : host, NULL);
    MUST(clEnqueueWriteBuffer(queue, blank(), CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    launch(queue, kernel_on(store, v, NULL), 0, ITEMS);
    MUST(clReleaseMemObject(v));
    if (faulty)
        host[2] = 5;
}

static void send_then_read(void)
{
    cl_mem from = keep(new_buffer(0, BYTES, (int[ITEMS]){7})), to = blank();
    cl_event sent;
    MUST(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, BYTES, host, 0, NULL, &sent));
    MUST(clEnqueueReadBuffer(other, from, CL_FALSE, 0, BYTES, host, !faulty, faulty ? NULL : &sent,
                             NULL));
    MUST(clReleaseEvent(sent));
}

static void freed_while_in_use(void)
{
    void *shared = clSVMAlloc(context, 0, BYTES, 0);
    MUST(clEnqueueSVMMemFill(queue, shared, "abcd", 4, BYTES, 0, NULL, NULL));
    if (!faulty)
        MUST(clFinish(queue));
    clSVMFree(context, shared);
}

static void mapped_shared_memory_as_host_memory(void)
{
    int *shared = clSVMAlloc(context, 0, BYTES, 0);
    MUST(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, shared, BYTES, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, zeros(), CL_TRUE, 0, BYTES, shared, 0, NULL, NULL));
    MUST(clEnqueueWriteBuffer(queue, blank(), CL_TRUE, 0, BYTES, shared, 0, NULL, NULL));
    if (faulty)
        MUST(clEnqueueSVMMemFill(queue, shared, "abcd", 4, BYTES, 0, NULL, NULL));
    MUST(clEnqueueSVMUnmap(queue, shared, 0, NULL, NULL));
    MUST(clFinish(queue));
    clSVMFree(context, shared);
}

// The slice pitch parts the rows of an array of 1D images, but not those of a single layer.
static void one_layer_with_a_slice_pitch(void)
{
    cl_image_desc layer = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 8, .image_array_size = 1};
    cl_mem image =
        keep(clCreateImage(context, CL_MEM_COPY_HOST_PTR, one_float_a_pixel(), &layer, host, NULL));
    cl_mem v = zeros();
    MUST(clEnqueueReadImage(queue, image, CL_FALSE, (size_t[]){0, 0, 0}, (size_t[]){8, 8, 1}, 0,
                            faulty ? 0 : BYTES, host, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(other, v, CL_FALSE, 0, BYTES, faulty ? host : host + ITEMS, 0, NULL,
                             NULL));
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {SCENE(halves_overlap),
                                   SCENE(interleaved),
                                   SCENE(scatter_and_read),
                                   SCENE(sub_buffer_and_parent),
                                   SCENE(beside_a_sub_buffer),
                                   SCENE(beside_a_mapping),
                                   SCENE(never_flushed),
                                   SCENE(columns),
                                   SCENE(image_upload),
                                   SCENE(callback_orders),
                                   SCENE(gate_opened_early),
                                   SCENE(mapped_through_parent),
                                   SCENE(mapped_with_no_flag),
                                   SCENE(unmap_not_awaited),
                                   SCENE(read_then_send),
                                   SCENE(source_changed),
                                   SCENE(source_negated),
                                   SCENE(source_changed_then_overwritten),
                                   SCENE(source_changed_by_native_kernel),
                                   SCENE(shared_source_changed_by_command),
                                   SCENE(mapped_source_changed_after_its_unmap),
                                   SCENE(source_behind_a_released_buffer),
                                   SCENE(send_then_read),
                                   SCENE(freed_while_in_use),
                                   SCENE(mapped_shared_memory_as_host_memory),
                                   SCENE(one_layer_with_a_slice_pitch),
                                   {0}};
    return play(scenes, argc, argv);
}
