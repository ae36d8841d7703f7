// Compares an argument number by number, or by its digests. Only bytes that hold a value count, and
// only those that the launch reads or has written.
#include "analyzer/views/diff/matches.h"
#include "analyzer/values/values.h"

#include <math.h>
#include <string.h>

static const char no_value[] = "the bytes may hold no value yet";
static const char not_read[] = "the launch may not read the bytes that differ";
static const char not_written[] = "the launch may not have written the bytes that differ";
static const char no_type[] = "the type is unknown, so the tolerance cannot apply";
static const char no_writer[] = "no launch is known to have written the bytes that differ";
static const char other_uploads[] = "the host may have uploaded the bytes that differ";
static const char addresses[] = "the bytes that differ may be addresses";
static const char disturbed[] = "another thread may have changed the captured bytes";
static const char unsure[] = "the bytes that differ may be part of no number, as in a union";
static const char one_longer[] = "the launch may not touch the bytes that only one run has";
static const char padding[] = "the bytes that differ may be padding";

// Devices add up squares in different orders.
static const double float_norm_error = 1e-5, double_norm_error = 1e-12;

static bool are_close(long double a, long double b, LdcTolerance tolerance)
{
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabsl(a - b) <= tolerance.absolute + tolerance.relative * fabsl(a);
}

static void note_deviation(LdcDeviation *deviation, double a, double b)
{
    if (!isfinite(a) || !isfinite(b))
        return;
    deviation->absolute = fmax(deviation->absolute, fabs(a - b));
    deviation->scale = fmax(deviation->scale, fmax(fabs(a), fabs(b)));
}

// Walks over the numbers of one excerpt, or over its bytes where there is no type.
typedef struct {
    const LdcArgumentSummary *argument;
    const LdcMark *marks; // of one element, borrowed from the other run where this has no type
    size_t mark_count, element_size;
    LdcReader reader, before;
    uint64_t end;
    LdcRange number;
    LdcMark mark;
    const uint8_t *bytes; // of the number
} Cursor;

static void cursor_clear(Cursor *cursor)
{
    ldc_reader_clear(&cursor->reader);
    ldc_reader_clear(&cursor->before);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cursor, cursor_clear)

static Cursor cursor_of(const LdcArgumentPair *pair, size_t side, size_t moment, uint64_t limit)
{
    const LdcArgumentSummary *argument = pair->arguments[side];
    size_t owner = argument->is_typed ? side : !side;
    const LdcArgumentSummary *typed = pair->arguments[owner];
    LdcRange range = argument->excerpts[moment].range;
    return (Cursor){
        .argument = argument,
        .marks = typed->is_typed ? ldc_summary_bytes(pair->launches[owner], typed->marks) : NULL,
        .mark_count = typed->marks.size,
        .element_size = typed->element_size,
        .reader = ldc_reader_open(&argument->excerpts[moment], pair->launches[side]),
        .before = ldc_reader_open(&argument->excerpts[LDC_BEFORE], pair->launches[side]),
        .end = range.begin + MIN(range.end - range.begin, limit),
        .number = {range.begin, range.begin},
    };
}

static LdcType type_at(const Cursor *cursor)
{
    return cursor->marks ? ldc_mark_type(cursor->mark)
                         : (LdcType){.kind = LDC_TYPE_UNSIGNED, .size = 1};
}

static bool step(Cursor *cursor)
{
    uint64_t offset = cursor->number.end;
    for (; cursor->marks && offset < cursor->end; offset++) {
        size_t index = offset % cursor->element_size;
        if ((cursor->mark = index < cursor->mark_count ? cursor->marks[index] : LDC_MARK_UNSURE))
            break;
    }
    cursor->number = (LdcRange){offset, offset + type_at(cursor).size};
    return cursor->number.end <= cursor->end &&
           (cursor->bytes = ldc_reader_get(&cursor->reader, cursor->number));
}

// How sure it is that the launch read a number as its input, or wrote it as its output.
typedef struct {
    enum { CERTAINTY_NONE, CERTAINTY_MAYBE, CERTAINTY_SURE } strength;
    const char *doubt; // why the certainty is only CERTAINTY_MAYBE
} Certainty;

static Certainty sure_unless(const char *doubt)
{
    return (Certainty){doubt ? CERTAINTY_MAYBE : CERTAINTY_SURE, doubt};
}

