// Reads the shim's settings.
#include "preload/core/settings.h"

#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/stops.h"
#include "tracepoints/format.h"
#include "tracepoints/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct settings settings = {.sample = SAMPLE_AUTO,
                            .sample_name = "auto",
                            .sample_bytes = 32,
                            .follows_frameworks = true,
                            .capture_limit = UINT64_C(4) << 30,
                            .capture_prefix = ""};

static void read_sample_mode(const char *text)
{
    static const char *const names[] = {[SAMPLE_AUTO] = "auto",
                                        [SAMPLE_ALL] = "all",
                                        [SAMPLE_FULL] = "full",
                                        [SAMPLE_NONE] = "none"};
    for (unsigned mode = 0; mode < sizeof names / sizeof *names; mode++) {
        if (strcasecmp(text, names[mode]) == 0) {
            settings.sample = mode;
            settings.sample_name = names[mode];
            return;
        }
    }
    fputs("ldchecker: LDCHECKER_SAMPLE must be auto, all, full or none; using auto\n", stderr);
}

static void read_sample_bytes(const char *text)
{
    char *end;
    unsigned long bytes = strtoul(text, &end, 10);
    if (*end == '\0' && bytes >= 1 && bytes <= TRACE_MAX_SAMPLE_BYTES)
        settings.sample_bytes = (uint32_t)bytes;
    else
        fprintf(stderr, "ldchecker: LDCHECKER_SAMPLE_BYTES must be from 1 to %d; using %u\n",
                TRACE_MAX_SAMPLE_BYTES, settings.sample_bytes);
}

static bool read_switch(const char *name, const char *text)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        fprintf(stderr, "ldchecker: %s must be 0 or 1; using 0\n", name);
    return strcmp(text, "1") == 0;
}

static void read_guard(const char *text)
{
    settings.guards = read_switch("LDCHECKER_GUARD", text);
    settings.guards_or_captures |= settings.guards;
}

static void read_timing(const char *text)
{
    settings.timing = read_switch("LDCHECKER_TIMING", text);
}

static void read_frameworks(const char *text)
{
    settings.follows_frameworks = strcasecmp(text, "none") != 0;
    if (settings.follows_frameworks && strcasecmp(text, "auto") != 0)
        fputs("ldchecker: LDCHECKER_FRAMEWORKS must be auto or none; using auto\n", stderr);
}

static void read_capture(const char *text)
{
    const char *chosen = strcmp(text, "*") == 0 ? getenv("LD_KERNEL_FILTER") : NULL;
    bool is_chosen = chosen && *chosen;
    if (trace_filter_parse(&settings.captures, is_chosen ? chosen : text) == NULL)
        settings.guards_or_captures = true;
    else
        fprintf(stderr,
                "ldchecker: %s must be a list of NAME, NAME:N or NAME:N-M; capturing nothing\n",
                is_chosen ? "LD_KERNEL_FILTER" : "LDCHECKER_CAPTURE");
}

// After --guard and --capture, and before the limit.
static void read_deep(const char *text)
{
    settings.is_deep = read_switch("LDCHECKER_DEEP", text);
    settings.guards |= settings.is_deep;
    settings.guards_or_captures |= settings.is_deep;
    if (settings.is_deep && !settings.captures.count)
        settings.capture_limit = UINT64_C(256) << 20;
}

static void read_capture_limit(const char *text)
{
    uint64_t bytes = trace_parse_size(text);
    if (bytes)
        settings.capture_limit = bytes;
    else
        fputs("ldchecker: LDCHECKER_CAPTURE_LIMIT must be a size such as 512M; using 4G\n", stderr);
}

static void read_capture_prefix(const char *text)
{
    static char prefix[256];
    snprintf(prefix, sizeof prefix, "%s", text);
    settings.capture_prefix = prefix;
}

void settings_read(void)
{
    static const struct {
        const char *name;
        void (*read)(const char *text);
    } variables[] = {
        {"LDCHECKER_STOP_AT", stops_read},
        {"LDCHECKER_SAMPLE", read_sample_mode},
        {"LDCHECKER_SAMPLE_BYTES", read_sample_bytes},
        {"LDCHECKER_GUARD", read_guard},
        {"LDCHECKER_TIMING", read_timing},
        {"LDCHECKER_FRAMEWORKS", read_frameworks},
        {"LDCHECKER_CAPTURE", read_capture},
        {"LDCHECKER_DEEP", read_deep},
        {"LDCHECKER_CAPTURE_LIMIT", read_capture_limit},
        {"LD_KERNEL_SUBDIR_PREFIX", read_capture_prefix},
    };
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *text = getenv(variables[i].name);
        if (text && *text)
            variables[i].read(text);
    }
    settings.logs_or_times_calls =
        settings.timing || debug_wants(DEBUG_CALLS) || debug_wants(DEBUG_DISPATCH);
    settings.isolates_all_calls = settings.logs_or_times_calls || settings.guards_or_captures ||
                                  settings.sample == SAMPLE_FULL || isolation_is_always_needed();
    debug_say(DEBUG_LOG, "version " LDCHECKER_VERSION ", sampling %s, %u bytes",
              settings.sample_name, settings.sample_bytes);
}
