// The shim has seen the access itself, so little is left to judge.
#include "analyzer/rules/host/watches.h"

#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"

#include <inttypes.h>

// Each text stands around the bytes and the variable, as in "the host read" "byte 4 of 'a'" "...".
static const struct {
    const LdcRule *rule;
    const char *memory; // where the variable has no name
    const char *when, *fix;
    bool needs_command; // it is a fault only while that is not known to be complete
    bool is_regions;
} kinds[] = {
    [TRACE_watch_download] = {.rule = &ldc_rule_host_memory_in_flight,
                              "the download's target",
                              " before the download was known to be complete",
                              .needs_command = true},
    [TRACE_watch_upload] = {.rule = &ldc_rule_host_memory_in_flight,
                            "the upload's source",
                            " before the upload was known to be complete",
                            .needs_command = true},
    [TRACE_watch_unfinished_map] = {.rule = &ldc_rule_use_after_unmap,
                                    "the mapping",
                                    " before the map was known to be complete",
                                    .needs_command = true},
    [TRACE_watch_read_mapping] = {.rule = &ldc_rule_use_after_unmap,
                                  "the mapping",
                                  ", which is for reading only",
                                  "map it for writing too"},
    [TRACE_watch_unmapped] = {.rule = &ldc_rule_use_after_unmap,
                              "the mapping",
                              " after this unmap",
                              "unmap after the last use, or copy the bytes first"},
    [TRACE_watch_task_download] =
        {.rule = &ldc_rule_host_memory_in_flight,
         "a mapped variable",
         " before it waited for this nowait construct, which copies it back",
         "first wait with 'taskwait', or use it in a task with 'depend'"},
    [TRACE_watch_task_upload] = {.rule = &ldc_rule_host_memory_in_flight,
                                 "a mapped variable",
                                 " before it waited for this nowait construct, which copies it",
                                 "first wait with 'taskwait', or use it in a task with 'depend'"},
    [TRACE_watch_stale_original] =
        {.rule = &ldc_rule_stale_data,
         "a mapped variable",
         ", whose copy on the device this region had changed",
         "copy it back first, with map(from: ...) or map(tofrom: ...) where "
         "its mapping ends, or with 'target update from(...)'; where the old values are meant, "
         "give the region a copy of its own"},
    [TRACE_watch_stale_copy] =
        {.rule = &ldc_rule_stale_data,
         "a mapped variable",
         ", which the host has changed since it was copied to the device",
         "copy it first, with 'target update to(...)' or map(always, to: ...)",
         .is_regions = true},
    [TRACE_watch_unwritten] = {.rule = &ldc_rule_uninitialized_read,
                               "a mapped variable",
                               ", which nothing has written on the device",
                               "use map(to: ...) or map(tofrom: ...) in place of 'alloc' or 'from'",
                               .is_regions = true},
    [TRACE_watch_outside] = {.rule = &ldc_rule_kernel_out_of_bounds,
                             "a mapped variable",
                             ", outside what is mapped",
                             "map a section that holds all that the region uses, or mend the index",
                             .is_regions = true},
    [TRACE_watch_host_pointer] = {.rule = &ldc_rule_kernel_out_of_bounds,
                                  "a mapped variable",
                                  NULL,
                                  "map what it points to, as in map(tofrom: p[:n])",
                                  .is_regions = true},
};

static const char *const verbs[] = {[TRACE_access_read] = "read",
                                    [TRACE_access_write] = "wrote",
                                    [TRACE_access_either] = "accessed",
                                    [TRACE_access_free] = "freed",
                                    [TRACE_access_change] = "changed"};

static const struct {
    const char *cause, *text;
} reasons[LDC_WATCH_GAPS] = {
    [TRACE_gap_partial] =
        {"partial",
         "whole pages, and a thread's four hardware watchpoints, do not cover all bytes"},
    [TRACE_gap_no_watchpoints] = {"no-watchpoints",
                                  "the system refused hardware watchpoints, which need "
                                  "kernel.perf_event_paranoid to be 2 or less"},
    [TRACE_gap_budget] = {"budget", "after its first calls, a line is watched only now and then"},
    [TRACE_gap_interrupted] = {"interrupted", "the program's own handling of signals, or other "
                                              "work on the device, was in the way"},
    [TRACE_gap_device] = {"device", "that needs a device that is the host's processor"},
};

