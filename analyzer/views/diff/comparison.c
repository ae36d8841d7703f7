// Pairs the arguments of two launches, and compares sizes, scalars, inputs and outputs in turn.
#include "analyzer/views/diff/comparison.h"

#include <string.h>

#define NO_PARTNER SIZE_MAX

typedef struct {
    LdcTolerance tolerance;
    uint64_t limit; // of the bytes of an excerpt that are read
} Terms;

static void note(LdcComparison *comparison, LdcDiffRemark remark)
{
    LdcAgreement agreement = remark.match.agreement;
    if (agreement > comparison->worst.match.agreement)
        comparison->worst = remark;
    if (remark.aspect == LDC_ASPECT_OUTPUT) {
        if (ldc_deviation_relative(remark.match.deviation) >
            ldc_deviation_relative(comparison->largest.match.deviation))
            comparison->largest = remark;
        return;
    }
    comparison->has_close_input |= agreement == LDC_AGREEMENT_CLOSE;
    if (agreement == LDC_AGREEMENT_UNCLEAR && !comparison->suspect.match.agreement)
        comparison->suspect = remark;
}

static LdcMatch match_of(bool is_same)
{
    return (LdcMatch){.agreement = is_same ? LDC_AGREEMENT_SAME : LDC_AGREEMENT_DIFFERENT};
}

static void compare_sizes(LdcComparison *comparison, LdcAspect aspect, const uint64_t a[3],
                          const uint64_t b[3])
{
    note(comparison, (LdcDiffRemark){aspect, .match = match_of(memcmp(a, b, 3 * sizeof *a) == 0)});
}

static size_t find_name(const LdcSummary *launch, const char *name, size_t guess)
{
    for (size_t i = 0; name && i < launch->argument_count; i++) {
        size_t index = (guess + i) % launch->argument_count;
        if (launch->arguments[index].name == name)
            return index;
    }
    return NO_PARTNER;
}

// Pairs the arguments by name where one launch has all the names of the other, and else by
// position. If the counts differ, local memory is skipped, since not every interface passes it as
// an argument.
static void pair_arguments(const LdcSummary *a, const LdcSummary *b, size_t *partners)
{
    size_t named = 0;
    for (size_t i = 0; i < a->argument_count; i++) {
        partners[i] = find_name(b, a->arguments[i].name, i);
        named += partners[i] != NO_PARTNER;
    }
    if (named == MIN(a->argument_count, b->argument_count))
        return;
    bool skips = a->argument_count != b->argument_count;
    for (size_t i = 0, next = 0; i < a->argument_count; i++) {
        while (skips && next < b->argument_count && b->arguments[next].holds == LDC_HOLDS_LOCAL)
            next++;
        bool is_skipped = skips && a->arguments[i].holds == LDC_HOLDS_LOCAL;
        partners[i] = is_skipped || next == b->argument_count ? NO_PARTNER : next++;
    }
}

static LdcMatch match_scalars(const LdcArgumentPair *pair, LdcTolerance tolerance)
{
    const LdcArgumentSummary *a = pair->arguments[0], *b = pair->arguments[1];
    if (a->holds == LDC_HOLDS_NOTHING || b->holds == LDC_HOLDS_NOTHING)
        return (LdcMatch){0};
    // Without a type, a NULL pointer looks like a value.
    if (a->holds != b->holds)
        return (a->holds == LDC_HOLDS_VALUE && !a->is_typed) ||
                       (b->holds == LDC_HOLDS_VALUE && !b->is_typed)
                   ? (LdcMatch){0}
                   : match_of(false);
    return a->holds == LDC_HOLDS_VALUE ? ldc_match_excerpts(pair, LDC_BEFORE, tolerance, UINT64_MAX)
                                       : match_of(a->size == b->size);
}

static bool holds_all_input(const LdcArgumentSummary *argument, uint64_t limit)
{
    const LdcHistory *history = &argument->history;
    uint64_t end = MIN(argument->excerpts[LDC_BEFORE].range.end, limit);
    return history->extents[LDC_READ].end <= MIN(end, history->written_end);
}

