// With -DLIBRARY, a library that keeps a buffer for ever. Else a program that uses it, and leaks
// too.
#include "case.h"

void fill_cache(cl_context owner);

#ifdef LIBRARY
void fill_cache(cl_context owner)
{
    clCreateBuffer(owner, CL_MEM_READ_WRITE, 64, NULL, NULL);
}
#else
int main(void)
{
    set_up();
    fill_cache(context);
    clCreateUserEvent(context, NULL);
    puts("ran");
    return tear_down();
}
#endif
