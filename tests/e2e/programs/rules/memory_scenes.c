// Scenes on bounds, unwritten bytes, values, arguments and lifetimes.
#include "../scenes.h"
#include <math.h>

static void before_the_start(void)
{
    launch(queue,
           kernel_on("kernel void k(global int *v, global int *w) { w[I] = v[I - 1]; }",
                     part_of(zeros(), 128, 128), blank()),
           !faulty, 8);
}

static void local_too_small(void)
{
    cl_kernel kernel =
        kernel_on("kernel void k(global int *v, local int *s) {\n"
                  "  s[get_local_id(0)] = v[I]; barrier(CLK_LOCAL_MEM_FENCE); v[I] = s[0]; }",
                  zeros(), NULL);
    MUST(clSetKernelArg(kernel, 1, faulty ? 8 : 8 * sizeof(int), NULL));
    MUST(
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){16}, &(size_t){8}, 0, NULL, NULL));
}

static void vector_load(void)
{
    launch(queue,
           kernel_on("kernel void k(global int *v, global int4 *w) { w[I] = vload4(I, v); }",
                     part_of(zeros(), 0, faulty ? 56 : 64), blank()),
           0, 4);
}

static void offset_overflows(void)
{
    download(queue, zeros(), faulty ? SIZE_MAX - 3 : 0, 8);
}

static void rectangle_leaves(void)
{
    clEnqueueWriteBufferRect(queue, zeros(), CL_TRUE, (size_t[]){0, faulty, 0}, (size_t[]){0, 0, 0},
                             (size_t[]){32, 8, 1}, 32, 0, 0, 0, host, 0, NULL, NULL);
}

static void image_region_leaves(void)
{
    clEnqueueReadImage(queue, picture(CL_MEM_COPY_HOST_PTR), CL_TRUE, (size_t[]){faulty, 0, 0},
                       (size_t[]){8, 2, 1}, 0, 0, host, 0, NULL, NULL);
}

static void sub_buffer_leaves(void)
{
    if (!part_of(zeros(), 128, faulty ? 129 : 128))
        memory_count--;
}

static void map_of_read_only(void)
{
    cl_mem v = keep(new_buffer(CL_MEM_HOST_READ_ONLY, BYTES, host));
    void *view = clEnqueueMapBuffer(queue, v, CL_TRUE, faulty ? CL_MAP_WRITE : CL_MAP_READ, 0, 4, 0,
                                    NULL, NULL, NULL);
    if (view)
        MUST(clEnqueueUnmapMemObject(queue, v, view, 0, NULL, NULL));
}

static void contents_discarded(void)
{
    cl_mem v = zeros();
    MUST(clEnqueueMigrateMemObjects(
        queue, 1, &v, faulty ? CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED : 0, 0, NULL, NULL));
    download(queue, v, 0, BYTES);
}

static void tail_unwritten(void)
{
    cl_mem v = blank();
    launch(queue, kernel_on("kernel void k(global int3 *v) { v[I] = I; }", v, NULL), 0,
           faulty ? 15 : 16);
    download(queue, v, 0, BYTES);
}

static void histogram(void)
{
    launch(
        queue,
        kernel_on("kernel void k(global int *bins, global int *at) { atomic_inc(bins + at[I]); }",
                  faulty ? blank() : zeros(), zeros()),
        0, 4);
}

static void written_through_alias(void)
{
    cl_mem v = blank();
    launch(queue,
           kernel_on("kernel void k(global int *a, global int *b) { a[I] = 1; a[I + 8] = b[I]; }",
                     v, faulty ? blank() : v),
           0, 4);
}

static void copy_of_nothing(void)
{
    cl_mem to = blank();
    MUST(clEnqueueCopyBuffer(queue, faulty ? blank() : zeros(), to, 0, 0, BYTES, 0, NULL, NULL));
    download(queue, to, 0, BYTES);
}

static void shared_memory_behind_a_buffer(void)
{
    int *shared = clSVMAlloc(context, 0, BYTES, 0);
    cl_mem view = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, faulty ? 128 : BYTES, shared, NULL);
    MUST(clEnqueueFillBuffer(queue, view, "abcd", 4, 0, faulty ? 128 : BYTES, 0, NULL, NULL));
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, host, shared, BYTES, 0, NULL, NULL));
    MUST(clReleaseMemObject(view));
    clSVMFree(context, shared);
}

static void restrict_overlaps(void)
{
    cl_mem whole = zeros();
    launch(
        queue,
        kernel_on("kernel void k(global int *restrict to, global int *from) { to[I] = from[I]; }",
                  whole, part_of(whole, faulty ? 0 : 128, 128)),
        0, 32);
}

static void image_in_place(void)
{
    cl_mem image = picture(CL_MEM_COPY_HOST_PTR);
    launch(queue,
           kernel_on("kernel void k(read_only image2d_t a, write_only image2d_t b) {\n"
                     "  write_imagef(b, (int2)(I, 0), read_imagef(a, (int2)(I, 0))); }",
                     image, faulty ? image : picture(0)),
           0, 8);
}

