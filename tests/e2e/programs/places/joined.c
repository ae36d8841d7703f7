// Joins the files of its arguments as libraries do, less their includes, and has the kernel `k`
// write to a read-only buffer.
#include "../case.h"

int main(int argc, char **argv)
{
    static char source[1 << 16];
    char *end = source, line[256];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        while (file && fgets(line, sizeof line, file))
            end = strncmp(line, "#include", strlen("#include")) == 0 ? end : stpcpy(end, line);
        MUST(file ? fclose(file) : -1);
    }
    set_up();
    cl_mem buffer = new_buffer(CL_MEM_READ_ONLY, 64, source);
    cl_kernel kernel = new_kernel(source, "k", "");
    MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){2}, &(size_t){2}, 0, NULL, NULL));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(buffer));
    return tear_down();
}
