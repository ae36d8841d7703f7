// The small OpenCL program that `ldchecker doctor` runs, so that no driver can crash the command.
//   ldchecker-trial list       prints the loader's path, then each platform's name
//   ldchecker-trial dispatch   prints each platform's dispatch table
//   ldchecker-trial launch N   launches a kernel on platform N, and prints the device's name
// It fails with one line on standard error.
#include "preload/opencl/entry/dispatch.h"
#include "tracepoints/opencl_functions.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 64, MAX_NAME = 1024, TIMEOUT_SECONDS = 120 };

static cl_icd_dispatch loader;

static void must(cl_int status, const char *function)
{
    if (status == CL_SUCCESS)
        return;
    const char *name = "an unknown status";
#define STATUS(value, text) name = status == (value) ? (text) : name;
    OPENCL_STATUSES(STATUS)
    fprintf(stderr, "%s failed with %s (%d)\n", function, name, status);
    exit(EXIT_FAILURE);
}

#define CALL(function, ...) must(loader.function(__VA_ARGS__), #function)
#define MAKE(type, object, function, ...)                \
    type object = loader.function(__VA_ARGS__, &status); \
    must(status, #function)

// A driver's text must not start a line of its own.
static void print_line(const char *text)
{
    for (; *text; text++)
        putchar(*text == '\n' ? ' ' : *text);
    putchar('\n');
}

static void open_loader(void)
{
    void *library = dlopen("libOpenCL.so.1", RTLD_LAZY);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
#define LOOK_UP(name, ...) loader.name = dlsym(library, #name);
    OPENCL_SLOTS(LOOK_UP, )
    if (!loader.clGetPlatformIDs) {
        fputs("libOpenCL.so.1 has no clGetPlatformIDs\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static void list(const cl_platform_id *platforms, cl_uint count)
{
    Dl_info info;
    print_line(dladdr(loader.clGetPlatformIDs, &info) ? info.dli_fname : "libOpenCL.so.1");
    for (cl_uint i = 0; i < count; i++) {
        char name[MAX_NAME] = "(no name)";
        loader.clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        print_line(name);
    }
}

static void launch(cl_platform_id platform)
{
    const char *source = "kernel void trial(global int *value) { *value += 1; }";
    const size_t one = 1;
    cl_int value = 41, status;
    cl_device_id device;
    char name[MAX_NAME] = "";
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    CALL(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    MAKE(cl_context, context, clCreateContext, NULL, 1, &device, NULL, NULL);
    MAKE(cl_command_queue, queue, clCreateCommandQueue, context, device, 0);
    MAKE(cl_program, program, clCreateProgramWithSource, context, 1, &source, NULL);
    CALL(clBuildProgram, program, 1, &device, NULL, NULL, NULL);
    MAKE(cl_kernel, kernel, clCreateKernel, program, "trial");
    MAKE(cl_mem, buffer, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    CALL(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    CALL(clReleaseMemObject, buffer);
    CALL(clReleaseKernel, kernel);
    CALL(clReleaseProgram, program);
    CALL(clReleaseCommandQueue, queue);
    CALL(clReleaseContext, context);
    if (value != 42) {
        fprintf(stderr, "a kernel added 1 to 41 and got %d\n", value);
        exit(EXIT_FAILURE);
    }
    print_line(name);
}

int main(int argc, char **argv)
{
    alarm(TIMEOUT_SECONDS);
    open_loader();
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int status = loader.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (status != CL_PLATFORM_NOT_FOUND_KHR)
        must(status, "clGetPlatformIDs");
    count = count < MAX_PLATFORMS ? count : MAX_PLATFORMS;

    if (argc == 2 && strcmp(argv[1], "list") == 0) {
        list(platforms, count);
    } else if (argc == 2 && strcmp(argv[1], "dispatch") == 0) {
        for (cl_uint i = 0; i < count; i++)
            dispatch_describe(&loader, platforms[i], i, print_line);
    } else if (argc == 3 && strcmp(argv[1], "launch") == 0) {
        unsigned long index = strtoul(argv[2], NULL, 10);
        must(index < count ? CL_SUCCESS : CL_INVALID_PLATFORM, "clGetPlatformIDs");
        launch(platforms[index]);
    } else {
        fputs("usage: ldchecker-trial list|dispatch|launch N\n", stderr);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
