// Scenes on unified shared memory.
#include "extensions.h"

enum {
    INDIRECT_HOST_ACCESS = 0x4200,
    INDIRECT_DEVICE_ACCESS,
    INDIRECT_SHARED_ACCESS,
    BASE = 0x419B,
    SIZE = 0x419C
};

static const char *store = "kernel void k(global int *v) { v[I] = I; }";
static const char *add = "kernel void k(global int *v) { v[I] += 1; }";
static const char *copy_of_members =
    "typedef struct { int n; global int *from, *to; } Job;\n"
    "kernel void k(Job job) { if (I < job.n) job.to[I] = job.from[I] + 1; }";

typedef struct {
    int n;
    int *from, *to;
} Job;

static int *on_device(void)
{
    return MAKE(clDeviceMemAllocINTEL, context, device, NULL, BYTES, 0, NULL);
}

static void fill(cl_command_queue on, int *pointer, size_t size)
{
    MUST(CALL(clEnqueueMemFillINTEL, on, pointer, &(int){7}, sizeof(int), size));
}

static int *filled(void)
{
    int *pointer = on_device();
    fill(queue, pointer, BYTES);
    MUST(clFinish(queue));
    return pointer;
}

static void release(void *pointer)
{
    MUST(clFinish(queue));
    MUST(clFinish(other));
    MUST(CALL(clMemFreeINTEL, context, pointer));
}

static cl_kernel kernel_at(const char *source, void *first, void *second)
{
    cl_kernel kernel = kernel_on(source, NULL, NULL);
    MUST(CALL(clSetKernelArgMemPointerINTEL, kernel, 0, first));
    if (second)
        MUST(CALL(clSetKernelArgMemPointerINTEL, kernel, 1, second));
    return kernel;
}

static void run_job(Job job, size_t items)
{
    // Pointers in a struct are new in OpenCL C 2.0.
    cl_kernel kernel = made_kernels[kernel_count++] =
        new_kernel(copy_of_members, "k", "-cl-std=CL3.0 -DI=((int)get_global_id(0))");
    MUST(clSetKernelArg(kernel, 0, sizeof job, &job));
    for (cl_uint kind = INDIRECT_HOST_ACCESS; kind <= INDIRECT_SHARED_ACCESS; kind++)
        MUST(clSetKernelExecInfo(kernel, kind, sizeof(cl_bool), &(cl_bool){CL_TRUE}));
    launch(queue, kernel, 0, items);
}

static void run_once(const char *source, size_t items)
{
    int *v = filled();
    launch(queue, kernel_at(source, v, NULL), 0, items);
    release(v);
}

static void read_past_the_end(void)
{
    int *v = filled(), *out = on_device();
    launch(
        queue,
        kernel_at("kernel void k(global int *v, global int *out) { out[I] = v[I]; }", v + 32, out),
        0, faulty ? 33 : 32);
    release(v);
    release(out);
}

static void member_past_the_end(void)
{
    int *from = filled(), *to = on_device();
    run_job((Job){faulty ? 61 : 60, from + 4, to}, ITEMS);
    release(from);
    release(to);
}

static void copy_past_the_end(void)
{
    int *v = filled();
    CALL(clEnqueueMemcpyINTEL, queue, CL_TRUE, host, v + 1, faulty ? BYTES : BYTES - 4);
    release(v);
}

static void launched_after_free(void)
{
    int *v = filled(), *out = on_device();
    cl_kernel kernel =
        kernel_at("kernel void k(global int *v, global int *out) { out[I] = v[I]; }", v, out);
    if (faulty)
        release(v);
    launch(queue, kernel, 0, ITEMS);
    if (!faulty)
        release(v);
    release(out);
}

static void freed_in_flight(void)
{
    int *v = filled();
    MUST(CALL(clEnqueueMemcpyINTEL, queue, CL_FALSE, host, v, BYTES));
    MUST(clFlush(queue));
    MUST(faulty ? CALL(clMemFreeINTEL, context, v) : CALL(clMemBlockingFreeINTEL, context, v));
}

static void freed_twice(void)
{
    int *v = filled();
    release(v);
    if (faulty)
        CALL(clMemFreeINTEL, context, v);
}

static void never_freed(void)
{
    int *v = filled();
    if (!faulty)
        release(v);
}

static void half_filled(void)
{
    int *v = on_device();
    fill(queue, v, faulty ? BYTES / 2 : BYTES);
    launch(queue, kernel_at(add, v, NULL), 0, ITEMS);
    release(v);
}

static void member_never_written(void)
{
    int *from = faulty ? on_device() : filled(), *to = on_device();
    run_job((Job){ITEMS, from, to}, ITEMS);
    release(from);
    release(to);
}

