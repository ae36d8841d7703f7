// Makes calls in several processes: family fork|exec|execveat|daemon|_exit
#define _GNU_SOURCE 1
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void query(int times)
{
    cl_uint count;
    for (int i = 0; i < times; i++)
        clGetPlatformIDs(0, NULL, &count);
}

int main(int argc, char **argv)
{
    query(1);
    if (argc < 2)
        return 0;
    if (strcmp(argv[1], "_exit") == 0)
        _exit(0);
    if (strcmp(argv[1], "exec") == 0) {
        execl("/nonexistent", "", NULL);
        query(10);
        execl(argv[0], argv[0], NULL);
        return 1;
    }
    if (strcmp(argv[1], "execveat") == 0)
        return execveat(AT_FDCWD, argv[0], (char *[]){argv[0], NULL}, environ, 0);
    if (strcmp(argv[1], "daemon") == 0)
        _exit(daemon(1, 1));
    // The first child makes no call, and so has no trace.
    for (int calls = 0; calls <= 10; calls += 10) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            query(calls);
            exit(0);
        }
        if (waitpid(child, &status, 0) != child || status != 0)
            return 1;
    }
    query(100);
    return 0;
}
