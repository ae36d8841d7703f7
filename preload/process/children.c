// Interposes the exec and posix_spawn functions. The shim follows the child where it can, and
// counts it where it cannot.
#include "preload/process/children.h"
#include "preload/core/recorder.h"
#include "preload/core/status.h"
#include "preload/process/environment.h"
#include "preload/process/executables.h"
#include "preload/process/session.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>

static struct {
    __typeof__(execve) *execve, *execvpe;
    __typeof__(fexecve) *fexecve;
    __typeof__(execveat) *execveat;
    __typeof__(posix_spawn) *posix_spawn, *posix_spawnp;
} next;

// These are called after vfork and in signal handlers, where dlsym is not safe.
__attribute__((constructor)) static void find_next(void)
{
    if (next.posix_spawnp)
        return;
    next.execve = dlsym(RTLD_NEXT, "execve");
    next.execvpe = dlsym(RTLD_NEXT, "execvpe");
    next.fexecve = dlsym(RTLD_NEXT, "fexecve");
    next.execveat = dlsym(RTLD_NEXT, "execveat");
    next.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
    next.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
}

struct start children_begin(int directory, const char *path, bool searches, char *const *variables)
{
    find_next();
    if (!status_page())
        return (struct start){0};
    int saved_errno = errno;
    enum environment_state state = environment_classify(variables);
    struct start start = {.escapes = state == ENVIRONMENT_FOREIGN ||
                                     executable_ignores_preload(directory, path, searches)};
    if (start.escapes)
        status_page()->escaped++;
    else if (state == ENVIRONMENT_STRIPPED)
        start.room = environment_extended_size(variables);
    errno = saved_errno;
    return start;
}

static int end(struct start start, int failure)
{
    if (failure && start.escapes)
        status_page()->escaped--;
    return failure;
}

// An exec has returned, and so has failed.
static int fail(struct start start, int result)
{
    session_resume();
    return end(start, result);
}

// A macro, as the memory must lie in the caller's frame.
#define ENVIRONMENT(start, variables) \
    ((start).room ? environment_extend(variables, alloca((start).room)) : (variables))

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    struct start start = children_begin(AT_FDCWD, path, false, envp);
    char *const *variables = ENVIRONMENT(start, envp);
    session_end(TRACE_ending_exec);
    return fail(start, next.execve(path, argv, variables));
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    struct start start = children_begin(AT_FDCWD, file, true, envp);
    char *const *variables = ENVIRONMENT(start, envp);
    session_end(TRACE_ending_exec);
    return fail(start, next.execvpe(file, argv, variables));
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    struct start start = children_begin(fd, "", false, envp);
    char *const *variables = ENVIRONMENT(start, envp);
    session_end(TRACE_ending_exec);
    return fail(start, next.fexecve(fd, argv, variables));
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    struct start start = children_begin(fd, path, false, envp);
    char *const *variables = ENVIRONMENT(start, envp);
    session_end(TRACE_ending_exec);
    return fail(start, next.execveat(fd, path, argv, variables, flags));
}

#define DEFINE_SPAWN(name, path, searches)                                                  \
    EXPORT int name(pid_t *pid, const char *(path),                                         \
                    const posix_spawn_file_actions_t *file_actions,                         \
                    const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) \
    {                                                                                       \
        struct start start = children_begin(AT_FDCWD, path, searches, envp);                \
        char *const *variables = ENVIRONMENT(start, envp);                                  \
        return end(start, next.name(pid, path, file_actions, attrp, argv, variables));      \
    }
DEFINE_SPAWN(posix_spawn, path, false)
DEFINE_SPAWN(posix_spawnp, file, true)

EXPORT int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

static int exec_list(int (*exec)(const char *, char *const[], char *const[]), const char *path,
                     const char *first, va_list rest, bool has_environment)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(name, path, exec, has_environment)             \
    EXPORT int name(const char *(path), const char *arg, ...)           \
    {                                                                   \
        va_list rest;                                                   \
        va_start(rest, arg);                                            \
        int result = exec_list(exec, path, arg, rest, has_environment); \
        va_end(rest);                                                   \
        return result;                                                  \
    }
DEFINE_LIST_FORM(execl, path, execve, false)
DEFINE_LIST_FORM(execle, path, execve, true)
DEFINE_LIST_FORM(execlp, file, execvpe, false)