static void image_read_and_written_twice(void)
{
    cl_mem image = picture(CL_MEM_COPY_HOST_PTR);
    cl_kernel kernel = made_kernels[kernel_count++] = new_kernel(
        "kernel void k(ACCESS image2d_t a, read_write image2d_t b) {\n"
        "  write_imagef(b, (int2)(0, 1), read_imagef(a, (int2)(0, 0))); }",
        "k", faulty ? "-cl-std=CL3.0 -DACCESS=read_only" : "-cl-std=CL3.0 -DACCESS=read_write");
    MUST(clSetKernelArg(kernel, 0, sizeof image, &image));
    MUST(clSetKernelArg(kernel, 1, sizeof image, &image));
    launch(queue, kernel, 0, 1);
}

static void written_from_the_end(void)
{
    int *shared = clSVMAlloc(context, 0, BYTES, 0);
    cl_kernel kernel = kernel_on("kernel void k(global int *end) { end[-1 - I] = 1; }", NULL, NULL);
    MUST(clSetKernelArgSVMPointer(kernel, 0, shared + (faulty ? 32 : ITEMS)));
    launch(queue, kernel, 0, faulty ? 32 : ITEMS);
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, host, shared, BYTES, 0, NULL, NULL));
    clSVMFree(context, shared);
}

static void root_of_negative(void)
{
    double values[4] = {4, 1, faulty ? -1 : NAN, 9};
    launch(queue,
           kernel_on("kernel void k(global double *v) { v[I] = sqrt(v[I]); }",
                     keep(new_buffer(0, sizeof values, values)), NULL),
           0, 4);
}

static void floats_behind_bytes(void)
{
    float values[4] = {4, 1, faulty ? -1 : NAN, 9};
    launch(queue,
           kernel_on("kernel void k(global char *raw, global float *v) {"
                     "    float x = ((global float *)raw)[I]; v[I] = x < 0 ? sqrt(x) : x; }",
                     keep(new_buffer(0, sizeof values, values)), blank()),
           0, 4);
}

static void doubles_behind_bytes(void)
{
    double values[4] = {4, 1, faulty ? -1 : NAN, 9};
    launch(queue,
           kernel_on("kernel void k(global char *raw, global float *v) {"
                     "    v[I] = sqrt((float)((global double *)raw)[I]); }",
                     keep(new_buffer(0, sizeof values, values)), blank()),
           0, 4);
}

static void bfloat16_behind_integers(void)
{
    cl_ushort values[4] = {0x4080, 0x3f80, faulty ? 0xbf80 : 0x7fc0, 0x4110};
    launch(queue,
           kernel_on("kernel void k(global ushort *n, global float *v) {"
                     "    v[I] = sqrt(as_float((uint)n[I] << 16)); }",
                     keep(new_buffer(0, sizeof values, values)), blank()),
           0, 4);
}

static void floats_behind_integers(void)
{
    cl_int values[4] = {4, 1, faulty ? -1 : 0x7fc00000, 9};
    launch(queue,
           kernel_on("kernel void k(global int *n, global float *v) {"
                     "    v[I] = n[I] < 0 ? sqrt((float)n[I]) : as_float(n[I]); }",
                     keep(new_buffer(0, sizeof values, values)), blank()),
           0, 4);
}

static void buffer_size_as_argument_size(void)
{
    cl_mem handles[ITEMS] = {zeros()};
    clSetKernelArg(kernel_on("kernel void k(global int *v) {}", NULL, NULL), 0,
                   faulty ? BYTES : sizeof *handles, handles);
}

static void event_waited_after_release(void)
{
    cl_event marked;
    MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marked));
    if (faulty)
        MUST(clReleaseEvent(marked));
    clWaitForEvents(1, &marked);
    if (!faulty)
        MUST(clReleaseEvent(marked));
}

static void program_of_a_kernel(void)
{
    cl_kernel kernel = kernel_on("kernel void k(global int *v) {}", NULL, NULL);
    cl_program program;
    MUST(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    MUST(clRetainProgram(program));
    MUST(clReleaseProgram(program));
    cl_sampler sampler =
        clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    if (!faulty)
        MUST(clReleaseSampler(sampler));
}

static void CL_CALLBACK native_fill(void *arguments)
{
    memset(*(void **)arguments, 0, BYTES);
}

static void native_kernel_writes(void)
{
    cl_mem v = blank(), arguments = v;
    const void *place = &arguments;
    if (!faulty)
        MUST(clEnqueueNativeKernel(queue, native_fill, &arguments, sizeof arguments, 1, &v, &place,
                                   0, NULL, NULL));
    download(queue, v, 0, BYTES);
}

// 0 if the device lacks the extension.
static cl_version version_of(const char *extension)
{
    cl_name_version listed[256] = {0};
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof listed, listed, NULL);
    for (size_t i = 0; i < sizeof listed / sizeof *listed; i++)
        if (strcmp(listed[i].name, extension) == 0)
            return listed[i].version;
    return 0;
}

