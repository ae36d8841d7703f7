// Gets rid of all descriptors, opens its own, and sees that nothing else touches those:
//   daemon loop|closefrom|close_range|syscall|dup2 before|after|child
// That happens before the first call, after it, or after it in a forked child.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// The calls fill more than one of LTTng's sub-buffers, so that it writes to its wake-up pipe.
enum { FIRST = 3, SOME = 40, CALLS = 100000, MAX_LIMIT = 16384 };

static int limit;
static char is_mine[MAX_LIMIT];

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "daemon: %s\n", what);
        exit(1);
    }
}

static void query(int times)
{
    cl_uint count;
    for (int i = 0; i < times; i++)
        clGetPlatformIDs(0, NULL, &count);
}

static void replace_all(void)
{
    static char was_open[MAX_LIMIT];
    for (int number = FIRST; number < limit; number++)
        was_open[number] = (char)(fcntl(number, F_GETFD) >= 0);
    int file = memfd_create("mine", 0);
    is_mine[file] = 1;
    for (int number = FIRST; number < limit; number++) {
        if (was_open[number] || number < SOME) {
            require(dup2(file, number) == number, "dup2 failed");
            is_mine[number] = 1;
        }
    }
}

// Fails on a kernel without close_range.
static long close_at_once(const char *way)
{
    return strcmp(way, "syscall") == 0 ? syscall(SYS_close_range, FIRST, ~0U, 0)
                                       : close_range(FIRST, ~0U, 0);
}

static void close_all(const char *way)
{
    int victim = open("/dev/null", O_RDONLY), last = fcntl(victim, F_DUPFD, limit - 1);
    if (strcmp(way, "closefrom") == 0)
        closefrom(FIRST);
    else if (strcmp(way, "loop") == 0 || close_at_once(way) != 0)
        for (int number = FIRST; number < limit; number++)
            close(number);
    require(fcntl(victim, F_GETFD) < 0 && fcntl(last, F_GETFD) < 0, "a descriptor stayed open");
    for (int number = FIRST; number < SOME; number++) {
        require(memfd_create("mine", 0) == number, "a low number is taken");
        is_mine[number] = 1;
    }
}

static void inspect(void)
{
    for (int number = FIRST; number < limit; number++) {
        struct stat file;
        if (is_mine[number]) {
            require(fstat(number, &file) == 0, "a descriptor was closed");
            require(S_ISREG(file.st_mode) && file.st_size == 0, "a descriptor was written");
        }
    }
}

int main(int argc, char **argv)
{
    require(argc == 3, "two arguments are needed");
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < MAX_LIMIT ? files.rlim_max : MAX_LIMIT;
    setrlimit(RLIMIT_NOFILE, &files);
    limit = (int)files.rlim_cur;

    if (strcmp(argv[2], "before") != 0)
        query(1);
    int status;
    if (strcmp(argv[2], "child") == 0 && fork() != 0)
        return wait(&status) < 0 || status != 0;
    if (strcmp(argv[1], "dup2") == 0)
        replace_all();
    else
        close_all(argv[1]);
    query(CALLS);
    inspect();
    return 0;
}
