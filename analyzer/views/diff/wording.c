// Says what differs, what each run had, and how much that proves.
#include "analyzer/views/diff/wording.h"

#include "analyzer/values/print.h"

#include <inttypes.h>

char *ldc_summary_name(const LdcSummary *launch)
{
    GString *text = g_string_new(NULL);
    if (launch->kind == LDC_SUMMARY_LONE_DOWNLOAD)
        g_string_printf(text, "the download at %s", launch->site);
    else if (launch->operator_name)
        g_string_printf(text, "%s (%" PRIu64 "@%s)", launch->operator_name, launch->number,
                        launch->kernel);
    else
        g_string_printf(text, "%" PRIu64 "@%s", launch->number, launch->kernel);
    if (launch->rank >= 0)
        g_string_append_printf(text, " of rank %d", launch->rank);
    return g_string_free(text, FALSE);
}

const char *ldc_aspect_name(LdcAspect aspect)
{
    static const char *const names[] = {"global size", "local size", "global offset", "scalar",
                                        "input",       "output",     "presence"};
    return names[aspect];
}

static LdcArgumentPair pair_of(const LdcDifference *difference, const LdcDiffRemark *remark)
{
    const LdcSummary *a = difference->launches[0], *b = difference->launches[1];
    return (LdcArgumentPair){
        {a, b}, {&a->arguments[remark->indices[0]], &b->arguments[remark->indices[1]]}};
}

char *ldc_remark_argument(const LdcDifference *difference, const LdcDiffRemark *remark)
{
    const LdcSummary *launch = ldc_difference_launch(difference);
    if (remark->aspect < LDC_ASPECT_SCALAR || remark->aspect > LDC_ASPECT_OUTPUT ||
        launch->kind == LDC_SUMMARY_LONE_DOWNLOAD)
        return NULL;
    LdcArgumentPair pair = pair_of(difference, remark);
    const char *name = pair.arguments[pair.arguments[0]->name ? 0 : 1]->name;
    return name ? g_strdup(name) : g_strdup_printf("#%zu", launch->parameter + remark->indices[0]);
}

static void append_sizes(GString *text, const LdcGrid *grid, LdcAspect aspect)
{
    const uint64_t *sizes[] = {grid->global, grid->local, grid->offset};
    for (unsigned i = 0; i < grid->dimensions; i++)
        g_string_append_printf(text, "%s%" PRIu64, i ? "," : "<", sizes[aspect][i]);
    g_string_append(text, grid->dimensions ? ">" : "<>");
}

static void append_digest(GString *text, const LdcArgumentSummary *argument, size_t moment)
{
    const LdcStatistics *statistics = &argument->digests[moment].statistics;
    g_string_append_printf(text, "hash %016" PRIx64, argument->digests[moment].hash);
    if (!argument->has_statistics[moment])
        return;
    int digits = argument->float_size <= sizeof(float) ? 9 : 17;
    g_string_append_printf(text, ", minimum %.*g, maximum %.*g, norm %.*g", digits,
                           statistics->minimum, digits, statistics->maximum, digits - 2,
                           statistics->norm);
    if (statistics->nans)
        g_string_append_printf(text, ", %" PRIu64 " NaN from [%" PRIu64 "]", statistics->nans,
                               statistics->first_nan);
    if (statistics->infinities)
        g_string_append_printf(text, ", %" PRIu64 " infinite from [%" PRIu64 "]",
                               statistics->infinities, statistics->first_infinity);
}

// The number that differs, after its place.
static void append_evidence(GString *text, const LdcArgumentPair *pair, size_t side,
                            const LdcEvidence *evidence)
{
    const LdcArgumentSummary *argument = pair->arguments[side];
    uint64_t offset = evidence->offset;
    if (!evidence->mark) {
        if (offset)
            g_string_append_printf(text, "from byte %" PRIu64 ": ", offset);
        ldc_append_values(text, &(LdcValues){.bytes = evidence->bytes, .size = evidence->size});
        return;
    }
    LdcType type = evidence->mark == LDC_MARK_UNSURE
                       ? (LdcType){.kind = LDC_TYPE_UNSIGNED, .size = 1}
                       : ldc_mark_type(evidence->mark);
    size_t element = pair->arguments[argument->is_typed ? side : !side]->element_size;
    if (argument->holds == LDC_HOLDS_MEMORY)
        g_string_append_printf(text, "[%" PRIu64 "] ", offset / element);
    if (element != type.size)
        g_string_append_printf(text, "at byte %" PRIu64 " ", offset % element);
    g_string_append(text, text->len ? "= " : "");
    ldc_append_values(text, &(LdcValues){&type, evidence->bytes, type.size, false});
}

