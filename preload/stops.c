// Parses LDCHECKER_STOP_AT, and stops the calling thread if a debugger is there to catch it.
#include "preload/stops.h"

#include "preload/debug.h"
#include "preload/recorder.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct stops stops = {.last_launch = 1};

static struct place {
    const char *name; // a part of the kernel's
    uint64_t first, last;
} * places;

static size_t place_count;
static char *names; // the variable's text, cut into pieces

static uint64_t take_number(char **text)
{
    return isdigit((unsigned char)**text) ? strtoull(*text, text, 10) : 0;
}

static bool add_place(char *item)
{
    if (strcmp(item, "error") == 0)
        return stops.at_errors = true;
    if (!*item)
        return true;
    struct place place = {.name = strsep(&item, ":"), .first = 1, .last = UINT64_MAX};
    if (item) {
        place.first = place.last = take_number(&item);
        if (*item == '-') {
            item++;
            place.last = take_number(&item);
        }
        if (*item || place.first == 0 || place.last < place.first)
            return false;
    }
    // As a keyword of the language, `kernel` is no kernel's whole name.
    if (strcmp(place.name, "*") == 0 || strcmp(place.name, "kernel") == 0)
        place.name = "";
    places[place_count++] = place;
    if (place.last > stops.last_launch)
        stops.last_launch = place.last;
    return true;
}

void stops_read(const char *text)
{
    places = calloc(strlen(text), sizeof *places);
    names = calloc(strlen(text) + 1, 1);
    for (char *end = names; end && *text; text++) {
        if (!isspace((unsigned char)*text))
            *end++ = *text;
    }
    for (char *rest = names; places && rest;) {
        if (!add_place(strsep(&rest, ","))) {
            fputs("ldchecker: LDCHECKER_STOP_AT must be a list of KERNEL:N or error; ignoring it\n",
                  stderr);
            stops = (struct stops){.last_launch = 1};
            place_count = 0;
            return;
        }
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
    int saved_errno = errno;
    if (is_under_debugger()) {
        sigset_t only_trap, before;
        sigemptyset(&only_trap);
        sigaddset(&only_trap, SIGTRAP);
        pthread_sigmask(SIG_UNBLOCK, &only_trap, &before);
        raise(SIGTRAP);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    errno = saved_errno;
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
    for (size_t i = 0; i < place_count; i++) {
        if (number >= places[i].first && number <= places[i].last &&
            strstr(kernel, places[i].name)) {
            dbg_notify_event(kernel, number);
            return;
        }
    }
}
