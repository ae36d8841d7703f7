// Takes the options of a recording from the command line to the program's environment.
#include "cli/options/recording.h"

#include <string.h>

#include "analyzer/views/filter.h"
#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/launcher/libgomp.h"
#include "cli/options/options.h"
#include "cli/options/ring.h"
#include "tracepoints/launcher.h"
#include "tracepoints/ring.h"
#include "tracepoints/sizes.h"
#include "tracepoints/status_page.h"

#define STOP_AT_VARIABLE "LDCHECKER_STOP_AT"
#define SAMPLE_VARIABLE "LDCHECKER_SAMPLE"
#define SAMPLE_BYTES_VARIABLE "LDCHECKER_SAMPLE_BYTES"
#define FRAMEWORKS_VARIABLE "LDCHECKER_FRAMEWORKS"
#define CAPTURE_VARIABLE "LDCHECKER_CAPTURE"
#define CAPTURE_LIMIT_VARIABLE "LDCHECKER_CAPTURE_LIMIT"

enum { MAX_SAMPLE_BYTES = 4096 };

void ldc_recording_clear(LdcRecording *recording)
{
    g_free(recording->directory);
    g_free(recording->stop_at);
    g_free(recording->sample);
    g_free(recording->sample_bytes);
    g_free(recording->frameworks);
    g_free(recording->rank);
    g_free(recording->relay);
    g_free(recording->ring);
    g_free(recording->capture);
    g_free(recording->capture_limit);
    g_strfreev(recording->command);
}

// Takes an absent option's value from its variable. Returns the name of whichever gave it.
static const char *settle(char **value, const char *option, const char *variable)
{
    const char *inherited = g_getenv(variable);
    if (*value || !inherited || !inherited[0])
        return option;
    *value = g_strdup(inherited);
    return variable;
}

// To a filter, `error` is one more name.
static bool settle_stop_at(LdcRecording *recording, GError **error)
{
    const char *name = settle(&recording->stop_at, "--stop-at", STOP_AT_VARIABLE);
    if (!recording->stop_at)
        return true;
    g_autoptr(LdcFilter) filter = ldc_filter_parse(recording->stop_at, NULL);
    return filter ||
           ldc_fail(error, "%s takes KERNEL:N or error, not '%s'", name, recording->stop_at);
}

static bool settle_capture(LdcRecording *recording, GError **error)
{
    if (recording->capture && !recording->capture[0])
        return ldc_fail(error, "--capture takes NAME, NAME:N, NAME:N-M or '*'");
    bool has_limit_option = recording->capture_limit != NULL;
    const char *name = settle(&recording->capture, "--capture", CAPTURE_VARIABLE);
    const char *limit =
        settle(&recording->capture_limit, "--capture-limit", CAPTURE_LIMIT_VARIABLE);
    if (recording->capture_limit && !trace_parse_size(recording->capture_limit))
        return ldc_fail(error, "%s takes a size such as 512M, not '%s'", limit,
                        recording->capture_limit);
    if (!recording->capture)
        return !has_limit_option || recording->is_deep ||
               ldc_fail(error, "--capture-limit needs --capture");
    const char *chosen = g_str_equal(recording->capture, "*") ? g_getenv("LD_KERNEL_FILTER") : NULL;
    bool is_chosen = chosen && *chosen;
    g_autoptr(LdcFilter) filter = ldc_filter_parse(is_chosen ? chosen : recording->capture, error);
    if (!filter)
        g_prefix_error(error, "%s: ", is_chosen ? "LD_KERNEL_FILTER" : name);
    return filter != NULL;
}

