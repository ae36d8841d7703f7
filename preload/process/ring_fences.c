// New mappings go below the old ones, so a buffer of the program can end where a ring begins. A
// kernel that overruns it on a CPU device would wipe out the very events that explain the crash.
#include "preload/process/ring_fences.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SPARE_PAGES = 16 };

// Does nothing where something is mapped already.
static void map_below(uintptr_t end, size_t size, int protection)
{
    (void)!mmap((void *)(end - size), size, protection,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

void ring_fences_raise(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    size_t page = (size_t)getpagesize(), capacity = 0;
    char *line = NULL;
    while (getline(&line, &capacity, maps) > 0) {
        if (!strstr(line, "shm-ust-consumer"))
            continue;
        uintptr_t ring = strtoull(line, NULL, 16);
        map_below(ring, page, PROT_READ);
        // A program may live through a short overrun when it runs bare, and so it must here.
        map_below(ring - page, SPARE_PAGES * page, PROT_READ | PROT_WRITE);
    }
    free(line);
    fclose(maps);
}
