// expect: host-memory-in-flight
// One staging array is refilled for the next row while its non-blocking write may be unfinished.
#include "../programs/case.h"

enum { ROWS = 4, COLUMNS = 8 };

int main(void)
{
    set_up();
    int row[COLUMNS], result[ROWS * COLUMNS];
    cl_mem table = new_buffer(CL_MEM_READ_WRITE, sizeof result, NULL);
#ifdef FIXED
    cl_bool blocking = CL_TRUE;
#else
    cl_bool blocking = CL_FALSE;
#endif
    for (int r = 0; r < ROWS; r++) {
        for (int c = 0; c < COLUMNS; c++)
            row[c] = 100 * r + c;
        MUST(clEnqueueWriteBuffer(queue, table, blocking, r * sizeof row, sizeof row, row, 0, NULL,
                                  NULL)); // <- here
    }
    MUST(clFinish(queue));
    MUST(clEnqueueReadBuffer(queue, table, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));

    MUST(clReleaseMemObject(table));
    return tear_down();
}
