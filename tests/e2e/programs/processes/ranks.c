// An MPI program whose ranks, all but the second, launch a kernel that writes a read-only buffer.
// It makes its first OpenCL calls before MPI_Init. With an argument it first drops the variables
// that tell its rank.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

// Open MPI's interface, so that the tests need its library and not its headers.
extern char ompi_mpi_comm_world[];
int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(void *communicator, int *rank);
int MPI_Finalize(void);

static void make_first_call(cl_platform_id *platform, int hides_rank)
{
    const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK"};
    const char *values[2];
    for (int i = 0; i < 2; i++) {
        values[i] = getenv(names[i]);
        if (hides_rank)
            unsetenv(names[i]);
    }
    clGetPlatformIDs(1, platform, NULL);
    for (int i = 0; i < 2; i++)
        if (values[i])
            setenv(names[i], values[i], 1);
}

int main(int argc, char **argv)
{
    static const char *source = "kernel void mark(global int *v, int rank) { v[0] = rank; }";
    cl_platform_id platform;
    cl_device_id device;
    make_first_call(&platform, argc > 1);
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(ompi_mpi_comm_world, &rank);

    size_t items = 1;
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "mark", NULL);
    cl_mem_flags flags = rank == 1 ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    cl_mem buffer = clCreateBuffer(context, flags, sizeof rank, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, sizeof rank, &rank);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    printf("%d\n", rank);
    return MPI_Finalize();
}
