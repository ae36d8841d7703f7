// Recognizes `#line 7 "name"` and its short form. The helper takes these out of what it compiles,
// so that it counts the recorded text's own lines, and origins.c applies them.
#pragma once

#include <glib.h>
#include <string.h>

// What follows the `#` of the line's directive, or NULL.
static inline const char *ldc_find_directive(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

// Returns where its number begins, or NULL for any other line. `length` leaves out a comment that
// begins with a slash and a star.
static inline const char *ldc_find_line_directive(const char *line, size_t *length)
{
    const char *number = ldc_find_directive(line);
    if (number && strncmp(number, "line", 4) == 0)
        number += 4 + strspn(number + 4, " \t");
    if (!number || !g_ascii_isdigit(*number))
        return NULL;
    *length = strcspn(line, "*\r\n");
    return line[*length] != '*' || line[--*length] == '/' ? number : NULL;
}