char *ldc_remark_value(const LdcDifference *difference, const LdcDiffRemark *remark, size_t side)
{
    static const char *const holdings[] = {"unknown", "a value", "memory", "NULL", "local memory"};
    if (remark->aspect == LDC_ASPECT_PRESENCE)
        return g_strdup(difference->launches[side] ? "launched" : "not launched");
    GString *text = g_string_new(NULL);
    if (remark->aspect < LDC_ASPECT_SCALAR) {
        append_sizes(text, &difference->launches[side]->grid, remark->aspect);
        return g_string_free(text, FALSE);
    }
    LdcArgumentPair pair = pair_of(difference, remark);
    const LdcArgumentSummary *argument = pair.arguments[side];
    size_t moment = remark->aspect == LDC_ASPECT_OUTPUT ? LDC_AFTER : LDC_BEFORE;
    if (argument->holds == LDC_HOLDS_LOCAL)
        g_string_printf(text, "%" PRIu64 " bytes of local memory", argument->size);
    else if (argument->holds != pair.arguments[!side]->holds)
        g_string_append(text, holdings[argument->holds]);
    else if (remark->match.is_of_lengths)
        g_string_printf(text, "%" PRIu64 " bytes long", argument->digests[moment].size);
    else if (remark->match.is_of_digests)
        append_digest(text, argument, moment);
    else
        append_evidence(text, &pair, side, &remark->match.evidence[side]);
    return g_string_free(text, FALSE);
}

const LdcDiffRemark *ldc_difference_input(const LdcDifference *difference)
{
    const LdcComparison *comparison = &difference->comparison;
    const LdcDiffRemark *remark =
        comparison->worst.aspect == LDC_ASPECT_OUTPUT ? &comparison->suspect : &comparison->worst;
    return remark->aspect == LDC_ASPECT_INPUT ? remark : NULL;
}

char *ldc_remark_writer(const LdcDifference *difference, const LdcDiffRemark *remark, size_t side)
{
    const LdcHistory *history = &pair_of(difference, remark).arguments[side]->history;
    bool is_near =
        !remark->match.is_of_digests &&
        remark->match.evidence[side].offset < history->extents[LDC_READ].begin + LDC_FIRST_BYTES;
    const LdcWriter *writer = is_near ? &history->first_writer : &history->writer;
    if (!writer->name)
        return NULL;
    return writer->number
               ? g_strdup_printf("%" PRIu64 "@%s at %s", writer->number, writer->name, writer->site)
               : g_strdup_printf("%s at %s", writer->name, writer->site);
}

char *ldc_difference_verdict(const LdcDifference *difference)
{
    const LdcComparison *comparison = &difference->comparison;
    const LdcDiffRemark *suspect = &comparison->suspect;
    LdcAspect aspect = comparison->worst.aspect;
    if (aspect == LDC_ASPECT_PRESENCE)
        return g_strdup_printf("only %s makes this launch", difference->launches[0] ? "A" : "B");
    if (aspect < LDC_ASPECT_INPUT)
        return g_strdup("the host launched the kernel differently");
    if (aspect == LDC_ASPECT_INPUT)
        return g_strdup("input already differed");
    if (ldc_summary_is_transfer(difference->launches[0]))
        return g_strdup("the host downloads different output: this kernel, or an input that "
                        "differs where it was not compared");
    if (suspect->match.agreement) {
        g_autofree char *name = ldc_remark_argument(difference, suspect);
        return g_strdup_printf("input may already have differed: '%s' is not the same, though %s",
                               name, suspect->match.reason);
    }
    if (comparison->has_partial_input)
        return g_strdup("same inputs as far as they were compared, different output: this kernel, "
                        "or an input that differs where it was not compared");
    return g_strdup(comparison->has_close_input
                        ? "inputs within the tolerance, output beyond it: this kernel, or an error "
                          "that has grown"
                        : "same inputs, different output: this kernel");
}
