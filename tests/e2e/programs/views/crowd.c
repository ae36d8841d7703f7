// More entries than a report lists, cheaply: buffers that come and go, and two fills, of which
// the first is left out.
#include "../case.h"

static void churn(int buffers)
{
    for (int i = 0; i < buffers; i++)
        MUST(clReleaseMemObject(new_buffer(CL_MEM_READ_WRITE, 4, NULL)));
    cl_mem last = new_buffer(CL_MEM_READ_WRITE, 4, NULL);
    MUST(clEnqueueFillBuffer(queue, last, &(int){0}, 4, 0, 4, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(last));
}

int main(void)
{
    set_up();
    churn(120000);
    churn(5000);
    return tear_down();
}
