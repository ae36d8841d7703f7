// `twin_outputs SCENE 0` and `twin_outputs SCENE 1` differ only past a launch's first bytes.
#include "../case.h"

enum { COUNT = 65536, AT = 40000 };

static const char *source =
    "#define I ((int)get_global_id(0))\n"
    "#define SLIP (TWIN && I == AT)\n"
    "typedef struct { char tag; float weight; } Item;\n"
    "typedef union { char tag; int count; } Either;\n"
    "kernel void fill(global int *out) { out[I] = SLIP; }\n"
    "kernel void scatter(global int *out) { if (I % 5 == 0) out[I] = 1 + SLIP; }\n"
    "kernel void sparse(global int *out) { if (I % 5 == 0) out[I] = 1; }\n"
    "kernel void noise(global float *out) { out[I] = I * (TWIN && I > 8 ? 1.000001f : 1); }\n"
    "kernel void swap(global float *out) { out[I] = TWIN && I / 2 == AT / 2 ? I ^ 1 : I; }\n"
    "kernel void items(global Item *out) { out[I].tag = 1, out[I].weight = 1 + SLIP / 1024.f; }\n"
    "kernel void nans(global Item *out) {\n"
    "  out[I].tag = 1, out[I].weight = as_float(0x7fc00000 + TWIN);\n"
    "}\n"
    "kernel void either(global Either *out) { out[I].count = TWIN << 8; }\n"
    "kernel void again(global int *out) { if (I % 5 == 0) out[I] = 1 + TWIN; }\n"
    "kernel void longer(global int *out) { if (I < AT + TWIN) out[I] = I; }\n"
    "kernel void below(global int *out) { out[I - COUNT / 2] = TWIN && I == 9; }\n"
    "kernel void sum(global int *data) { data[I] += 1; }\n";

static int twin;
static char host[8 * COUNT];

// The argument is `shared` unless that is NULL.
static void launch_on(const char *name, cl_mem out, void *shared, size_t count)
{
    char options[64];
    snprintf(options, sizeof options, "-DTWIN=%d -DAT=%d -DCOUNT=%d", twin, AT, COUNT);
    cl_kernel kernel = new_kernel(source, name, options);
    MUST(shared ? clSetKernelArgSVMPointer(kernel, 0, shared)
                : clSetKernelArg(kernel, 0, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    MUST(clFinish(queue));
}

static void launch(const char *name, cl_mem out, size_t count)
{
    launch_on(name, out, NULL, count);
}

static void download(cl_mem from, size_t index, cl_bool blocks)
{
    MUST(clEnqueueReadBuffer(queue, from, blocks, (index - 1) * sizeof(int), 64, host, 0, NULL,
                             NULL));
}

static int has(const char *words, const char *word)
{
    return strstr(words, word) != NULL;
}

// The third argument has words for what else to do.
int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const char *kernel = argv[1], *words = argv[3];
    twin = atoi(argv[2]);
    set_up();
    if (has(words, "large")) {
        launch(kernel, new_buffer(0, 64 << 20, NULL), (64 << 20) / sizeof(int));
        return tear_down();
    }
    if (has(words, "middle")) {
        int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, COUNT * sizeof(int), 0);
        launch_on(kernel, NULL, shared + COUNT / 2, has(words, "half") ? COUNT / 2 : COUNT);
        return tear_down();
    }
    memset(host, has(words, "garbage") ? 7 + twin : 0, sizeof host);
    size_t size = has("items nans", kernel) ? sizeof host : sizeof host / 2;
    if (has(words, "tight"))
        size = (size_t)(AT + twin) * sizeof(int);
    if (has(words, "roomy"))
        size += twin ? 64 : 0;
    cl_mem out = new_buffer(0, size, host);
    if (has(words, "upload"))
        MUST(clEnqueueWriteBuffer(queue, out, CL_TRUE, AT * sizeof twin, sizeof twin, &twin, 0,
                                  NULL, NULL));
    if (has(words, "extra") && twin)
        download(out, 7, CL_TRUE);
    if (!has(words, "idle"))
        launch(kernel, out, COUNT);
    if (has(words, "twice"))
        launch(kernel, out, COUNT);
    if (has(words, "extra") && twin)
        download(out, 7, CL_TRUE);
    if (has(words, "read"))
        download(out, AT, !has(words, "later"));
    if (has(words, "map"))
        clEnqueueMapBuffer(queue, out, CL_TRUE, CL_MAP_READ, AT * sizeof(int), 64, 0, NULL, NULL,
                           NULL);
    if (has(words, "copy")) {
        cl_mem staging = new_buffer(0, 1024, NULL);
        MUST(clEnqueueCopyBuffer(queue, out, staging, (AT - 9) * sizeof(int), 4, 512, 0, NULL,
                                 NULL));
        download(staging, 10, CL_TRUE);
    }
    return tear_down();
}
