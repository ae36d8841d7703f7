// Keeps LTTng-UST's descriptors and the program's apart. LTTng's get high numbers, outlive the
// program's attempts to close them, and move aside when the program claims one of those numbers.
#include "preload/process/descriptors.h"

#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/lock.h"
#include "preload/core/recorder.h"
#include "tracepoints/tracker.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_HELD = 8192 };

// One of LTTng's descriptors: the number that LTTng uses for it, and the number that it really has.
// The two differ once it has been moved. Both are 0 in a free entry.
static struct held {
    atomic_int known_as, actual;
    dev_t device;
    ino_t inode;
} table[MAX_HELD];

static atomic_size_t used;
// Of all that were ever held; makes a loop over millions of close() cheap.
static atomic_uint highest;
static lock_t lock;
static int first_number = STDERR_FILENO + 1;
static bool has_few_numbers; // LTTng would take over half of the numbers that the program may use
static pid_t owner;
static bool (*translate_calls)(void);

static struct {
    int (*close_range)(unsigned, unsigned, int);
    void (*closefrom)(int);
    int (*dup2)(int, int);
    int (*dup3)(int, int, int);
    long (*syscall)(long, ...);
    int (*close)(int);
} next;

// These are called after vfork and in signal handlers, where dlsym is not safe.
__attribute__((constructor)) static void find_next(void)
{
    if (next.close)
        return;
    next.close_range = dlsym(RTLD_NEXT, "close_range");
    next.closefrom = dlsym(RTLD_NEXT, "closefrom");
    next.dup2 = dlsym(RTLD_NEXT, "dup2");
    next.dup3 = dlsym(RTLD_NEXT, "dup3");
    next.syscall = dlsym(RTLD_NEXT, "syscall");
    next.close = dlsym(RTLD_NEXT, "close");
}

static void note_owner(void)
{
    owner = getpid();
}

void descriptors_prepare(long needed, bool (*translate)(void))
{
    translate_calls = translate;
    find_next();
    note_owner();
    pthread_atfork(NULL, NULL, note_owner);
    // Just past the numbers that select() can take, or else as high as the limit allows.
    long limit = sysconf(_SC_OPEN_MAX);
    long first = limit - needed < FD_SETSIZE ? limit - needed : FD_SETSIZE;
    has_few_numbers = first < limit / 2;
    first_number = (int)(has_few_numbers ? limit : first);
    // The kernel takes milliseconds to enlarge the descriptor table once there are threads.
    int any = open("/", O_PATH | O_CLOEXEC);
    next.close(fcntl(any, F_DUPFD_CLOEXEC, first_number));
    next.close(any);
}

static struct held *known_as(int number)
{
    for (struct held *held = table; held < table + used; held++) {
        if (held->known_as == number)
            return held;
    }
    return NULL;
}

// A system call made without libc may have closed it, and the number may be the program's by now.
static bool is_intact(const struct held *held)
{
    struct stat file;
    return fstat(held->actual, &file) == 0 && file.st_dev == held->device &&
           file.st_ino == held->inode;
}

// The lowest of LTTng's descriptors in a range, or NULL. The child of a vfork shares this table,
// but has its own descriptors and no LTTng, so it gets NULL.
static struct held *lowest_between(unsigned first, unsigned last)
{
    if (first > highest)
        return NULL;
    struct held *lowest = NULL;
    for (struct held *held = table; held < table + used; held++) {
        unsigned actual = (unsigned)held->actual;
        if (actual && actual >= first && actual <= last && is_intact(held)) {
            lowest = held;
            last = actual;
        }
    }
    return lowest && getpid() == owner ? lowest : NULL;
}

static struct held *held_at(int number)
{
    return lowest_between((unsigned)number, (unsigned)number);
}

// A copy under a number that LTTng does not take for another descriptor, or -1.
static int copy_from(int descriptor, int least)
{
    int copy;
    while ((copy = fcntl(descriptor, F_DUPFD_CLOEXEC, least)) >= 0 && known_as(copy)) {
        next.close(copy);
        least = copy + 1;
    }
    if (copy > (int)highest)
        highest = (unsigned)copy;
    return copy;
}

