// Reads LDCHECKER_DEBUG, and writes the lines that it asks for.
#include "preload/core/debug.h"
#include "preload/core/isolation.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALL_TOPICS = 15, MAX_TEXT = 900 };

static unsigned long mask;

static void read_mask(void)
{
    const char *text = getenv("LDCHECKER_DEBUG");
    if (!text)
        return;
    ISOLATED;
    char *end = "";
    mask = *text ? strtoul(text, &end, 0) : DEBUG_WARNINGS;
    if (*end || mask > ALL_TOPICS) {
        fputs("ldchecker: LDCHECKER_DEBUG must be a sum of 1, 2, 4 and 8; using 1\n", stderr);
        mask = DEBUG_WARNINGS;
    }
}

// Not among the settings, which are read at the first call: there is something to say before it.
bool debug_wants(enum debug_topic topic)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_mask);
    return mask & topic;
}

void debug_say(enum debug_topic topic, const char *format, ...)
{
    if (!debug_wants(topic))
        return;
    ISOLATED;
    char text[MAX_TEXT], line[4 * MAX_TEXT + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *end = line + sprintf(line, "ldchecker[%d/%d]: %s", getpid(), gettid(),
                               topic == DEBUG_WARNINGS ? "warning: " : "");
    for (const unsigned char *byte = (unsigned char *)text; *byte; byte++)
        end += sprintf(end, *byte >= ' ' && *byte <= '~' ? "%c" : "\\x%02x", *byte);
    *end++ = '\n';
    // One write, so that the lines of threads and processes do not mix.
    while (write(STDERR_FILENO, line, (size_t)(end - line)) < 0 && errno == EINTR) {
    }
}