static Certainty input_certainty(const Cursor *cursor)
{
    const LdcArgumentSummary *argument = cursor->argument;
    const LdcHistory *history = &argument->history;
    if (argument->holds == LDC_HOLDS_VALUE)
        return sure_unless(cursor->marks || cursor->end <= sizeof(uint64_t) ? NULL : padding);
    if (!ldc_range_contains(history->extents[LDC_READ], cursor->number))
        return (Certainty){0};
    if (cursor->number.end <= history->sure_end && argument->is_input)
        return sure_unless(NULL);
    return cursor->number.end <= history->written_end
               ? sure_unless(argument->is_input ? no_value : not_read)
               : (Certainty){0};
}

static Certainty output_certainty(Cursor *cursor)
{
    const LdcHistory *history = &cursor->argument->history;
    const uint8_t *old = ldc_reader_get(&cursor->before, cursor->number);
    bool has_changed =
        old && memcmp(old, cursor->bytes, cursor->number.end - cursor->number.begin) != 0;
    // A store through another argument may have landed there, or one of another queue.
    if (!ldc_range_contains(history->extents[LDC_WRITE], cursor->number))
        return has_changed ? sure_unless(not_written) : (Certainty){0};
    if (history->is_filled || has_changed)
        return sure_unless(NULL);
    // A store of the value that was there already changes nothing.
    return !old || history->may_rewrite ? sure_unless(not_written) : (Certainty){0};
}

static Certainty download_certainty(const LdcArgumentPair *pair, size_t side, const Cursor *cursor)
{
    const LdcHistory *history = &cursor->argument->history;
    if (pair->launches[side]->kind == LDC_SUMMARY_LONE_DOWNLOAD)
        return sure_unless(no_writer);
    if (cursor->argument->may_hold_addresses)
        return sure_unless(addresses);
    if (history->is_filled && ldc_range_contains(history->extents[LDC_WRITE], cursor->number))
        return sure_unless(NULL);
    if (cursor->number.end > history->sure_end)
        return sure_unless(not_written);
    return sure_unless(history->uploads == pair->arguments[!side]->history.uploads ? NULL
                                                                                   : other_uploads);
}

static Certainty certainty_of(const LdcArgumentPair *pair, size_t side, Cursor *cursor,
                              size_t moment)
{
    return moment == LDC_BEFORE                            ? input_certainty(cursor)
           : ldc_summary_is_transfer(pair->launches[side]) ? download_certainty(pair, side, cursor)
                                                           : output_certainty(cursor);
}

// A number is an output if either run wrote it, but an input only if both read it.
static Certainty certainty_of_both(const LdcArgumentPair *pair, Cursor *a, Cursor *b, size_t moment)
{
    Certainty first = certainty_of(pair, 0, a, moment), second = certainty_of(pair, 1, b, moment);
    Certainty certainty =
        (first.strength < second.strength) == (moment == LDC_AFTER) ? second : first;
    if (certainty.strength != CERTAINTY_SURE)
        return certainty;
    if (a->argument->is_disturbed || b->argument->is_disturbed)
        return sure_unless(disturbed);
    return sure_unless(a->mark == LDC_MARK_UNSURE || b->mark == LDC_MARK_UNSURE ? unsure : NULL);
}

static LdcEvidence evidence_at(Cursor *cursor)
{
    LdcRange shown = cursor->number, all = cursor->reader.excerpt.range;
    if (!cursor->marks) {
        shown.begin -= (shown.begin - all.begin) % LDC_FIRST_BYTES;
        shown.end = MIN(shown.begin + LDC_FIRST_BYTES, all.end);
    }
    LdcEvidence evidence = {shown.begin, cursor->mark, (uint8_t)(shown.end - shown.begin), {0}};
    const uint8_t *bytes = ldc_reader_get(&cursor->reader, shown);
    if (bytes)
        memcpy(evidence.bytes, bytes, evidence.size);
    return evidence;
}

static void match_numbers(LdcMatch *match, Cursor *a, Cursor *b, Certainty certainty,
                          LdcTolerance tolerance)
{
    LdcType first = type_at(a), second = type_at(b);
    long double x = ldc_value_number(&first, a->bytes), y = ldc_value_number(&second, b->bytes);
    bool is_float = first.kind == LDC_TYPE_FLOAT || second.kind == LDC_TYPE_FLOAT;
    if (is_float && certainty.strength == CERTAINTY_SURE)
        note_deviation(&match->deviation, (double)x, (double)y);
    const char *reason = certainty.doubt                                ? certainty.doubt
                         : !a->marks && ldc_tolerance_is_set(tolerance) ? no_type
                                                                        : NULL;
    LdcAgreement agreement = are_close(x, y, (LdcTolerance){0})       ? LDC_AGREEMENT_SAME
                             : is_float && are_close(x, y, tolerance) ? LDC_AGREEMENT_CLOSE
                             : reason                                 ? LDC_AGREEMENT_UNCLEAR
                                                                      : LDC_AGREEMENT_DIFFERENT;
    if (agreement > match->agreement)
        *match = (LdcMatch){
            agreement, .reason = reason, {evidence_at(a), evidence_at(b)}, match->deviation};
}

