// Makes a program step by step, and keeps its binaries in files: binaries STEP...
//   source=FILE  build=OPTIONS  first=OPTIONS  compile=OPTIONS  link=OPTIONS  save=FILE  load=FILE
//   run=KERNEL  borrow=KERNEL
// It uses all devices, but `first` builds for one. The kernel gets one read-only buffer.
// `borrow` releases the program, and gets it back from that kernel.
#include "case.h"
#include <errno.h>

enum { MOST_DEVICES = 4, MOST_BYTES = 1 << 22 };

static cl_device_id devices[MOST_DEVICES];
static cl_uint count;
static cl_program program;
static cl_kernel lender;
static size_t sizes[MOST_DEVICES];
static unsigned char bytes[MOST_DEVICES][MOST_BYTES];
static unsigned char *binaries[MOST_DEVICES] = {bytes[0], bytes[1], bytes[2], bytes[3]};

static void replace(cl_program made)
{
    if (program)
        MUST(clReleaseProgram(program));
    program = made;
}

static void transfer(const char *name, cl_uint index, const char *mode)
{
    char path[256];
    snprintf(path, sizeof path, index ? "%s.%u" : "%s", name, index);
    FILE *file = fopen(path, mode);
    if (!file)
        exit(2);
    if (*mode == 'w')
        fwrite(bytes[index], 1, sizes[index], file);
    else
        sizes[index] = fread(bytes[index], 1, MOST_BYTES, file);
    fclose(file);
}

// Returns whether errno is as it was.
static int ask(cl_program_info question, size_t size, void *answer)
{
    errno = EDOM;
    MUST(clGetProgramInfo(program, question, size, answer, NULL));
    return errno == EDOM;
}

static void save(const char *name)
{
    ask(CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes);
    puts(ask(CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries) ? "errno stays"
                                                                      : "errno changes");
    for (cl_uint i = 0; i < count; i++)
        transfer(name, i, "w");
}

static void load(const char *name)
{
    for (cl_uint i = 0; i < count; i++)
        transfer(name, i, "r");
    replace(clCreateProgramWithBinary(context, count, devices, sizes,
                                      (const unsigned char **)binaries, NULL, NULL));
}

static void run(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_mem buffer = new_buffer(CL_MEM_READ_ONLY, 64, bytes);
    MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(buffer));
    MUST(clReleaseKernel(kernel));
}

static void borrow(const char *name)
{
    lender = clCreateKernel(program, name, NULL);
    replace(NULL);
    MUST(clGetKernelInfo(lender, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    MUST(clRetainProgram(program));
}

static void take_step(const char *step, const char *value)
{
    if (strcmp(step, "source") == 0) {
        transfer(value, 0, "r");
        replace(clCreateProgramWithSource(context, 1, (const char **)binaries, sizes, NULL));
    } else if (strcmp(step, "build") == 0 || strcmp(step, "first") == 0) {
        MUST(clBuildProgram(program, *step == 'f' ? 1 : count, devices, value, NULL, NULL));
    } else if (strcmp(step, "compile") == 0) {
        MUST(clCompileProgram(program, 0, NULL, value, 0, NULL, NULL, NULL, NULL));
    } else if (strcmp(step, "link") == 0) {
        replace(clLinkProgram(context, 0, NULL, value, 1, &program, NULL, NULL, NULL));
    } else if (strcmp(step, "save") == 0) {
        save(value);
    } else if (strcmp(step, "borrow") == 0) {
        borrow(value);
    } else {
        (strcmp(step, "load") == 0 ? load : run)(value);
    }
}

int main(int argc, char **argv)
{
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count));
    count = count < MOST_DEVICES ? count : MOST_DEVICES;
    context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
    device = devices[0];
    queue = new_queue(0);
    for (int i = 1; i < argc; i++) {
        const char *step = strsep(&argv[i], "=");
        take_step(step, argv[i] ? argv[i] : "");
    }
    replace(NULL);
    if (lender)
        MUST(clReleaseKernel(lender));
    return tear_down();
}
