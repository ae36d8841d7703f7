// The text has "ID:iBITS:VALUE " for each constant, and a new value takes the old one's place.
#include "preload/opencl/sources/constants.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool constants_set(char **constants, uint32_t id, size_t size, const void *bytes)
{
    uint64_t value = 0;
    char key[16], *text;
    if (size > sizeof value)
        return false;
    memcpy(&value, bytes, size);
    int key_length = snprintf(key, sizeof key, "%u:", id);
    const char *all = *constants ? *constants : "", *old = all;
    while (*old && strncmp(old, key, (size_t)key_length) != 0)
        old = strchr(old, ' ') + 1;
    if (asprintf(&text, "%.*s%s%si%zu:%" PRIu64 " ", (int)(old - all), all,
                 *old ? strchr(old, ' ') + 1 : "", key, 8 * size, value) < 0)
        return false;
    free(*constants);
    *constants = text;
    return true;
}
