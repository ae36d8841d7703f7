// A race, in a kernel whose source holds markup. Each of its three launches doubles a buffer.
#include "../case.h"

static const char *source =
    "// </script><script>document.title = 'markup'</script> <!-- <script> \u2028 &lt; @SCRIPT@\n"
    "kernel void twice(global float *field, ulong tag) {\n"
    "    field[get_global_id(0)] *= 2; // </script><img src=x>\n"
    "}\n";

int main(void)
{
    set_up();
    float values[4] = {1, 2, 3, 4};
    cl_command_queue other = new_queue(0);
    cl_mem spare = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_mem field = new_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    cl_kernel twice = new_kernel(source, "twice", NULL);
    size_t global = 4;
    MUST(clEnqueueWriteBuffer(queue, spare, CL_TRUE, 0, sizeof *values, values + 1, 0, NULL, NULL));
    MUST(clSetKernelArg(twice, 0, sizeof field, &field));
    for (cl_ulong step = 1; step <= 3; step++) {
        cl_ulong tag = CL_ULONG_MAX - step;
        if (step == 3)
            MUST(clEnqueueReadBuffer(other, field, CL_FALSE, 0, 4, values, 0, NULL, NULL));
        MUST(clSetKernelArg(twice, 1, sizeof tag, &tag));
        MUST(clEnqueueNDRangeKernel(queue, twice, 1, NULL, &global, NULL, 0, NULL, NULL)); // <!--
        MUST(clFinish(queue));
    }
    MUST(clFinish(other));
    MUST(clReleaseMemObject(spare));
    MUST(clReleaseMemObject(field));
    MUST(clReleaseKernel(twice));
    MUST(clReleaseCommandQueue(other));
    return tear_down();
}
