// Once the main thread has left by pthread_exit(), a thread of the shim's looks for the others.
#include "preload/process/last_thread.h"

#include "preload/core/isolation.h"
#include "preload/process/own_thread.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 20000, HAS_LTTNG = 1, LACKS_MAIN = 2 };

static atomic_uint state;
static pthread_key_t main_key;
static _Atomic(const char *) lttng_suffix;

// The main thread does not count: it stays listed after its end, as a zombie.
static bool is_the_programs(const char *thread)
{
    long number = strtol(thread, NULL, 10);
    char path[64], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/comm", number);
    FILE *file = number == gettid() || number == getpid() ? NULL : fopen(path, "re");
    if (!file)
        return false;
    size_t length = fgets(name, sizeof name, file) ? strcspn(name, "\n") : 0;
    fclose(file);
    size_t suffix = strlen(lttng_suffix);
    return strcmp(name, OWN_THREAD_NAME "\n") != 0 &&
           (length < suffix || strncmp(name + length - suffix, lttng_suffix, suffix) != 0);
}

static bool has_main_ended(void)
{
    char byte;
    return readlink("/proc/self/exe", &byte, 1) < 0;
}

static bool has_threads_left(void)
{
    DIR *threads = has_main_ended() ? opendir("/proc/self/task") : NULL;
    if (!threads)
        return true;
    const struct dirent *entry;
    while ((entry = readdir(threads)) && !is_the_programs(entry->d_name)) {
    }
    closedir(threads);
    return entry != NULL;
}

static void *end_after_the_others(void *unused)
{
    isolation_set(true);
    // A thread may start another and end while the list is read, so it must be empty twice.
    for (int empty = 0; empty < 2; usleep(POLL_MICROSECONDS))
        empty = has_threads_left() ? 0 : empty + 1;
    isolation_set(false);
    exit(EXIT_SUCCESS);
    return unused;
}

static void note(unsigned fact)
{
    unsigned known = atomic_fetch_or(&state, fact);
    if (!(known & fact) && (known | fact) == (HAS_LTTNG | LACKS_MAIN))
        own_thread_start(end_after_the_others);
}

void last_thread_watch(const char *suffix)
{
    lttng_suffix = suffix;
    note(HAS_LTTNG);
}

static void note_end_of_main(void *unused)
{
    (void)unused;
    note(LACKS_MAIN);
}

// In a forked child, the thread that forked is the main one.
static void adopt_main_thread(void)
{
    state = 0;
    pthread_setspecific(main_key, &state);
}

__attribute__((constructor)) static void watch_main_thread(void)
{
    if (gettid() == getpid() && pthread_key_create(&main_key, note_end_of_main) == 0) {
        pthread_setspecific(main_key, &state);
        pthread_atfork(NULL, NULL, adopt_main_thread);
    }
}