static bool holds_all_digested(const LdcArgumentSummary *argument, size_t moment, uint64_t limit)
{
    return argument->has_digest[moment] &&
           argument->digests[moment].size <= MIN(argument->excerpts[moment].range.end, limit);
}

static void count_buffer(LdcCompared *coverage, LdcAgreement digests, bool is_whole, bool is_seen)
{
    if (digests == LDC_AGREEMENT_SAME || digests == LDC_AGREEMENT_DIFFERENT)
        coverage->by_hash++;
    else if (is_whole)
        coverage->by_elements++;
    else if (digests == LDC_AGREEMENT_CLOSE)
        coverage->by_statistics++;
    else if (is_seen)
        coverage->by_first_bytes++;
    else
        coverage->unseen_buffers++;
}

static void compare_memory(LdcComparison *comparison, const LdcArgumentPair *pair,
                           LdcDiffRemark remark, Terms terms)
{
    const LdcArgumentSummary *a = pair->arguments[0], *b = pair->arguments[1];
    bool is_input = remark.aspect == LDC_ASPECT_INPUT;
    size_t moment = is_input ? LDC_BEFORE : LDC_AFTER;
    LdcDirection direction = is_input ? LDC_READ : LDC_WRITE;
    bool is_idle[] = {ldc_range_is_empty(a->history.extents[direction]),
                      ldc_range_is_empty(b->history.extents[direction])};
    bool reaches_below = a->history.reaches_below[direction] || b->history.reaches_below[direction];
    if (is_idle[0] && is_idle[1] && !reaches_below)
        return;
    LdcMatch digests = ldc_match_digests(pair, moment, terms.tolerance);
    uint64_t limit = digests.agreement == LDC_AGREEMENT_SAME ? LDC_MAX_SAMPLE_BYTES : terms.limit;
    LdcMatch samples = ldc_match_excerpts(pair, moment, terms.tolerance, limit);
    bool is_covered =
        is_input && samples.agreement && holds_all_input(a, limit) && holds_all_input(b, limit);
    bool is_whole = holds_all_digested(a, moment, limit) && holds_all_digested(b, moment, limit);
    // Every number was compared, so hashes that still differ do so only in bytes such as padding.
    bool is_settled = is_whole && samples.agreement != LDC_AGREEMENT_UNCLEAR;
    if ((is_settled && digests.agreement != LDC_AGREEMENT_SAME) ||
        (is_input && (is_idle[0] || is_idle[1] || is_covered) &&
         digests.agreement == LDC_AGREEMENT_UNCLEAR))
        digests = (LdcMatch){0};
    LdcMatch lengths = ldc_match_lengths(pair, moment);
    comparison->has_partial_input |=
        is_input && (reaches_below || (!is_covered && !is_whole && !digests.agreement));
    if (lengths.agreement || (reaches_below && a->has_digest[moment] && b->has_digest[moment]))
        comparison->coverage.in_part++;
    else
        count_buffer(&comparison->coverage, digests.agreement, is_whole, samples.agreement);
    remark.match = samples;
    note(comparison, remark);
    remark.match = digests;
    note(comparison, remark);
    remark.match = lengths;
    note(comparison, remark);
}

static void compare_arguments(LdcComparison *comparison, const LdcArgumentPair *pair,
                              LdcDiffRemark remark, Terms terms)
{
    bool is_memory = pair->arguments[0]->holds == LDC_HOLDS_MEMORY &&
                     pair->arguments[1]->holds == LDC_HOLDS_MEMORY;
    if (is_memory && remark.aspect != LDC_ASPECT_SCALAR)
        compare_memory(comparison, pair, remark, terms);
    if (is_memory || remark.aspect != LDC_ASPECT_SCALAR)
        return;
    remark.match = match_scalars(pair, terms.tolerance);
    note(comparison, remark);
    comparison->coverage.scalars += remark.match.agreement != LDC_AGREEMENT_UNSEEN;
    comparison->coverage.unseen_arguments += remark.match.agreement == LDC_AGREEMENT_UNSEEN;
}

