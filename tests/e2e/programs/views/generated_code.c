// Makes faulty calls from code that lies in no file, as that of a just-in-time compiler does.
#include "../case.h"

#include <sys/mman.h>

int main(void)
{
#ifdef __x86_64__
    // Calls its third argument with the first two: push %rax; call *%rdx; pop %rcx; ret
    static const unsigned char code[] = {0x50, 0xff, 0xd2, 0x59, 0xc3};
    void *page = mmap(NULL, sizeof code, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    MUST(mprotect(page, sizeof code, PROT_READ | PROT_EXEC));
    void *(*call)(void *, void *, void *) = page;

    set_up();
    call(NULL, NULL, clCreateUserEvent);
    cl_event event = call(context, NULL, clCreateUserEvent);
    MUST(clEnqueueMarkerWithWaitList(queue, 1, &event, NULL));
    MUST(clReleaseEvent(event));
    call(event, (void *)CL_COMPLETE, clSetUserEventStatus); // the driver may crash here
    return 0;
#else
    return 77;
#endif
}
