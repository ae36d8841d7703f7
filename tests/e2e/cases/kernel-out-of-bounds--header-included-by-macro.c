// expect: kernel-out-of-bounds
// The range is too long for the buffer, in a program whose header is named by a macro.
#include "../programs/case.h"

static const char *source =
    "#define XM2S(x) #x\n"
    "#define M2S(x) XM2S(x)\n"
    "#include M2S(INCLUDE_PATH/by_macro.h)\n"
    "kernel void clear(global float *out) { out[get_global_id(0)] = ZERO; }\n";

int main(void)
{
    set_up();
    char folder[] = "/tmp/headersXXXXXX", path[64], options[64];
    snprintf(path, sizeof path, "%s/by_macro.h", mkdtemp(folder));
    snprintf(options, sizeof options, "-D INCLUDE_PATH=%s", folder);
    FILE *header = fopen(path, "w");
    fputs("#define ZERO 0\n", header);
    fclose(header);
#ifdef FIXED
    size_t global = 60;
#else
    size_t global = 64;
#endif
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, 60 * sizeof(float), NULL);
    cl_kernel clear = new_kernel(source, "clear", options);
    remove(path);
    remove(folder);
    MUST(clSetKernelArg(clear, 0, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, clear, 1, NULL, &global, NULL, 0, NULL, NULL)); // <- here
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(out));
    MUST(clReleaseKernel(clear));
    return tear_down();
}
