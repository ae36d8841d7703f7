// Fits LTTng's daemons, which are made to serve a whole machine for weeks, to one short run.
#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

enum { LONGEST_PAUSE_MICROSECONDS = 2000 };

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

// The daemons pass ring buffers by descriptor and need no names. Containers have only 64 MiB in
// /dev/shm, and a private daemon must not touch the wake-up file there that the user's own uses.
INTERPOSED int shm_open(const char *name, int flags, mode_t mode)
{
    (void)flags;
    (void)mode;
    return memfd_create(name, MFD_CLOEXEC);
}

INTERPOSED int shm_unlink(const char *name)
{
    (void)name;
    return 0;
}

// Each use is a pause of 100 or 200 ms in a polling loop, met at every start and every end.
INTERPOSED int usleep(useconds_t microseconds)
{
    long pause =
        microseconds < LONGEST_PAUSE_MICROSECONDS ? microseconds : LONGEST_PAUSE_MICROSECONDS;
    return nanosleep(&(struct timespec){.tv_nsec = pause * 1000}, NULL);
}

// The consumer waits for the disk after each sub-buffer and then drops it from the page cache.
// Meanwhile a blocking channel would stall the program, and the trace is about to be read.
INTERPOSED int sync_file_range(int descriptor, off64_t offset, off64_t count, unsigned flags)
{
    (void)descriptor;
    (void)offset;
    (void)count;
    (void)flags;
    return 0;
}

INTERPOSED int posix_fadvise(int descriptor, off_t offset, off_t count, int advice)
{
    (void)descriptor;
    (void)offset;
    (void)count;
    (void)advice;
    return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
