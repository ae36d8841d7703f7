// With -DLIBRARY a library that makes buffers, and without it a program that uses that library.
#include "../case.h"

cl_mem make_buffer(cl_context in, size_t size);

#ifdef LIBRARY
cl_mem make_buffer(cl_context in, size_t size)
{
    return clCreateBuffer(in, 0, size, NULL, NULL);
}
#else
int main(void)
{
    set_up();
    make_buffer(context, 0); // refused
    MUST(clReleaseMemObject(make_buffer(context, 4)));
    make_buffer(context, 8); // leaked
    return tear_down();
}
#endif
