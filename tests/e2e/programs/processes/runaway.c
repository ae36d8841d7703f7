// Writes upward without end, from just below the lowest of LTTng's ring buffers.
#include "../case.h"

#include <stdint.h>
#include <unistd.h>

int main(void)
{
    set_up();
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps) && !strstr(line, "shm-ust-consumer"))
        continue;
    MUST(!strstr(line, "shm-ust-consumer"));
    volatile char *byte = (char *)(uintptr_t)strtoull(line, NULL, 16);
    for (byte -= 2L * getpagesize();; byte++)
        *byte = 1;
}
