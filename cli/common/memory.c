// Ends with a plain message, and allocates nothing to do so.
#include "cli/common/memory.h"

#include <sys/mman.h>
#include <unistd.h>

static int refusal_status = EXIT_FAILURE;

void ldc_memory_refuse_with(int status)
{
    refusal_status = status;
}

void ldc_memory_refuse(void)
{
    static const char message[] = "ldchecker: out of memory; raise the limit (ulimit -v, -d), or "
                                  "read fewer processes at once, as with --rank\n";
    TEMP_FAILURE_RETRY(write(STDERR_FILENO, message, sizeof message - 1));
    _exit(refusal_status);
}

void ldc_memory_require(size_t bytes)
{
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        ldc_memory_refuse();
    munmap(room, bytes);
}
