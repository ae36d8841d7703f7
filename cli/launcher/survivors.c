// Searches /proc. To be the orphans' reaper instead would change what getppid() tells them.
#include "cli/launcher/survivors.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_TIME_FIELD = 22, TRIES = 20, PAUSE_MICROSECONDS = 1000 };

static GBytes *read_entry(const char *process, const char *name)
{
    g_autofree char *path = g_build_filename("/proc", process, name, NULL);
    char *text;
    size_t size;
    return g_file_get_contents(path, &text, &size, NULL) ? g_bytes_new_take(text, size) : NULL;
}

// In clock ticks; 0 where it is unknown.
static uint64_t start_time_of(const char *process)
{
    g_autoptr(GBytes) stat = read_entry(process, "stat");
    // The name, which is the second field, may hold anything.
    const char *field =
        stat && g_bytes_get_size(stat) ? strrchr(g_bytes_get_data(stat, NULL), ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    return field ? g_ascii_strtoull(field, NULL, 10) : 0;
}

static bool mentions(GBytes *text, const char *home)
{
    return text && g_bytes_get_size(text) &&
           memmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), home, strlen(home));
}

// A process that has overwritten its environment still maps the status page. One that is in the
// middle of an exec has neither for a moment.
static bool is_of_recording(const char *process, const char *home)
{
    for (int tries = 0; tries < TRIES; tries++, g_usleep(PAUSE_MICROSECONDS)) {
        g_autoptr(GBytes) environment = read_entry(process, "environ");
        g_autoptr(GBytes) maps = read_entry(process, "maps");
        if (mentions(environment, home) || mentions(maps, home))
            return true;
        if (!environment || g_bytes_get_size(environment) || !maps || !g_bytes_get_size(maps))
            break;
    }
    return false;
}

unsigned ldc_count_survivors(const char *home, pid_t checker, pid_t viewer)
{
    unsigned count = 0;
    uint64_t own_start = start_time_of("self");
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        long process = strtol(name, NULL, 10);
        // A follower leads a group, in which its children share its memory until they exec.
        pid_t group = process > 0 ? getpgid((pid_t)process) : 0;
        bool is_ours = process == getpid() || (group > 0 && (group == checker || group == viewer));
        count += process > 0 && !is_ours && start_time_of(name) >= own_start &&
                 is_of_recording(name, home);
    }
    return count;
}
