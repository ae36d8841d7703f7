// specialized MODULE COUNT: builds the module with its constant 7 set to COUNT, and runs `k` once.
#include "ahead_of_time.h"

int main(int argc, char **argv)
{
    static char module[1 << 16];
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    MUST(!file);
    size_t size = fread(module, 1, sizeof module, file);
    MUST(fclose(file));
    set_up();
    cl_program program = program_of(module, size);
    for (int i = 0; i < 2; i++) {
        cl_uint count = i ? (cl_uint)strtoul(argv[2], NULL, 10) : 1000;
        MUST(clSetProgramSpecializationConstant(program, 7, sizeof count, &count));
    }
    cl_kernel kernel = kernel_of(program, "k");
    cl_mem v = new_buffer(0, 5 * sizeof(int), (int[5]){0});
    MUST(clSetKernelArg(kernel, 0, sizeof v, &v));
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(v));
    return tear_down();
}