// Raises the limit on descriptors for a moment: the copy stays valid when the limit is lowered
// again. LTTng keeps other threads from forking meanwhile.
static int copy_past_limit(int descriptor)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) != 0)
        return -1;
    int copy = copy_from(descriptor, first_number);
    setrlimit(RLIMIT_NOFILE, &limit);
    return copy;
}

static int copy_high(int descriptor)
{
    int copy = has_few_numbers ? copy_past_limit(descriptor) : copy_from(descriptor, first_number);
    return copy >= 0 ? copy : copy_from(descriptor, STDERR_FILENO + 1);
}

EXPORT int ldchecker_adopt_descriptor(int descriptor)
{
    lock_take(&lock);
    struct held *held = known_as(0);
    if (!held && used < MAX_HELD)
        held = &table[used++];
    struct stat file;
    int copy = held && fstat(descriptor, &file) == 0 ? copy_high(descriptor) : -1;
    if (copy >= 0) {
        held->device = file.st_dev;
        held->inode = file.st_ino;
        held->actual = held->known_as = copy;
        next.close(descriptor);
    }
    lock_drop(&lock);
    return copy;
}

// LTTng has just called close(), which did nothing.
EXPORT void ldchecker_release_descriptor(int descriptor)
{
    lock_take(&lock);
    struct held *held = known_as(descriptor);
    if (held) {
        if (is_intact(held))
            next.close(held->actual);
        held->actual = held->known_as = 0;
    }
    lock_drop(&lock);
}

int descriptors_actual_number(int descriptor)
{
    const struct held *held = descriptor > 0 ? known_as(descriptor) : NULL;
    return held ? held->actual : descriptor;
}

int descriptors_close_for_lttng(int descriptor)
{
    return descriptor > 0 && known_as(descriptor) ? 0 : next.close(descriptor);
}

// The program wants this number, so a descriptor of LTTng's that has it is moved. Fails, and sets
// errno, only if no other number is free.
static bool vacate(int number)
{
    find_next();
    struct held *held = held_at(number);
    if (!held)
        return true;
    lock_take(&lock);
    int copy = translate_calls() ? copy_high(number) : -1;
    if (copy >= 0) {
        held->actual = copy;
        next.close(number);
    }
    lock_drop(&lock);
    if (copy < 0) {
        debug_say(DEBUG_WARNINGS, "descriptor %d is LTTng's, and cannot be moved", number);
        errno = EMFILE;
    }
    return copy >= 0;
}

EXPORT int dup2(int fd, int fd2)
{
    return vacate(fd2) ? next.dup2(fd, fd2) : -1;
}

EXPORT int dup3(int fd, int fd2, int flags)
{
    return vacate(fd2) ? next.dup3(fd, fd2, flags) : -1;
}

EXPORT int close(int fd)
{
    find_next();
    return held_at(fd) ? 0 : next.close(fd);
}

EXPORT int close_range(unsigned fd, unsigned max_fd, int flags)
{
    find_next();
    for (const struct held *held; (held = lowest_between(fd, max_fd));) {
        unsigned kept = (unsigned)held->actual;
        if (kept > fd && next.close_range(fd, kept - 1, flags) != 0)
            return -1;
        if (kept == max_fd)
            return 0;
        fd = kept + 1;
    }
    return next.close_range(fd, max_fd, flags);
}

// Closes one by one up to the last of LTTng's descriptors, as the kernel may lack close_range.
EXPORT void closefrom(int lowfd)
{
    find_next();
    int number = lowfd > 0 ? lowfd : 0;
    for (const struct held *held; (held = lowest_between((unsigned)number, INT_MAX)); number++) {
        while (number < held->actual)
            next.close(number++);
    }
    next.closefrom(number);
}

// Programs written before glibc had close_range or execveat call them by number. With fixed
// parameters this leaves by a tail call, which a system call that switches stacks depends on.
long any_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");

UNSANITIZED EXPORT long any_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    find_next();
    if (number == SYS_close_range)
        return close_range((unsigned)a, (unsigned)b, (int)c);
    if (number == SYS_execve)
        return execve((char *)a, (char **)b, (char **)c);
    if (number == SYS_execveat)
        return execveat((int)a, (char *)b, (char **)c, (char **)d, (int)e);
    if (number == SYS_close && held_at((int)a))
        return 0;
    return next.syscall(number, a, b, c, d, e, f);
}
