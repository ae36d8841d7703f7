// Parses LDCHECKER_STOP_AT, and stops the calling thread if a debugger is there to catch it.
#include "preload/core/stops.h"

#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "tracepoints/filter.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct stops stops = {.last_launch = 1};

static struct trace_filter places;

void stops_read(const char *text)
{
    if (trace_filter_parse(&places, text) != NULL)
        fputs("ldchecker: LDCHECKER_STOP_AT must be a list of KERNEL:N or error; ignoring it\n",
              stderr);
    for (size_t i = places.count; i-- > 0;) {
        struct trace_filter_term *term = &places.terms[i];
        if (strcmp(term->name, "error") == 0 && term->last == UINT64_MAX) {
            stops.at_errors = true;
            *term = places.terms[--places.count];
            continue;
        }
        // `kernel` means any kernel. It is a keyword of OpenCL C, so no kernel has that name.
        if (strcmp(term->name, "kernel") == 0)
            term->name = "";
        if (term->last > stops.last_launch)
            stops.last_launch = term->last;
    }
}

// The rest of the file's first line that starts with `key`, or "".
static const char *read_line(const char *path, const char *key, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return "";
    bool found = false;
    while (!found && fgets(line, size, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    return found ? line + strlen(key) : "";
}

// Other tracers, such as strace, would pass the signal on, and it would kill the program.
static bool is_under_debugger(void)
{
    char line[256], path[64];
    const char *tracer = read_line("/proc/thread-self/status", "TracerPid:", line, sizeof line);
    snprintf(path, sizeof path, "/proc/%ld/comm", strtol(tracer, NULL, 10));
    const char *name = read_line(path, "", line, sizeof line);
    return strstr(name, "gdb") || strstr(name, "lldb");
}

static void trap(void)
{
    ISOLATED;
    if (is_under_debugger()) {
        sigset_t only_trap, before;
        sigemptyset(&only_trap);
        sigaddset(&only_trap, SIGTRAP);
        pthread_sigmask(SIG_UNBLOCK, &only_trap, &before);
        raise(SIGTRAP);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
}

// Keeps the function's frame, and its arguments, for the debugger to show.
#define KEEP(first, second) __asm__ volatile("" : : "r"(first), "r"(second))

EXPORT __attribute__((noinline)) void dbg_notify_event(const char *kernel, uint64_t number)
{
    debug_say(DEBUG_LOG, "dbg_notify_event at %ju@%s", (uintmax_t)number, kernel);
    trap();
    KEEP(kernel, number);
}

EXPORT __attribute__((noinline)) void dbg_crash_event(const char *function, int status)
{
    debug_say(DEBUG_LOG, "dbg_crash_event at %s", function);
    trap();
    KEEP(function, status);
}

void stops_at_launch(const char *kernel, uint64_t number)
{
    if (trace_filter_matches(&places, kernel, number))
        dbg_notify_event(kernel, number);
}