const char *ldc_unwatched_cause(size_t reason)
{
    return reasons[reason].cause;
}

char *ldc_unwatched_describe(const LdcUnwatched gaps[LDC_WATCH_GAPS], size_t reason)
{
    const LdcUnwatched *gap = &gaps[reason];
    return gap->count ? g_strdup_printf("memory was not watched in full %" PRIu64
                                        " time%s, first at %s: %s",
                                        gap->count, ldc_plural(gap->count),
                                        ldc_location_label(gap->first), reasons[reason].text)
                      : NULL;
}

static const LdcLocation *locate_access(const LdcProcess *process, LdcWords frames)
{
    const LdcLocation *location = NULL;
    for (size_t i = 0; i < MIN(frames.count, LDC_MAX_FRAMES); i++) {
        const LdcLocation *site = ldc_process_locate(process, frames.items[i]);
        location = location ? ldc_location_called_from(location, site) : site;
    }
    return location;
}

static void word(LdcFinding *finding, const LdcRecord *record)
{
    __typeof__(*kinds) kind = kinds[record->as.access.kind];
    const char *name = record->as.access.name, *who = kind.is_regions ? "the region" : "the host";
    g_autofree char *memory = *name ? g_strdup_printf("'%s'", name) : g_strdup(kind.memory);
    int64_t offset = (int64_t)record->as.access.offset;
    if (!kind.when && offset < 0)
        ldc_finding_say(finding, "the region followed %s to host memory that is not mapped",
                        *name ? memory : "a pointer");
    else if (!kind.when)
        ldc_finding_say(finding,
                        "the region followed the pointer at byte %" PRId64
                        " of %s to host memory that is not mapped",
                        offset, memory);
    else if (record->as.access.how == TRACE_access_free)
        ldc_finding_say(finding, "the host freed %s%s", memory, kind.when);
    else
        ldc_finding_say(finding, "%s %s byte %" PRId64 " of %s (%s)%s", who,
                        verbs[record->as.access.how], offset, memory,
                        ldc_size_text(record->as.access.size), kind.when);
}

static bool is_unfinished(const LdcCommand *command)
{
    return command && command->is_ordered && !command->was_gated &&
           command->order_epoch == command->call.process->order_epoch &&
           !ldc_stamp_is_complete(&command->stamp);
}

static void on_watched(void *data, LdcProcess *process, LdcCommand *command,
                       const LdcRecord *record)
{
    LdcReport *report = data;
    const LdcLocation *location = ldc_process_locate(process, record->site);
    if (record->kind == LDC_RECORD_UNWATCHED) {
        LdcUnwatched *gap = &report->unwatched[record->as.access.kind];
        gap->first = gap->count++ ? gap->first : location;
        return;
    }
    __typeof__(*kinds) kind = kinds[record->as.access.kind];
    if (kind.needs_command && !is_unfinished(command))
        return;
    LdcCall call = {.process = process,
                    .location = location,
                    .time = record->time,
                    .scope = ldc_scopes_current(process)};
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = kind.rule,
                                           .call = &call,
                                           .command = kind.needs_command ? command : NULL,
                                           .other = *record->as.access.name
                                                        ? g_intern_string(record->as.access.name)
                                                        : NULL});
    report->is_call_explained = false; // this is no call
    if (!finding)
        return;
    word(finding, record);
    const LdcLocation *access = locate_access(process, record->as.access.frames);
    // A device's code is in a file that is gone by now.
    if (access && !kind.is_regions)
        ldc_finding_remark(finding, access, "the access was here");
    ldc_finding_fix(finding, "%s",
                    kind.fix ? kind.fix : LDC_WORDING(ldc_command_api(command), early_access_fix));
}

static const LdcObserver observer = {.watched = on_watched};

const LdcRule ldc_rule_use_after_unmap = {"use-after-unmap", LDC_ERROR, &observer};
const LdcRule ldc_rule_stale_data = {"stale-data", LDC_WARNING, NULL};
