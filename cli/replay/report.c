// Prints how the outputs compare with the captured ones, whichever runner made them.
#include "cli/replay/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyzer/kernels/json.h"
#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "cli/common/errors.h"
#include "cli/common/messages.h"
#include "cli/replay/folder.h"
#include "cli/replay/interface.h"
#include "cli/replay/protocol.h"

void ldc_replay_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new(NULL);
    ldc_append_escaped(line, text);
    puts(line->str);
    fflush(stdout);
}

void ldc_replay_print_head(const LdcReplayJob *job, const char *verdict)
{
    ldc_replay_print("%s: %s %s on %s", job->capture.folder, job->capture.label, verdict,
                     job->result ? ldc_json_string(job->result, "device") : "the simulator");
    for (guint i = 0; i < job->notes->len; i++)
        ldc_replay_print("  note: %s", (char *)job->notes->pdata[i]);
}

// "at index 3000", "at index 7, low[1]", "at index 35 (x 3, y 2), component 1".
static char *place_text(const LdcReplayArgument *argument, const LdcComparedNumber *place)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "at index %zu", place->index);
    json_object *image = json_object_object_get(argument->description, "image");
    size_t width = ldc_json_size(image, "width"), height = ldc_json_size(image, "height");
    if (image && width && height) {
        size_t row = place->index / width;
        g_string_append_printf(text, " (x %zu, y %zu", place->index % width, row % height);
        if (ldc_json_size(image, "depth") > 1)
            g_string_append_printf(text, ", z %zu", row / height);
        g_string_append_c(text, ')');
    }
    if (place->row.name)
        g_string_append_printf(text, ", field %s", place->row.name);
    if (place->row.count > 1)
        g_string_append_printf(text, ", component %zu", place->lane);
    return g_string_free(text, false);
}

static void print_largest(const LdcReplayArgument *argument, const char *measure, int digits,
                          const LdcLargestDifference *largest)
{
    if (largest->amount == 0)
        return;
    g_autofree char *place = place_text(argument, &largest->place);
    ldc_replay_print("    largest %s difference: %.*Lg %s", measure, digits, largest->amount,
                     place);
}

static void print_comparison(const LdcReplayArgument *argument,
                             const LdcOutputComparison *comparison)
{
    enum { INTEGER_DIGITS = 20, DOUBLE_DIGITS = 17, FLOAT_DIGITS = 9, SHORT_DIGITS = 6 };
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "  %s: %" PRIu64 " of %" PRIu64 " values differ%s", argument->name,
                    comparison->differing, comparison->values,
                    comparison->differing == 1 ? "s" : "");
    if (comparison->differing) {
        const LdcComparedNumber *first = &comparison->first;
        g_autofree char *place = place_text(argument, first);
        int digits = first->row.kind != LDC_TYPE_FLOAT ? INTEGER_DIGITS
                     : first->row.size == 8            ? DOUBLE_DIGITS
                                                       : FLOAT_DIGITS;
        g_string_append_printf(line, ", first %s: %.*Lg, captured %.*Lg", place, digits,
                               first->actual, digits, first->expected);
    }
    if (comparison->unequal > comparison->differing)
        g_string_append_printf(line, "; %" PRIu64 " unequal within the tolerance",
                               comparison->unequal - comparison->differing);
    ldc_replay_print("%s", line->str);
    print_largest(argument, "absolute", SHORT_DIGITS, &comparison->absolute);
    print_largest(argument, "relative", SHORT_DIGITS, &comparison->relative);
    print_largest(argument, "ULP", INTEGER_DIGITS, &comparison->ulp);
}

static int by_time(const void *first, const void *second)
{
    int64_t one = json_object_get_int64(*(json_object *const *)first);
    int64_t other = json_object_get_int64(*(json_object *const *)second);
    return (one > other) - (one < other);
}

static double microseconds_at(json_object *times, size_t index)
{
    return json_object_get_double(json_object_array_get_idx(times, index)) / 1000;
}

static void print_repeats(const LdcReplayJob *job)
{
    size_t runs, unsteady = ldc_json_size(job->result, "unsteady");
    json_object *times = ldc_json_array(job->result, "nanoseconds", &runs);
    if (!job->settings->repeat || runs == 0)
        return;
    json_object_array_sort(times, by_time);
    if (microseconds_at(times, runs - 1) == 0)
        ldc_replay_print("  the driver gives no times");
    else
        ldc_replay_print(
            "  time of %zu run%s: median %.1f us, least %.1f us, most %.1f us", runs,
            runs == 1 ? "" : "s",
            (microseconds_at(times, (runs - 1) / 2) + microseconds_at(times, runs / 2)) / 2,
            microseconds_at(times, 0), microseconds_at(times, runs - 1));
    if (unsteady < job->capture.count)
        ldc_replay_print("  the repeats disagree: %zu of %zu differ from the first run, in '%s'",
                         ldc_json_size(job->result, "disagreeing"), runs - 1,
                         job->capture.arguments[unsteady].name);
    else if (runs > 1)
        ldc_replay_print("  the repeats agree");
}

static bool compare(const LdcReplayJob *job, size_t index, LdcOutputComparison *comparison,
                    GError **error)
{
    const LdcReplayArgument *argument = &job->capture.arguments[index];
    g_autofree char *name = g_strdup_printf(LDC_REPLAY_OUTPUT, index);
    g_autoptr(GBytes) actual = ldc_capture_map(job->scratch, name, error);
    if (!actual)
        return false;
    if (g_bytes_get_size(actual) != argument->size)
        return ldc_fail(error, "'%s': the runner left '%s' unfinished", job->capture.folder,
                        argument->name);
    *comparison = ldc_compare_output(&argument->element, g_bytes_get_data(actual, NULL),
                                     g_bytes_get_data(argument->out, NULL), argument->size,
                                     job->settings->tolerance);
    return true;
}

LdcReplayVerdict ldc_replay_report(LdcReplayJob *job, GError **error)
{
    const LdcReplayCapture *capture = &job->capture;
    g_autofree LdcOutputComparison *comparisons = g_new0(LdcOutputComparison, capture->count);
    bool has_output = false, is_unequal = false;
    bool differs = ldc_json_size(job->result, "unsteady") < capture->count;
    for (size_t i = 0; i < capture->count; i++) {
        if (!capture->arguments[i].out)
            continue;
        if (!compare(job, i, &comparisons[i], error))
            return LDC_REPLAY_FAILED;
        has_output = true;
        is_unequal |= comparisons[i].unequal > 0;
        differs |= comparisons[i].differing > 0;
    }
    if (differs && job->interface->check_outcome && !job->interface->check_outcome(job, error))
        return LDC_REPLAY_FAILED;
    if (differs && job->interface->note_gaps)
        job->interface->note_gaps(job);
    ldc_replay_print_head(job, differs       ? "differs"
                               : !has_output ? "ran, with no output to compare,"
                               : is_unequal  ? "matches within the tolerance"
                                             : "matches exactly");
    for (size_t i = 0; i < capture->count; i++) {
        const LdcReplayArgument *argument = &capture->arguments[i];
        if (argument->out)
            print_comparison(argument, &comparisons[i]);
        else if (ldc_replay_is_memory(argument))
            ldc_replay_print("  %s: not compared, as it has no .out file", argument->name);
    }
    print_repeats(job);
    return differs ? LDC_REPLAY_DIFFERED : has_output ? LDC_REPLAY_MATCHED : LDC_REPLAY_UNCOMPARED;
}
