// Interposes the functions that end a process. Those that run no destructors get the trace's end
// marker here.
#include "preload/process/exits.h"

#include "preload/core/recorder.h"
#include "preload/process/session.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    int (*daemon)(int, int);
    void (*exit)(int);
    void (*_exit)(int);
    void (*quick_exit)(int);
} next;

_Atomic(void (*)(void)) exits_first_handler;

// These are called after vfork and in signal handlers, where dlsym is not safe.
__attribute__((constructor)) static void find_next(void)
{
    if (next._exit)
        return;
    next.daemon = dlsym(RTLD_NEXT, "daemon");
    next.exit = dlsym(RTLD_NEXT, "exit");
    next.quick_exit = dlsym(RTLD_NEXT, "quick_exit");
    next._exit = dlsym(RTLD_NEXT, "_exit");
}

static void before_exit(void *unused)
{
    (void)unused;
    void (*handler)(void) = atomic_exchange(&exits_first_handler, NULL);
    if (handler)
        handler();
}

// The function with which C++ registers the destructor of a thread_local variable.
int at_thread_exit(void (*)(void *), void *, void *library) __asm__("__cxa_thread_atexit_impl");

// A return from main() calls exit() inside libc, where it cannot be interposed. But exit() runs the
// thread's thread_local destructors before anything else, so this registers one.
__attribute__((constructor)) static void watch_main_thread(void)
{
    if (gettid() == getpid())
        at_thread_exit(before_exit, NULL, &next);
}

EXPORT void exit(int status)
{
    find_next();
    before_exit(NULL);
    next.exit(status);
    __builtin_unreachable();
}

static void end(enum trace_ending_kind how)
{
    find_next();
    session_end(how);
}

EXPORT void _exit(int status)
{
    end(TRACE_ending_quick_exit);
    next._exit(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

EXPORT void quick_exit(int status)
{
    end(TRACE_ending_quick_exit);
    next.quick_exit(status);
    __builtin_unreachable();
}

// The parent ends inside the C library. As with an exec, it goes on if the call fails.
EXPORT int daemon(int nochdir, int noclose)
{
    end(TRACE_ending_exec);
    int result = next.daemon(nochdir, noclose);
    session_resume();
    return result;
}