LdcMatch ldc_match_excerpts(const LdcArgumentPair *pair, size_t moment, LdcTolerance tolerance,
                            uint64_t limit)
{
    LdcMatch match = {0};
    g_auto(Cursor) a = cursor_of(pair, 0, moment, limit);
    g_auto(Cursor) b = cursor_of(pair, 1, moment, limit);
    if (a.number.begin != b.number.begin)
        return match;
    // Under a tolerance, the largest error is wanted too.
    bool is_exact = !ldc_tolerance_is_set(tolerance);
    while (!(is_exact && match.agreement == LDC_AGREEMENT_DIFFERENT) && step(&a) && step(&b)) {
        if (is_exact && match.agreement && a.mark == b.mark &&
            memcmp(a.bytes, b.bytes, a.number.end - a.number.begin) == 0)
            continue;
        Certainty certainty = certainty_of_both(pair, &a, &b, moment);
        if (certainty.strength != CERTAINTY_NONE)
            match_numbers(&match, &a, &b, certainty, tolerance);
    }
    return match;
}

static bool statistics_agree(const LdcArgumentPair *pair, size_t moment, LdcTolerance tolerance)
{
    const LdcStatistics *a = &pair->arguments[0]->digests[moment].statistics,
                        *b = &pair->arguments[1]->digests[moment].statistics;
    bool is_double = MIN(pair->arguments[0]->float_size, pair->arguments[1]->float_size) > 4;
    // The largest change of the norm that is possible while every element is within the tolerance.
    LdcTolerance of_norm = {tolerance.relative + (is_double ? double_norm_error : float_norm_error),
                            tolerance.absolute * sqrt((double)a->count)};
    return a->nans == b->nans && a->infinities == b->infinities &&
           (!a->nans || a->first_nan == b->first_nan) &&
           (!a->infinities || a->first_infinity == b->first_infinity) &&
           are_close(a->minimum, b->minimum, tolerance) &&
           are_close(a->maximum, b->maximum, tolerance) &&
           (isnan(a->norm) || isnan(b->norm) || are_close(a->norm, b->norm, of_norm));
}

static LdcDeviation deviation_of(const LdcStatistics *a, const LdcStatistics *b)
{
    LdcDeviation deviation = {0};
    double root = sqrt((double)a->count);
    note_deviation(&deviation, a->minimum, b->minimum);
    note_deviation(&deviation, a->maximum, b->maximum);
    note_deviation(&deviation, a->norm / root, b->norm / root);
    return deviation;
}

static LdcMatch unclear(const char *reason)
{
    return (LdcMatch){.agreement = LDC_AGREEMENT_UNCLEAR, .reason = reason};
}

// Whether both launches were given the same bytes, and have left the padding among them alone.
static bool keeps_padding(const LdcArgumentSummary *a, const LdcArgumentSummary *b)
{
    return a->history.skips_padding && b->history.skips_padding && a->has_digest[LDC_BEFORE] &&
           b->has_digest[LDC_BEFORE] && a->digests[LDC_BEFORE].hash == b->digests[LDC_BEFORE].hash;
}

