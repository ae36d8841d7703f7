// Findings as one JSON object.
#include "analyzer/views/check/check.h"
#include "analyzer/views/check/ranks.h"

// An output into memory, for the fields that hold what the text format prints.
typedef struct {
    LdcOutput output;
    char *text;
    size_t size;
} Printed;

static LdcOutput *begin_text(Printed *printed)
{
    FILE *stream = open_memstream(&printed->text, &printed->size);
    if (!stream)
        g_error("out of memory");
    ldc_output_init(&printed->output, stream);
    return &printed->output;
}

static json_object *end_text(Printed *printed)
{
    fclose(printed->output.stream);
    ldc_output_clear(&printed->output);
    json_object *text = ldc_json_string(g_strchomp(printed->text));
    free(printed->text);
    return text;
}

static json_object *backtrace_to_json(const LdcLocation *location)
{
    size_t count;
    const LdcStackFrame *frames = ldc_location_frames(location, &count);
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        const LdcFrame *frame = &frames[i].frame;
        json_object *object = json_object_new_object();
        ldc_json_add(object, "module", ldc_json_string(frames[i].module));
        ldc_json_add(object, "offset", json_object_new_uint64(frames[i].offset));
        ldc_json_add(object, "function", ldc_json_string(frame->function));
        g_autofree char *name = ldc_frame_name(&frames[i]);
        ldc_json_add(object, "name", ldc_json_string(name));
        ldc_json_add(object, "file", ldc_json_string(frame->file));
        ldc_json_add(object, "line", frame->file ? json_object_new_int64(frame->line) : NULL);
        json_object_array_add(array, object);
    }
    return array;
}

static json_object *kernel_to_json(const LdcFinding *finding)
{
    if (!finding->kernel)
        return NULL;
    json_object *object = json_object_new_object();
    ldc_json_add(object, "name", ldc_json_string(finding->kernel));
    ldc_json_add(object, "line",
                 finding->kernel_line ? json_object_new_int64(finding->kernel_line) : NULL);
    ldc_json_add(object, "file", ldc_json_string(finding->kernel_file));
    ldc_json_add(object, "recorded_line",
                 finding->recorded_line ? json_object_new_int64(finding->recorded_line) : NULL);
    ldc_json_add(object, "recorded_file", ldc_json_string(finding->recorded_file));
    ldc_json_add(object, "text", ldc_json_string(finding->kernel_text));
    ldc_json_add(object, "first", ldc_json_string(finding->first));
    if (finding->operator_name)
        ldc_json_add(object, "operator", ldc_json_string(finding->operator_name));
    return object;
}

static json_object *remarks_to_json(const GArray *remarks)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < remarks->len; i++) {
        const LdcRemark *remark = &g_array_index(remarks, LdcRemark, i);
        json_object *object = json_object_new_object();
        ldc_json_add(object, "message", ldc_json_string(remark->text));
        ldc_json_add(object, "host", ldc_location_to_json(remark->location));
        json_object_array_add(array, object);
    }
    return array;
}

static json_object *finding_to_json(const LdcFinding *finding)
{
    json_object *object = json_object_new_object();
    ldc_json_add(object, "rule", json_object_new_string(finding->rule->name));
    ldc_json_add(object, "severity", json_object_new_string(ldc_severity_name(finding->severity)));
    ldc_json_add(object, "message", ldc_json_string(finding->message));
    ldc_json_add(object, "count", json_object_new_uint64(finding->count));
    ldc_json_add(object, "ranks", ldc_ranks_to_json(finding));
    ldc_json_add(object, "host", ldc_location_to_json(finding->location));
    ldc_json_add(object, "kernel", kernel_to_json(finding));
    ldc_json_add(object, "related", remarks_to_json(finding->remarks));
    ldc_json_add(object, "log", ldc_json_string(finding->log));
    ldc_json_add(object, "fix", ldc_json_string(finding->fix));
    ldc_json_add(object, "backtrace", backtrace_to_json(finding->location));
    ldc_json_add(object, "time_ns",
                 finding->call_time ? json_object_new_int64(finding->call_time) : NULL);
    ldc_json_add(object, "test", ldc_json_string(g_quark_to_string(finding->scope.test)));
    ldc_json_add(object, "range", ldc_json_string(g_quark_to_string(finding->scope.range)));
    ldc_json_add(object, "mark", ldc_json_string(g_quark_to_string(finding->scope.mark)));
    Printed printed;
    ldc_check_print_finding(begin_text(&printed), finding);
    ldc_json_add(object, "text", end_text(&printed));
    return object;
}

