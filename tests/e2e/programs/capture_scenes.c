// Launches to capture. The first argument names a scene.
#include "case.h"

#define SET(kernel, index, value) MUST(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define SET_HANDLE(kernel, index, value) \
    MUST(clSetKernelArg(kernel, index, sizeof(void *), &(value)))

enum { COUNT = 256 };

static const char *const source =
    "kernel void bump(global int *data, int step) { data[get_global_id(0)] += step; }\n"
    "kernel void hold(volatile global int *flag) { while (!*flag) {} }\n"
    // It counts first, as a driver may run the callback that writes its inputs beside it.
    "kernel void crash(global int *data, ulong address) {\n"
    "    for (volatile int i = 0; i < 100000000; i++) {}\n"
    "    *(global int *)address = *data;\n"
    "}\n";

static const char *word; // the second argument

static cl_mem counting(cl_mem_flags flags, size_t count)
{
    int *numbers = malloc(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (int)i;
    cl_mem buffer = new_buffer(flags, count * sizeof *numbers, numbers);
    free(numbers);
    return buffer;
}

static void launch(cl_kernel kernel, size_t count)
{
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
}

static cl_kernel bind(cl_kernel kernel, cl_mem data)
{
    int step = 5;
    SET_HANDLE(kernel, 0, data);
    SET(kernel, 1, step);
    return kernel;
}

static cl_kernel bump(cl_mem data)
{
    return bind(new_kernel(source, "bump", ""), data);
}

static cl_kernel kernel_of(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    MUST(status);
    return kernel;
}

// Holds up the queue until the flag is set. A shim that waited for the queue would hang.
static volatile int *hold(void)
{
    _Alignas(4096) static int flag[1024];
    cl_kernel kernel = new_kernel(source, "hold", "");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof flag, flag, NULL);
    SET_HANDLE(kernel, 0, buffer);
    launch(kernel, 1);
    return flag;
}

static void mixed(void)
{
    cl_kernel kernel = new_kernel(
        "typedef struct { char tag; float3 at; struct { short low, high; } span[2]; } item;\n"
        "kernel void mixed(global int *whole, global const int *part, global int *hidden,\n"
        "                  local int *scratch, global int *none, item seed, global item *items,\n"
        "                  global int *shared, float3 shift) {\n"
        "    size_t i = get_global_id(0) + 8 * get_global_id(1), j = get_local_id(0);\n"
        "    scratch[j + 4 * get_local_id(1)] = SCALE;\n"
        "    whole[128 + i] += scratch[j + 4 * get_local_id(1)];\n"
        "    hidden[i] = part[i] + (none ? 1 : seed.span[1].high);\n"
        "    items[i].at = seed.at + shift;\n"
        "    shared[i] = i;\n"
        "}\n",
        "mixed", "-DSCALE=3 -DTEXT=?\?/");
    struct { // NOLINT(clang-analyzer-optin.performance.Padding): the padding is under test
        cl_char tag;
        cl_float3 at;
        cl_short span[2][2];
    } seed = {'a', {{1, 2, 3}}, {{4, 5}, {6, 7}}}, many[64] = {0};
    cl_float3 shift = {{1, 1, 1}};
    cl_mem whole = counting(0, COUNT), hidden = counting(CL_MEM_HOST_NO_ACCESS, COUNT), none = NULL;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){512, 256}, NULL);
    cl_mem items = new_buffer(0, sizeof many, many);
    int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, COUNT * sizeof *shared, 0);
    MUST(clEnqueueSVMMemFill(queue, shared, &(int){9}, sizeof(int), COUNT * sizeof(int), 0, NULL,
                             NULL));
    SET_HANDLE(kernel, 0, whole);
    SET_HANDLE(kernel, 1, part);
    SET_HANDLE(kernel, 2, hidden);
    MUST(clSetKernelArg(kernel, 3, 32, NULL));
    SET_HANDLE(kernel, 4, none);
    SET(kernel, 5, seed);
    SET_HANDLE(kernel, 6, items);
    MUST(clSetKernelArgSVMPointer(kernel, 7, shared + 64));
    SET(kernel, 8, shift);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 2, (size_t[]){0, 1}, (size_t[]){8, 4},
                                (size_t[]){4, 2}, 0, NULL, NULL));
}

static void images(void)
{
    cl_kernel kernel = new_kernel(
        "kernel void shift(read_only image2d_array_t in, sampler_t how, write_only image2d_t out) "
        "{\n"
        "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "    write_imagef(out, at, read_imagef(in, how, (int4)(at.x + 1, at.y, 1, 0)));\n"
        "}\n",
        "shift", "");
    float pixels[2 * 3 * 4 * 4];
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++)
        pixels[i] = (float)i;
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 4, 3, .image_array_size = 2};
    cl_mem in = clCreateImage(context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, &format,
                              &shape, pixels, NULL);
    shape = (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 3};
    cl_mem out = clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &shape, NULL, NULL);
    cl_sampler how =
        clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    SET_HANDLE(kernel, 0, in);
    SET_HANDLE(kernel, 1, how);
    SET_HANDLE(kernel, 2, out);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){4, 3}, NULL, 0, NULL, NULL));
}