// A difference between transfers is less sure than one between launches: the same parameter index
// of two kernels may be different arguments, and the third downloads of two runs may be unrelated.
static LdcComparison compare_transfers(const LdcSummary *a, const LdcSummary *b,
                                       LdcTolerance tolerance)
{
    LdcComparison comparison = {0};
    const LdcArgumentSummary *x = a->arguments, *y = b->arguments;
    if (!a->is_sure || !b->is_sure || x->size != y->size ||
        (x->name && y->name && x->name != y->name))
        return comparison;
    bool is_upload = a->kind == LDC_SUMMARY_UPLOAD;
    LdcArgumentPair pair = {{a, b}, {x, y}};
    comparison.worst =
        (LdcDiffRemark){is_upload ? LDC_ASPECT_INPUT : LDC_ASPECT_OUTPUT,
                        .match = ldc_match_excerpts(&pair, is_upload ? LDC_BEFORE : LDC_AFTER,
                                                    tolerance, UINT64_MAX)};
    comparison.coverage.transfers = comparison.worst.match.agreement != LDC_AGREEMENT_UNSEEN;
    return comparison;
}

static LdcComparison compare(const LdcSummary *a, const LdcSummary *b, Terms terms)
{
    if (ldc_summary_is_transfer(a))
        return compare_transfers(a, b, terms.tolerance);
    LdcComparison comparison = {.coverage.launches = 1};
    compare_sizes(&comparison, LDC_ASPECT_GLOBAL_SIZE, a->grid.global, b->grid.global);
    if (a->grid.local[0] && b->grid.local[0])
        compare_sizes(&comparison, LDC_ASPECT_LOCAL_SIZE, a->grid.local, b->grid.local);
    compare_sizes(&comparison, LDC_ASPECT_OFFSET, a->grid.offset, b->grid.offset);
    if (!a->is_sure || !b->is_sure) {
        comparison.coverage.unsure_launches = 1;
        return comparison;
    }
    comparison.coverage.unanalyzed_launches = !a->is_analyzed || !b->is_analyzed;

    g_autofree size_t *partners = g_new0(size_t, a->argument_count);
    pair_arguments(a, b, partners);
    size_t unpaired = a->argument_count + b->argument_count;
    for (LdcAspect aspect = LDC_ASPECT_SCALAR; aspect <= LDC_ASPECT_OUTPUT; aspect++) {
        for (size_t i = 0; i < a->argument_count; i++) {
            if (partners[i] == NO_PARTNER)
                continue;
            unpaired -= aspect == LDC_ASPECT_SCALAR ? MIN(unpaired, 2) : 0;
            LdcArgumentPair pair = {{a, b}, {&a->arguments[i], &b->arguments[partners[i]]}};
            compare_arguments(&comparison, &pair,
                              (LdcDiffRemark){aspect, .indices = {i, partners[i]}}, terms);
        }
    }
    comparison.coverage.unseen_arguments += unpaired;
    comparison.has_partial_input |= comparison.coverage.unseen_arguments > 0;
    return comparison;
}

LdcComparison ldc_compare_launches(const LdcSummary *a, const LdcSummary *b, LdcTolerance tolerance)
{
    return compare(a, b, (Terms){tolerance, UINT64_MAX});
}

bool ldc_launches_agree(const LdcSummary *a, const LdcSummary *b, LdcTolerance tolerance,
                        LdcComparison *comparison)
{
    *comparison = compare(a, b, (Terms){tolerance, LDC_MAX_SAMPLE_BYTES});
    if (!ldc_comparison_differs(comparison))
        *comparison = ldc_compare_launches(a, b, tolerance);
    return comparison->worst.match.agreement && !ldc_comparison_differs(comparison);
}

void ldc_compared_add(LdcCompared *total, const LdcCompared *part)
{
    total->launches += part->launches;
    total->scalars += part->scalars;
    total->transfers += part->transfers;
    total->by_elements += part->by_elements;
    total->by_hash += part->by_hash;
    total->by_statistics += part->by_statistics;
    total->by_first_bytes += part->by_first_bytes;
    total->in_part += part->in_part;
    total->unseen_buffers += part->unseen_buffers;
    total->unseen_arguments += part->unseen_arguments;
    total->unsure_launches += part->unsure_launches;
    total->unanalyzed_launches += part->unanalyzed_launches;
}