bool ldc_recording_parse(LdcRecording *recording, GOptionContext *context, const LdcVerb *verb,
                         char **arguments, GError **error)
{
    static const char *const modes[] = {"auto", "all", "full", "none", NULL};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, LDC_OPTION_VALUE, &recording->directory,
         "Write the trace to this new or empty folder", "DIR"},
        {"stop-at", 0, 0, LDC_OPTION_VALUE, &recording->stop_at,
         "Stop a debugger at this launch, or at each failed call", "KERNEL:N|error"},
        {"sample", 0, 0, LDC_OPTION_VALUE, &recording->sample,
         "At which launches to sample buffers; full adds digests (default: auto)",
         "auto|all|full|none"},
        {"sample-bytes", 0, 0, LDC_OPTION_VALUE, &recording->sample_bytes,
         "Bytes in a sample, from 1 to 4096 (default: 32)", "N"},
        {"capture", 0, 0, LDC_OPTION_VALUE, &recording->capture,
         "Record all bytes of these launches: NAME, NAME:N, NAME:N-M or '*'", "FILTER"},
        {"capture-limit", 0, 0, LDC_OPTION_VALUE, &recording->capture_limit,
         "Capture at most this much in each process (default: 4G; for --deep, 256M)", "SIZE"},
        {"deep", 0, 0, G_OPTION_ARG_NONE, &recording->is_deep,
         "Spend more, find more: guard zones, watched host memory, and the data of first launches",
         NULL},
        {"guard", 0, 0, G_OPTION_ARG_NONE, &recording->guards,
         "Put zones around buffers, and check them after each launch", NULL},
        {"timing", 0, 0, G_OPTION_ARG_NONE, &recording->timing,
         "Record how long each call and each command takes", NULL},
        {"frameworks", 0, 0, LDC_OPTION_VALUE, &recording->frameworks,
         "Whether to follow a framework's blocks and operators (default: auto)", "auto|none"},
        LDC_DEBUGINFOD_OPTION,
        {"libomp", 0, 0, G_OPTION_ARG_NONE, &recording->libomp,
         "Run a program built for GCC's libgomp on LLVM's libomp, which can be recorded", NULL},
        {"rank", 0, 0, LDC_OPTION_VALUE, &recording->rank, "Record only this MPI rank", "N"},
        {"ring", 0, 0, LDC_OPTION_VALUE, &recording->ring,
         "Keep only the latest events, in this much memory, such as 8M", "SIZE"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
    recording->command = ldc_options_parse_command(context, verb, arguments, error);
    if (!recording->command || !settle_stop_at(recording, error) ||
        !settle_capture(recording, error))
        return false;
    const char *sample = settle(&recording->sample, "--sample", SAMPLE_VARIABLE);
    const char *bytes = settle(&recording->sample_bytes, "--sample-bytes", SAMPLE_BYTES_VARIABLE);
    const char *rank = settle(&recording->rank, "--rank", TRACE_RANK_VARIABLE);
    const char *ring = settle(&recording->ring, "--ring", TRACE_RING_VARIABLE);
    const char *frameworks = settle(&recording->frameworks, "--frameworks", FRAMEWORKS_VARIABLE);
    return ldc_option_choice(frameworks, recording->frameworks,
                             (const char *[]){"auto", "none", NULL}, error) &&
           ldc_ring_option_apply(ring, recording->ring, error) &&
           ldc_option_choice(sample, recording->sample, modes, error) &&
           ldc_option_number(rank, recording->rank, 0, INT32_MAX, NULL, error) &&
           ldc_option_number(bytes, recording->sample_bytes, 1, MAX_SAMPLE_BYTES, NULL, error);
}

// A binary that a run without ldchecker has cached has no source to analyze. With these switches a
// library builds from source, and leaves its cache as it is.
static GStrv turn_off_caches(GStrv environment)
{
    static const struct {
        const char *name, *value; // NULL where the cache is off unless the variable is set
    } switches[] = {
        {"PYOPENCL_NO_CACHE", "1"},    {"OPENCV_OPENCL_CACHE_ENABLE", "0"},
        {"CLBLAS_CACHE_PATH", NULL},   {"CLFFT_CACHE_PATH", NULL},
        {"VIENNACL_CACHE_PATH", NULL}, {"CUPY_CACHE_IN_MEMORY", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        environment = switches[i].value
                          ? g_environ_setenv(environment, switches[i].name, switches[i].value, true)
                          : g_environ_unsetenv(environment, switches[i].name);
    return environment;
}

GStrv ldc_recording_environment(const LdcRecording *recording, const char *shim, const char *home,
                                GError **error)
{
    // LD_PRELOAD has no quoting. The link is a last resort, as it ends with the recording.
    g_autofree char *ours =
        strpbrk(shim, " :$") ? ldc_link_into(home, shim, error) : g_strdup(shim);
    if (!ours)
        return NULL;
    // The user's come first: a sanitizer's run-time library insists on that.
    const char *theirs = g_getenv("LD_PRELOAD");
    g_autofree char *preload = g_strconcat(theirs ? theirs : "", theirs && theirs[0] ? ":" : "",
                                           ours, recording->libomp ? ":" LDC_LIBOMP : "", NULL);

    // For a sanitized program whose own __asan_default_options hides the shim's.
    g_autofree char *sanitizer =
        g_strjoin(":", "verify_asan_link_order=0", g_getenv("ASAN_OPTIONS"), NULL);

    g_autofree char *patience = g_strdup_printf("%d", TRACE_BLOCKING_MILLISECONDS);

    const struct {
        const char *name, *value;
    } settings[] = {
        {"LD_PRELOAD", preload},
        {"ASAN_OPTIONS", sanitizer},
        {STOP_AT_VARIABLE, recording->stop_at},
        {SAMPLE_VARIABLE, recording->sample},
        {SAMPLE_BYTES_VARIABLE, recording->sample_bytes},
        {FRAMEWORKS_VARIABLE, recording->frameworks},
        {CAPTURE_VARIABLE, recording->capture},
        {CAPTURE_LIMIT_VARIABLE, recording->capture_limit},
        {"LDCHECKER_TIMING", recording->timing ? "1" : NULL},
        {"LDCHECKER_DEEP", recording->is_deep ? "1" : NULL},
        {"LDCHECKER_GUARD", recording->guards ? "1" : NULL},
        {TRACE_RANK_VARIABLE, recording->rank},
        {"LTTNG_HOME", home},
        {"LTTNG_UST_ALLOW_BLOCKING", "1"},
        // After the default of 3 s, which many processes starting at once can exceed, a process
        // would go on unrecorded.
        {"LTTNG_UST_REGISTER_TIMEOUT", patience},
        // Spares LTTng from reading every loaded library; the call sites name their own modules.
        {"LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1"},
    };
    // With this variable, LTTng-UST 2.14 and later would look for a daemon nowhere else.
    GStrv environment = g_environ_unsetenv(g_get_environ(), "LTTNG_UST_APP_PATH");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i].value)
            environment = g_environ_setenv(environment, settings[i].name, settings[i].value, true);
    return turn_off_caches(environment);
}