// Two units: one includes files from the folder `word`, and the other a header given as a program.
static void linked(void)
{
    char first[4096], options[4096];
    snprintf(first, sizeof first,
             "#include \"near.h\"\n#include \"%s/far.h\"\nint help(int);\n"
             "kernel void linked(global int *data, int step) { *data = help(NEAR + FAR + step); }",
             word);
    snprintf(options, sizeof options, "-I %s/headers -DONE=1", word);
    const char *texts[] = {first, "#include \"given.h\"\nint help(int x) { return x * GIVEN; }",
                           "#define GIVEN 2\n"};
    cl_program parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = clCreateProgramWithSource(context, 1, &texts[i], NULL, NULL);
    MUST(clCompileProgram(parts[0], 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    MUST(clCompileProgram(parts[1], 0, NULL, "", 1, &parts[2], (const char *[]){"given.h"}, NULL,
                          NULL));
    cl_program program = clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL);
    launch(bind(kernel_of(program, "linked"), counting(0, 1)), 1);
}

static void named(void)
{
    char name[301] = {0}, text[1024];
    memset(name, 'n', sizeof name - 1);
    snprintf(text, sizeof text, "kernel void größe(global int *%s, int $step) { *%s = $step; }",
             name, name);
    launch(bind(new_kernel(text, "größe", ""), counting(0, 1)), 1);
}

// All that replays, in one process.
static void kinds(void)
{
    mixed();
    images();
    linked();
    named();
}

static void save(void)
{
    static unsigned char bytes[1 << 22];
    cl_program program;
    size_t size;
    MUST(clGetKernelInfo(
        new_kernel("kernel void bump(global int *a, int b) { *a += b; }", "bump", ""),
        CL_KERNEL_PROGRAM, sizeof(void *), &program, NULL));
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    MUST(size > sizeof bytes);
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), &(unsigned char *){bytes},
                          NULL));
    FILE *file = fopen(word, "wb");
    MUST(!file || fwrite(bytes, 1, size, file) != size || fclose(file));
}

static void load(void)
{
    static unsigned char bytes[1 << 22];
    FILE *file = fopen(word, "rb");
    MUST(!file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size,
                                                   &(const unsigned char *){bytes}, NULL, NULL);
    MUST(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    launch(bind(kernel_of(program, "bump"), counting(0, COUNT)), 1);
}

// Launch 1 has a mapped buffer, 2 waits for a user event, and 3 and 4 are plain.
static void obstacles(void)
{
    cl_mem data = counting(0, COUNT);
    cl_kernel kernel = bump(data);
    void *mapped =
        clEnqueueMapBuffer(queue, data, CL_TRUE, CL_MAP_WRITE, 512, 4, 0, NULL, NULL, NULL);
    launch(kernel, 1);
    MUST(clEnqueueUnmapMemObject(queue, data, mapped, 0, NULL, NULL));
    cl_event gate = clCreateUserEvent(context, NULL);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 1, &gate, NULL));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clFinish(queue));
    launch(kernel, 1);
    launch(kernel, 1);
}

static void released(void)
{
    cl_mem data = counting(0, COUNT);
    cl_kernel kernel = bump(data);
    volatile int *flag = hold();
    cl_event end;
    launch(kernel, COUNT);
    MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &end));
    MUST(clReleaseMemObject(data));
    MUST(clReleaseCommandQueue(queue));
    *flag = 1;
    MUST(clWaitForEvents(1, &end));
    queue = new_queue(0);
}

static void crash(void)
{
    cl_kernel kernel = new_kernel(source, "crash", "");
    cl_mem data = counting(0, COUNT);
    cl_ulong address = 8;
    SET_HANDLE(kernel, 0, data);
    SET(kernel, 1, address);
    volatile int *flag = hold();
    launch(kernel, 1);
    *flag = 1;
}

// `word` is the buffer's size in KiB. The queue is out of order.
static void large(void)
{
    size_t bytes = strtoul(word, NULL, 10) << 10;
    cl_mem data = new_buffer(0, bytes, NULL);
    MUST(clEnqueueFillBuffer(queue, data, &(int){7}, sizeof(int), 0, bytes, 0, NULL, NULL));
    MUST(clFinish(queue));
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    launch(bump(data), bytes / sizeof(int));
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"kinds", kinds},         {"save", save},         {"load", load},
                  {"obstacles", obstacles}, {"released", released}, {"crash", crash},
                  {"large", large}};
    word = count > 2 ? words[2] : "";
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(words[1], scenes[i].name) == 0) {
            set_up();
            scenes[i].play();
            return tear_down();
        }
    }
    return 2;
}
