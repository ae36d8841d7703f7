// The result as one JSON object.
#include "analyzer/views/diff/report.h"

#include "analyzer/views/diff/next_step.h"
#include "analyzer/views/diff/wording.h"
#include "analyzer/views/view.h"

#include <float.h>
#include <math.h>

static void add_count(json_object *object, const char *name, uint64_t count)
{
    ldc_json_add(object, name, json_object_new_uint64(count));
}

// Frees the text.
static void add_text(json_object *object, const char *name, char *text)
{
    ldc_json_add(object, name, ldc_json_string(text));
    g_free(text);
}

static void add_kernel(json_object *object, const LdcSummary *launch)
{
    ldc_json_add(object, "kernel", ldc_json_string(launch->kernel));
    if (launch->operator_name)
        ldc_json_add(object, "operator", ldc_json_string(launch->operator_name));
}

static json_object *side_to_json(const LdcDifference *difference, size_t side)
{
    const LdcSummary *launch = difference->launches[side];
    if (!launch)
        return NULL;
    const LdcDiffRemark *input = ldc_difference_input(difference);
    json_object *object = json_object_new_object();
    add_kernel(object, launch);
    add_count(object, "number", launch->number);
    add_count(object, "pid", launch->pid);
    ldc_json_add(object, "site", ldc_json_string(launch->site));
    add_text(object, "value", ldc_remark_value(difference, &difference->comparison.worst, side));
    add_text(object, "writer", input ? ldc_remark_writer(difference, input, side) : NULL);
    return object;
}

static json_object *place_to_json(const LdcDifference *difference)
{
    const LdcSummary *launch = ldc_difference_launch(difference);
    if (!launch)
        return NULL;
    json_object *object = json_object_new_object();
    add_kernel(object, launch);
    add_count(object, "number", launch->number);
    add_text(object, "arg", ldc_remark_argument(difference, &difference->comparison.worst));
    if (launch->rank >= 0)
        add_count(object, "rank", (uint64_t)launch->rank);
    return object;
}

static json_object *details_to_json(const LdcDifference *difference)
{
    if (!ldc_difference_launch(difference))
        return NULL;
    const LdcDiffRemark *input = ldc_difference_input(difference);
    json_object *object = json_object_new_object();
    ldc_json_add(object, "what",
                 ldc_json_string(ldc_aspect_name(difference->comparison.worst.aspect)));
    add_text(object, "verdict", ldc_difference_verdict(difference));
    add_text(object, "input", input ? ldc_remark_argument(difference, input) : NULL);
    ldc_json_add(object, "a", side_to_json(difference, 0));
    ldc_json_add(object, "b", side_to_json(difference, 1));
    return object;
}

static json_object *coverage_to_json(const LdcCompared *coverage)
{
    json_object *object = json_object_new_object();
    add_count(object, "launches", coverage->launches);
    add_count(object, "scalars", coverage->scalars);
    add_count(object, "transfers", coverage->transfers);
    add_count(object, "buffers_by_hash", coverage->by_hash);
    add_count(object, "buffers_by_elements", coverage->by_elements);
    add_count(object, "buffers_by_statistics", coverage->by_statistics);
    add_count(object, "buffers_by_first_bytes", coverage->by_first_bytes);
    add_count(object, "buffers_in_part", coverage->in_part);
    add_count(object, "buffers_not_compared", coverage->unseen_buffers);
    add_count(object, "arguments_not_compared", coverage->unseen_arguments);
    add_count(object, "launches_by_size_only", coverage->unsure_launches);
    add_count(object, "unanalyzed_launches", coverage->unanalyzed_launches);
    return object;
}

// The distance between two doubles can overflow, and JSON has no infinity.
static void add_error(json_object *object, const char *name, double error)
{
    ldc_json_add(object, name, json_object_new_double(fmin(error, DBL_MAX)));
}

static json_object *growth_to_json(const LdcDiffResult *result)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < result->growth_count; i++) {
        const LdcGrowthStep *step = &result->growth[i];
        json_object *object = json_object_new_object();
        ldc_json_add(object, "kernel", ldc_json_string(step->kernel));
        add_count(object, "number", step->number);
        add_text(object, "arg",
                 step->argument ? g_strdup(step->argument) : g_strdup_printf("#%zu", step->index));
        add_error(object, "absolute", step->deviation.absolute);
        add_error(object, "relative", ldc_deviation_relative(step->deviation));
        json_object_array_add(array, object);
    }
    return array;
}

static json_object *run_to_json(const LdcDiffResult *result, size_t side)
{
    json_object *object = json_object_new_object(), *notes = json_object_new_array();
    add_count(object, "launches", result->launches[side]);
    add_count(object, "unpaired_launches", result->alone[side]);
    ldc_json_add(object, "first_unpaired", place_to_json(&result->first_alone[side]));
    g_autoptr(GPtrArray) gaps = ldc_view_describe_gaps(&result->totals[side]);
    for (guint i = 0; i < gaps->len; i++)
        json_object_array_add(notes, ldc_json_string(gaps->pdata[i]));
    ldc_json_add(object, "notes", notes);
    return object;
}

static json_object *next_step_to_json(LdcNextStep next)
{
    if (!next.command)
        return NULL;
    json_object *object = json_object_new_object();
    ldc_json_add(object, "purpose", ldc_json_string(next.purpose));
    add_text(object, "command", next.command);
    return object;
}

void ldc_diff_print_json(LdcOutput *output, const LdcDiffResult *result,
                         const char *const traces[2])
{
    static const char *const outcomes[] = {[LDC_OUTCOME_SAME] = "same",
                                           [LDC_OUTCOME_UNDECIDED] = "undecided",
                                           [LDC_OUTCOME_DIFFERENT] = "different"};
    json_object *object = json_object_new_object();
    json_object *unclear = place_to_json(&result->first_unclear);
    if (unclear)
        ldc_json_add(unclear, "reason",
                     ldc_json_string(result->first_unclear.comparison.worst.match.reason));
    ldc_json_add(object, "outcome", ldc_json_string(outcomes[ldc_diff_result_outcome(result)]));
    ldc_json_add(object, "equal", json_object_new_boolean(!ldc_difference_launch(&result->first)));
    ldc_json_add(object, "first", place_to_json(&result->first));
    ldc_json_add(object, "details", details_to_json(&result->first));
    ldc_json_add(object, "complete", json_object_new_boolean(ldc_diff_result_is_complete(result)));
    ldc_json_add(object, "compared", coverage_to_json(&result->coverage));
    add_count(object, "differing_launches", result->differing);
    add_count(object, "unjudged_launches", result->unclear);
    add_count(object, "differing_transfers", result->differing_transfers);
    add_count(object, "unjudged_transfers", result->unclear_transfers);
    ldc_json_add(object, "first_unjudged", unclear);
    ldc_json_add(object, "growth", growth_to_json(result));
    ldc_json_add(object, "a", run_to_json(result, 0));
    ldc_json_add(object, "b", run_to_json(result, 1));
    ldc_json_add(object, "next", next_step_to_json(ldc_diff_next_step(result, traces)));
    ldc_output_json(output, object, true);
}