static json_object *guards_to_json(const LdcGuards *guards)
{
    if (!guards->is_on)
        return NULL;
    json_object *object = json_object_new_object(), *gaps = json_object_new_array();
    for (const LdcUnguarded *gap = guards->gaps; gap < guards->gaps + LDC_GUARD_GAPS; gap++) {
        if (!gap->launches)
            continue;
        json_object *entry = json_object_new_object();
        ldc_json_add(entry, "cause", ldc_json_string(gap->cause));
        ldc_json_add(entry, "launches", json_object_new_uint64(gap->launches));
        ldc_json_add(entry, "kernel", ldc_json_string(gap->first_kernel));
        ldc_json_add(entry, "memory", ldc_json_string(gap->first_memory));
        json_object_array_add(gaps, entry);
    }
    ldc_json_add(object, "guarded_launches", json_object_new_uint64(guards->guarded_launches));
    ldc_json_add(object, "unguarded_launches", json_object_new_uint64(guards->unguarded_launches));
    ldc_json_add(object, "unguarded", gaps);
    return object;
}

static json_object *unwatched_to_json(const LdcUnwatched *gaps)
{
    json_object *object = json_object_new_object();
    for (size_t i = 0; i < LDC_WATCH_GAPS; i++) {
        if (gaps[i].count)
            ldc_json_add(object, ldc_unwatched_cause(i), json_object_new_uint64(gaps[i].count));
    }
    return object;
}

json_object *ldc_verdict_to_json(const LdcVerdict *verdict)
{
    const LdcReport *report = verdict->report;
    const LdcKernelCoverage *total = &report->coverage.total;
    json_object *findings = json_object_new_array(), *caveats = json_object_new_array();
    for (guint i = 0; i < verdict->findings->len; i++)
        json_object_array_add(findings, finding_to_json(verdict->findings->pdata[i]));
    for (guint i = 0; i < verdict->caveats->len; i++)
        json_object_array_add(caveats, ldc_json_string(verdict->caveats->pdata[i]));

    json_object *object = json_object_new_object();
    ldc_json_add(object, "complete",
                 json_object_new_boolean(ldc_totals_is_complete(verdict->totals)));
    ldc_json_add(object, "lost_events", json_object_new_uint64(verdict->totals->lost_events));
    ldc_json_add(object, "unrecorded_processes",
                 json_object_new_uint64(verdict->totals->recording.unrecorded));
    ldc_json_add(object, "calls", json_object_new_uint64(verdict->totals->calls));
    ldc_json_add(object, "paused_calls", json_object_new_uint64(report->paused_calls));
    ldc_json_add(object, "launches", json_object_new_uint64(total->launches));
    ldc_json_add(object, "unanalyzed_launches", json_object_new_uint64(total->unanalyzed));
    ldc_json_add(object, "undecided_launches", json_object_new_uint64(total->undecided));
    ldc_json_add(object, "partly_simulated_launches",
                 json_object_new_uint64(report->coverage.partly_simulated_launches));
    ldc_json_add(object, "coverage", ldc_coverage_to_json(&report->coverage));
    ldc_json_add(object, "guards", guards_to_json(&report->guards));
    ldc_json_add(object, "unwatched", unwatched_to_json(report->unwatched));
    ldc_json_add(object, "suppressed", json_object_new_uint64(verdict->suppressed));
    Printed printed;
    ldc_check_print_summary(begin_text(&printed), verdict);
    ldc_json_add(object, "summary", end_text(&printed));
    ldc_json_add(object, "caveats", caveats);
    ldc_json_add(object, "post_mortem", ldc_post_mortem_to_json(verdict->post_mortem));
    ldc_json_add(object, "findings", findings);
    return object;
}

void ldc_check_print_json(LdcOutput *output, const LdcVerdict *verdict)
{
    ldc_output_json(output, ldc_verdict_to_json(verdict), true);
}