// Compares the digests as if each byte of them counted.
static LdcMatch match_whole(const LdcArgumentPair *pair, size_t moment, LdcTolerance tolerance)
{
    const LdcArgumentSummary *a = pair->arguments[0], *b = pair->arguments[1];
    const LdcStatistics *x = &a->digests[moment].statistics, *y = &b->digests[moment].statistics;
    bool has_statistics =
        a->has_statistics[moment] && b->has_statistics[moment] && x->count == y->count;
    bool is_one_size = a->digests[moment].size == b->digests[moment].size;
    if (!a->has_digest[moment] || !b->has_digest[moment] || !(is_one_size || has_statistics))
        return (LdcMatch){0};
    if (is_one_size && a->digests[moment].hash == b->digests[moment].hash)
        return (LdcMatch){.agreement = LDC_AGREEMENT_SAME};
    if ((a->makeup.has_holes || b->makeup.has_holes) && !keeps_padding(a, b))
        return unclear(padding);
    LdcMatch match = {.agreement = LDC_AGREEMENT_DIFFERENT};
    if (has_statistics) {
        match.deviation = deviation_of(x, y);
        if (!statistics_agree(pair, moment, tolerance))
            return match;
        if (ldc_tolerance_is_set(tolerance) || !is_one_size)
            match.agreement = LDC_AGREEMENT_CLOSE;
        return match.agreement == LDC_AGREEMENT_DIFFERENT && x->nans
                   ? unclear("only the bits of NaNs may differ")
                   : match;
    }
    if (!ldc_tolerance_is_set(tolerance))
        return match;
    if (a->makeup.has_floats || b->makeup.has_floats)
        return unclear("its type has no statistics that the tolerance could apply to");
    return a->is_typed || b->is_typed ? match : unclear(no_type);
}

static bool touches_all(const LdcArgumentSummary *argument, size_t moment)
{
    return ldc_range_contains(argument->history.extents[moment == LDC_AFTER ? LDC_WRITE : LDC_READ],
                              (LdcRange){0, argument->digests[moment].size});
}

static bool was_valued(const LdcArgumentPair *pair, size_t moment)
{
    const LdcArgumentSummary *a = pair->arguments[0], *b = pair->arguments[1];
    return a->history.valued_size >= a->digests[moment].size &&
           b->history.valued_size >= b->digests[moment].size;
}

// Why digests that differ may not show that the launch's input, or its output, differs; or NULL.
static const char *reason_to_doubt(const LdcArgumentPair *pair, size_t moment,
                                   LdcTolerance tolerance)
{
    const LdcArgumentSummary *a = pair->arguments[0], *b = pair->arguments[1];
    bool is_whole = touches_all(a, moment) && touches_all(b, moment);
    if (moment == LDC_BEFORE)
        return !was_valued(pair, moment)                  ? no_value
               : is_whole && (a->is_input || b->is_input) ? NULL
                                                          : not_read;
    if (is_whole && (a->history.is_filled || b->history.is_filled))
        return NULL;
    LdcAgreement before = match_whole(pair, LDC_BEFORE, tolerance).agreement;
    return before == LDC_AGREEMENT_SAME || before == LDC_AGREEMENT_CLOSE ? NULL : not_written;
}

LdcMatch ldc_match_digests(const LdcArgumentPair *pair, size_t moment, LdcTolerance tolerance)
{
    LdcMatch match = match_whole(pair, moment, tolerance);
    const char *reason = match.agreement == LDC_AGREEMENT_DIFFERENT
                             ? reason_to_doubt(pair, moment, tolerance)
                             : NULL;
    if (reason)
        match = unclear(reason);
    match.is_of_digests = true;
    return match;
}

// A port may have numbers of another width.
static uint64_t number_size(const LdcArgumentPair *pair, size_t side)
{
    const LdcArgumentSummary *argument = pair->arguments[side];
    if (!argument->is_typed || !pair->arguments[!side]->is_typed)
        return 1;
    if (argument->float_size)
        return argument->float_size;
    LdcMark first =
        argument->marks.size ? *ldc_summary_bytes(pair->launches[side], argument->marks) : 0;
    return first && first != LDC_MARK_UNSURE ? ldc_mark_type(first).size : 1;
}

LdcMatch ldc_match_lengths(const LdcArgumentPair *pair, size_t moment)
{
    for (size_t side = 0; side < 2; side++) {
        const LdcArgumentSummary *longer = pair->arguments[side], *other = pair->arguments[!side];
        uint64_t end = longer->history.extents[moment == LDC_AFTER ? LDC_WRITE : LDC_READ].end;
        if (!longer->has_digest[moment] || !other->has_digest[moment] ||
            end / number_size(pair, side) <= other->digests[moment].size / number_size(pair, !side))
            continue;
        bool is_sure = moment == LDC_AFTER && longer->history.is_filled &&
                       (longer->element_size == other->element_size ||
                        (longer->float_size && other->float_size));
        return (LdcMatch){.agreement = is_sure ? LDC_AGREEMENT_DIFFERENT : LDC_AGREEMENT_UNCLEAR,
                          .is_of_digests = true,
                          .is_of_lengths = true,
                          .reason = one_longer};
    }
    return (LdcMatch){0};
}