static void discarded(void)
{
    int *v = MAKE(clDeviceMemAllocINTEL, context, device, NULL, BYTES, 0, NULL);
    fill(queue, v, BYTES);
    require(CALL(clEnqueueMigrateMemINTEL, queue, v + 32, BYTES / 2,
                 CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == CL_SUCCESS,
            "migration of device memory");
    launch(queue, kernel_at(add, v, NULL), 0, faulty ? ITEMS : 32);
    release(v);
}

// The host writes such memory unseen, so only a device's allocation can be unwritten.
static void written_by_the_host(void)
{
    int *from =
        faulty ? on_device() : MAKE(clSharedMemAllocINTEL, context, device, NULL, BYTES, 0, NULL);
    int *to = MAKE(clHostMemAllocINTEL, context, NULL, BYTES, 0, NULL);
    if (!faulty)
        memset(from, 0, BYTES);
    run_job((Job){ITEMS, from, to}, ITEMS);
    MUST(clFinish(queue));
    MUST(!faulty && to[ITEMS - 1] != 1);
    release(from);
    release(to);
}

static void written_indirectly(void)
{
    int *v = on_device(), *table = on_device();
    MUST(CALL(clEnqueueMemcpyINTEL, queue, CL_TRUE, table, &v, sizeof v));
    cl_kernel kernel = kernel_at(
        "kernel void k(global ulong *table) { ((global int *)*table)[I] = 1; }", table, NULL);
    MUST(clSetKernelExecInfo(kernel, INDIRECT_DEVICE_ACCESS, sizeof(cl_bool), &(cl_bool){CL_TRUE}));
    if (!faulty)
        launch(queue, kernel, 0, ITEMS);
    MUST(CALL(clEnqueueMemcpyINTEL, queue, CL_TRUE, host, v, BYTES));
    release(v);
    release(table);
}

static void two_queues(void)
{
    int *v = on_device();
    fill(other, v, BYTES);
    if (!faulty)
        MUST(clFinish(other));
    launch(queue, kernel_at(add, v, NULL), 0, ITEMS);
    release(v);
}

static void two_downloads(void)
{
    int *a = filled(), *b = filled();
    MUST(CALL(clEnqueueMemcpyINTEL, queue, CL_FALSE, host, a, BYTES));
    MUST(CALL(clEnqueueMemcpyINTEL, other, CL_FALSE, host + (faulty ? 0 : ITEMS), b, BYTES));
    release(a);
    release(b);
}

static void restrict_overlaps(void)
{
    int *v = filled();
    launch(
        queue,
        kernel_at("kernel void k(global int *restrict to, global int *from) { to[I] = from[I]; }",
                  v, faulty ? v : v + 32),
        0, 32);
    release(v);
}

static void neighbours_race(void)
{
    run_once(faulty ? "kernel void k(global int *v) { v[I / 2] = I; }" : store, ITEMS);
}

static void odd_address(void)
{
    int *v = filled();
    launch(queue, kernel_at(add, (char *)v + (faulty ? 2 : 4), NULL), 0, 1);
    release(v);
}

static void root_of_negative(void)
{
    int *v = filled();
    launch(queue,
           kernel_at(faulty ? "kernel void k(global float *v) { v[I] = sqrt(v[I] + 1 - I); }"
                            : "kernel void k(global float *v) { v[I] = sqrt(v[I] + I); }",
                     v, NULL),
           0, 4);
    release(v);
}

static void sent_twice(void)
{
    int *v = on_device();
    for (int i = 0; i < (faulty ? 2 : 1); i++)
        MUST(CALL(clEnqueueMemcpyINTEL, queue, CL_TRUE, v, host, BYTES));
    launch(queue, kernel_at(add, v, NULL), 0, ITEMS);
    release(v);
}

static void never_used(void)
{
    release(faulty ? on_device() : filled());
}

// Only --guard sees this one. The allocation still looks as the program asked for it.
static void scattered_past_the_end(void)
{
    int *v = filled(), *at = on_device(), *base = NULL;
    size_t size = 0;
    MUST(CALL(clEnqueueMemcpyINTEL, queue, CL_TRUE, at, &(int){faulty ? ITEMS + 2 : 2},
              sizeof(int)));
    launch(queue, kernel_at("kernel void k(global int *v, global int *at) { v[*at] = 1; }", v, at),
           0, 1);
    MUST(CALL(clGetMemAllocInfoINTEL, context, v + 1, BASE, sizeof base, &base));
    MUST(CALL(clGetMemAllocInfoINTEL, context, v + 1, SIZE, sizeof size, &size));
    MUST(base != v || size != BYTES);
    release(v);
    release(at);
}

// The kernel runs until the host has freed what the struct names and the kernel does not touch.
static void unused_member_freed(void)
{
    volatile int *flag = MAKE(clHostMemAllocINTEL, context, NULL, BYTES, 0, NULL);
    Job job = { *flag = 0, (int *)flag, filled()};
    cl_kernel kernel = made_kernels[kernel_count++] =
        new_kernel("typedef struct { int n; volatile global int *flag, *unused; } Job;\n"
                   "kernel void k(Job job) { while (!*job.flag) {} }",
                   "k", "-cl-std=CL3.0");
    MUST(clSetKernelArg(kernel, 0, sizeof job, &job));
    MUST(clSetKernelExecInfo(kernel, INDIRECT_HOST_ACCESS, sizeof(cl_bool), &(cl_bool){CL_TRUE}));
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    MUST(clFlush(queue));
    MUST(CALL(clMemFreeINTEL, context, job.to));
    *flag = 1;
    release((int *)flag);
}

static void free_refused(void)
{
    int *v = filled();
    MUST(CALL(clMemFreeINTEL, NULL, v) == CL_SUCCESS);
    release(v);
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {SCENE(read_past_the_end),
                                   SCENE(member_past_the_end),
                                   SCENE(copy_past_the_end),
                                   SCENE(launched_after_free),
                                   SCENE(freed_in_flight),
                                   SCENE(freed_twice),
                                   SCENE(never_freed),
                                   SCENE(half_filled),
                                   SCENE(member_never_written),
                                   SCENE(discarded),
                                   SCENE(written_by_the_host),
                                   SCENE(written_indirectly),
                                   SCENE(two_queues),
                                   SCENE(two_downloads),
                                   SCENE(restrict_overlaps),
                                   SCENE(neighbours_race),
                                   SCENE(odd_address),
                                   SCENE(root_of_negative),
                                   SCENE(sent_twice),
                                   SCENE(never_used),
                                   SCENE(unused_member_freed),
                                   SCENE(free_refused),
                                   SCENE(scattered_past_the_end),
                                   {0}};
    return play(scenes, argc, argv);
}
