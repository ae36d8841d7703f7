// Only /proc tells how a page is protected.
#include "preload/watch/pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct pages pages_within(uintptr_t begin, uintptr_t end)
{
    uintptr_t size = (uintptr_t)getpagesize();
    struct pages pages = {(begin + size - 1) & -size, end & -size};
    return pages.begin < pages.end ? pages : (struct pages){0};
}

bool pages_are_ordinary(struct pages pages)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t room = 0;
    while (pages.begin < pages.end && getline(&line, &room, maps) > 0) {
        char *rest;
        struct pages area = {strtoul(line, &rest, 16), 0};
        area.end = strtoul(rest + 1, &rest, 16);
        if (area.end <= pages.begin)
            continue;
        if (area.begin > pages.begin || strncmp(rest, " rw-p", 5) != 0 || strstr(rest, " [stack") ||
            strstr(rest, " /dev/") || pages_hold(area, (uintptr_t)__builtin_frame_address(0)))
            break;
        pages.begin = area.end;
    }
    free(line);
    fclose(maps);
    return pages.begin >= pages.end;
}

bool pages_protect(struct pages pages, int protection)
{
    return pages.begin == pages.end ||
           mprotect((void *)pages.begin, pages.end - pages.begin, protection) == 0;
}

void pages_open(struct pages pages)
{
    pages_protect(pages, PROT_READ | PROT_WRITE);
}
