// Reads the times that lie in files beside a trace's streams.
#pragma once

#include <glib.h>
#include <stdint.h>

#include "tracepoints/ring.h"

// 0 where there is no such file, or no time in it.
static inline uint64_t ldc_time_in_file(const char *trace, const char *name)
{
    g_autofree char *path = g_build_filename(trace, name, NULL);
    g_autofree char *text = NULL;
    guint64 time;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                   g_file_get_contents(path, &text, NULL, NULL) &&
                   g_ascii_string_to_unsigned(g_strchomp(text), 10, 0, INT64_MAX, &time, NULL)
               ? time
               : 0;
}

static inline uint64_t ldc_kept_since(const char *trace)
{
    return ldc_time_in_file(trace, TRACE_KEPT_SINCE);
}
