// What views have in common.
#include "analyzer/views/view.h"

#include "analyzer/model/text.h"

#include <inttypes.h>

int ldc_view_choose_format(const char *format, const char *const *names, GError **error)
{
    for (int i = 0; names[i]; i++) {
        if (!format || g_ascii_strcasecmp(format, names[i]) == 0)
            return i;
    }
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "unknown format '%s'; use one of %s", format, choices);
    return -1;
}

static char *count_processes(uint64_t count, const LdcTotals *totals)
{
    return totals->processes == 1
               ? g_strdup("the process")
               : g_strdup_printf("%" PRIu64 " of %" PRIu64 " processes", count, totals->processes);
}

// A new string: "OpenCL, CUDA or OpenMP".
static char *list_apis(void)
{
    GString *names = g_string_new(ldc_apis[0]->name);
    for (const LdcApi *const *api = ldc_apis + 1; *api; api++)
        g_string_append_printf(names, "%s%s", api[1] ? ", " : " or ", (*api)->name);
    return g_string_free(names, FALSE);
}

GPtrArray *ldc_view_describe_gaps(const LdcTotals *totals)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    if (totals->recording.ending)
        g_ptr_array_add(lines, g_strdup(totals->recording.ending));
    g_auto(GStrv) faults =
        g_strsplit(totals->recording.fault ? totals->recording.fault : "", "\n", -1);
    for (char **fault = faults; *fault; fault++)
        g_ptr_array_add(lines, g_strdup_printf("the trace is incomplete: %s", *fault));
    if (totals->processes < totals->recording.processes)
        g_ptr_array_add(lines, g_strdup_printf("the trace is incomplete: it lacks %" PRIu64
                                               " of the %" PRIu64 " process%s that made calls",
                                               totals->recording.processes - totals->processes,
                                               totals->recording.processes,
                                               totals->recording.processes == 1 ? "" : "es"));
    if (totals->missed)
        g_ptr_array_add(
            lines, g_strdup_printf("the trace is incomplete: %scalls were not recorded, because %s",
                                   totals->calls ? "later " : "", totals->missed));
    if (totals->recording.recorded_rank)
        g_ptr_array_add(lines, g_strdup_printf("ranks other than %s were not recorded",
                                               totals->recording.recorded_rank));
    uint64_t unrecorded = totals->recording.unrecorded;
    if (unrecorded)
        g_ptr_array_add(
            lines,
            g_strdup_printf("%" PRIu64
                            " process%s not recorded, having escaped the recording or outlived it",
                            unrecorded, unrecorded == 1 ? " was" : "es were"));
    if (totals->calls == 0 && ldc_totals_is_complete(totals)) {
        g_autofree char *apis = list_apis();
        g_ptr_array_add(lines, g_strdup_printf(totals->recording.recorded_rank || unrecorded
                                                   ? "no %s call was recorded"
                                                   : "the program made no %s call",
                                               apis));
    }
    if (totals->lost_events)
        g_ptr_array_add(lines, g_strdup_printf("the trace is incomplete: %" PRIu64 " event%s lost",
                                               totals->lost_events,
                                               totals->lost_events == 1 ? " was" : "s were"));
    else if (totals->has_losses)
        g_ptr_array_add(lines, g_strdup("the trace is incomplete: events were lost"));
    if (totals->unended && !totals->recording.is_running) {
        g_autofree char *who = count_processes(totals->unended, totals);
        g_ptr_array_add(
            lines, g_strdup_printf("the trace is incomplete: %s left no end marker%s", who,
                                   totals->recording.fault ? "" : ", as after a crash or a kill"));
    }
    if (totals->joined) {
        g_autofree char *who = count_processes(totals->joined, totals);
        g_ptr_array_add(lines, g_strdup_printf("the trace lacks the earlier calls of %s%s", who,
                                               totals->recording.processes
                                                   ? ""
                                                   : ", and any process that made no later call"));
    }
    return lines;
}

json_object *ldc_location_to_json(const LdcLocation *location)
{
    const LdcFrame *line = ldc_location_line(location);
    if (!line)
        return NULL;
    json_object *object = json_object_new_object();
    ldc_json_add(object, "file", ldc_json_string(line->file));
    ldc_json_add(object, "line", json_object_new_int64(line->line));
    return object;
}