static void command_buffer_writes(void)
{
    cl_mem v = blank();
    // The extension is provisional, so its headers differ. Revision 0.9.5 added `properties`.
#define EXTENSION(name) clGetExtensionFunctionAddressForPlatform(platform, "cl" #name "KHR")
    cl_version revision = version_of("cl_khr_command_buffer");
    require(revision && revision < CL_MAKE_VERSION(0, 9, 5), "cl_khr_command_buffer up to 0.9.4");
    void *(*create)(cl_uint, const cl_command_queue *, void *, cl_int *) =
        EXTENSION(CreateCommandBuffer);
    cl_int (*fill)(void *, cl_command_queue, cl_mem, const void *, size_t, size_t, size_t, cl_uint,
                   void *, void *, void *) = EXTENSION(CommandFillBuffer);
    cl_int (*finalize)(void *) = EXTENSION(FinalizeCommandBuffer);
    cl_int (*enqueue)(cl_uint, void *, void *, cl_uint, void *, void *) =
        EXTENSION(EnqueueCommandBuffer);
    cl_int (*release)(void *) = EXTENSION(ReleaseCommandBuffer);
    void *commands = create(1, &queue, NULL, NULL);
    MUST(fill(commands, NULL, v, "abcd", 4, 0, BYTES, 0, NULL, NULL, NULL));
    MUST(finalize(commands));
    MUST(enqueue(0, NULL, commands, 0, NULL, NULL));
    download(queue, v, 0, BYTES);
    MUST(memcmp(host + ITEMS - 1, "abcd", 4));
    MUST(release(commands));
    download(queue, faulty ? blank() : v, 0, BYTES);
}

static void never_unmapped(void)
{
    cl_mem v = zeros();
    void *view = clEnqueueMapBuffer(queue, v, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, NULL);
    if (!faulty)
        MUST(clEnqueueUnmapMemObject(queue, v, view, 0, NULL, NULL));
}

// PoCL returns a context along with the error, often at the address of a released one.
static void probe_for_a_device(void)
{
    for (int turn = 0; turn < 8; turn++) {
        cl_context found = clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, NULL);
        if (!faulty || turn)
            MUST(clReleaseContext(found));
        found = clCreateContextFromType(NULL, CL_DEVICE_TYPE_CUSTOM, NULL, NULL, NULL);
        if (found) // PoCL does not survive many last releases of these
            MUST(clRetainContext(found));
    }
}

static void set_twice(void)
{
    cl_kernel kernel = kernel_on("kernel void k(global int *v) { v[I] = 1; }", zeros(), NULL);
    cl_mem second = zeros();
    if (!faulty)
        launch(queue, kernel, 0, 1);
    MUST(clSetKernelArg(kernel, 0, sizeof second, &second));
}

static void uploaded_twice(void)
{
    cl_mem v = blank();
    MUST(clEnqueueWriteBuffer(queue, v, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    if (!faulty)
        download(queue, v, 0, BYTES);
    MUST(clEnqueueWriteBuffer(queue, v, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
}

static void never_used(void)
{
    cl_mem whole = zeros(), part = part_of(whole, 128, 4);
    if (!faulty)
        download(queue, part, 0, 4);
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {SCENE(before_the_start),
                                   SCENE(local_too_small),
                                   SCENE(vector_load),
                                   SCENE(offset_overflows),
                                   SCENE(rectangle_leaves),
                                   SCENE(image_region_leaves),
                                   SCENE(sub_buffer_leaves),
                                   SCENE(map_of_read_only),
                                   SCENE(contents_discarded),
                                   SCENE(tail_unwritten),
                                   SCENE(histogram),
                                   SCENE(written_through_alias),
                                   SCENE(copy_of_nothing),
                                   SCENE(shared_memory_behind_a_buffer),
                                   SCENE(restrict_overlaps),
                                   SCENE(image_in_place),
                                   SCENE(image_read_and_written_twice),
                                   SCENE(written_from_the_end),
                                   SCENE(root_of_negative),
                                   SCENE(floats_behind_bytes),
                                   SCENE(doubles_behind_bytes),
                                   SCENE(bfloat16_behind_integers),
                                   SCENE(floats_behind_integers),
                                   SCENE(buffer_size_as_argument_size),
                                   SCENE(event_waited_after_release),
                                   SCENE(program_of_a_kernel),
                                   SCENE(native_kernel_writes),
                                   SCENE(command_buffer_writes),
                                   SCENE(never_unmapped),
                                   SCENE(probe_for_a_device),
                                   SCENE(set_twice),
                                   SCENE(uploaded_twice),
                                   SCENE(never_used),
                                   {0}};
    return play(scenes, argc, argv);
}
