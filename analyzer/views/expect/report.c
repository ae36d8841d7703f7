// Each failure reads like a compiler's, with the event that came nearest.
#include "analyzer/views/expect/report.h"

#include "analyzer/model/text.h"
#include "analyzer/views/expect/spelling.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    LdcOutput *output;
    LdcEvents *events;
} Report;

static const LdcTracedCall *find_namesake(const LdcEvents *events, const char *function)
{
    const char *best = NULL;
    size_t least = SIZE_MAX;
    GHashTableIter each;
    g_hash_table_iter_init(&each, events->functions);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        size_t difference = ldc_measure_difference(function, name);
        if (!best || difference < least || (difference == least && strcmp(name, best) < 0)) {
            least = difference;
            best = name;
        }
    }
    for (guint i = 0; i < events->all->len; i++) {
        if (ldc_events_at(events, i)->text.function == best)
            return ldc_events_at(events, i);
    }
    return NULL;
}

static void print_event(const Report *report, const char *label, const LdcTracedCall *event)
{
    const LdcCallText *text = &event->text;
    ldc_output_format(report->output, "  %s: [%s] %s(%s)%s%s%s%s", label, text->thread,
                      text->function, text->fields, text->result ? " = " : "",
                      text->result ? text->result : "", *text->site ? "  " : "", text->site);
    ldc_output_end_line(report->output);
}

// The fewest differences count first, and then the distance from where it was looked for.
static void print_nearest(const Report *report, const LdcMiss *miss)
{
    LdcEvents *events = report->events;
    LdcGroups groups = miss->groups;
    uint64_t least = UINT64_MAX;
    guint best = 0;
    LdcCandidates each = ldc_events_select(events, miss->line, 0, events->all->len);
    for (; each.next < each.end; each.next++) {
        guint index = *each.next;
        const LdcTracedCall *event = ldc_events_at(events, index);
        groups.bound = miss->groups.bound;
        uint64_t differences = ldc_pattern_compare(&miss->line->pattern, &event->text, event->pid,
                                                   groups.count ? &groups : NULL, UINT_MAX);
        guint distance = index < miss->begin  ? miss->begin - index
                         : index >= miss->end ? index - miss->end + 1
                                              : 0;
        // An event that fits and is in the right section was counted, or taken by another line. It
        // is shown only if there is no other.
        uint64_t rank = differences || distance ? differences << 32 | distance : UINT64_MAX - 1;
        if (rank < least) {
            least = rank;
            best = index;
        }
    }
    const LdcTracedCall *nearest = least == UINT64_MAX
                                       ? find_namesake(events, miss->line->pattern.function)
                                       : ldc_events_at(events, best);
    if (nearest)
        print_event(report,
                    least >> 32          ? "nearest"
                    : best < miss->begin ? "nearest, but too early"
                                         : "nearest, but after the sync point",
                    nearest);
}

static void begin_remark(const Report *report, const LdcExpectation *line, LdcStyle style,
                         const char *level)
{
    ldc_output_format(report->output, "%s:%u: ", report->events->script->name, line->line);
    ldc_output_styled(report->output, style, level);
    ldc_output_text(report->output, " ");
}

static bool is_excess(const LdcMiss *miss)
{
    return miss->line->kind == LDC_EXPECT_COUNT && miss->found > miss->line->most;
}

static void print_miss(const Report *report, const LdcMiss *miss, const char *doubt)
{
    LdcOutput *output = report->output;
    const LdcExpectation *line = miss->line;
    begin_remark(report, line, doubt ? LDC_STYLE_MAGENTA : LDC_STYLE_RED,
                 doubt ? "undecided:" : "error:");
    if (line->kind == LDC_EXPECT_COUNT)
        ldc_output_format(output, "found %" PRIu64 " for: %s", miss->found, line->text);
    else
        ldc_output_format(output, "no %s for: %s", line->kind == LDC_EXPECT_SYNC ? "mark" : "event",
                          line->text);
    ldc_output_end_line(output);
    for (size_t i = 0; i < miss->groups.count; i++) {
        if (!((line->groups & miss->groups.bound) >> i & 1))
            continue;
        LdcSlice value = miss->groups.values[i].text;
        ldc_output_format(output, "  with $%s = %.*s", miss->groups.names[i], (int)value.length,
                          value.start);
        ldc_output_end_line(output);
    }
    if (is_excess(miss))
        print_event(report, line->most ? "first too many" : "first",
                    ldc_events_at(report->events, miss->excess));
    else
        print_nearest(report, miss);
    if (doubt) {
        ldc_output_format(output, "  %s", doubt);
        ldc_output_end_line(output);
    }
}

static void note_unknown_fields(const Report *report, const LdcExpectation *line, LdcCandidates all)
{
    for (LdcSlice rest = ldc_slice(line->pattern.fields), name, value;
         ldc_slice_take_field(&rest, &name, &value);) {
        const guint *next = all.next;
        while (name.length && next < all.end &&
               !ldc_fields_have(ldc_events_at(report->events, *next)->text.fields, name))
            next++;
        if (next < all.end)
            continue;
        begin_remark(report, line, LDC_STYLE_CYAN, "note:");
        ldc_output_format(report->output, "no %s has a field '%.*s'", line->pattern.function,
                          (int)name.length, name.start);
        ldc_output_end_line(report->output);
        print_event(report, "first", ldc_events_at(report->events, *all.next));
    }
}

// The value without its digits, since neighbouring numbers are no typos, and with one kind of
// quote.
static char *reduce(LdcSlice value)
{
    GString *text = g_string_new(NULL);
    for (const char *next = value.start; next < value.start + value.length; next++) {
        if (!g_ascii_isdigit(*next))
            g_string_append_c(text, *next == '"' ? '\'' : *next);
    }
    return g_string_free(text, FALSE);
}

// A value of the events that is close to `wanted`, unless one has that itself.
static LdcSlice find_close_value(const LdcEvents *events, LdcCandidates each, LdcSlice wanted)
{
    g_autofree char *want = reduce(wanted);
    LdcSlice close = {0};
    for (; strpbrk(want, " '") && !strpbrk(want, "*$[") && each.next < each.end; each.next++) {
        for (LdcSlice rest = ldc_slice(ldc_events_at(events, *each.next)->text.fields), name, value;
             ldc_slice_take_field(&rest, &name, &value);) {
            g_autofree char *have = reduce(value);
            if (g_str_equal(want, have))
                return (LdcSlice){0};
            if (!close.start && ldc_is_typo(want, have))
                close = value;
        }
    }
    return close;
}

static void note_close_values(const Report *report, const LdcExpectation *line, LdcCandidates all)
{
    for (LdcSlice rest = ldc_slice(line->pattern.fields), name, value;
         ldc_slice_take_field(&rest, &name, &value);) {
        LdcSlice close = find_close_value(report->events, all, value);
        if (!close.start)
            continue;
        begin_remark(report, line, LDC_STYLE_CYAN, "note:");
        ldc_output_format(report->output, "no %s has %.*s, but one has %.*s",
                          line->pattern.function, (int)value.length, value.start, (int)close.length,
                          close.start);
        ldc_output_end_line(report->output);
    }
}

// A count with an upper bound is also met if a name in it is misspelled, so likely typos are
// pointed out.
static void note_typos(const Report *report, const LdcExpectation *line)
{
    const char *function = line->pattern.function;
    LdcCandidates all = ldc_events_select(report->events, line, 0, report->events->all->len);
    if (all.next < all.end) {
        note_unknown_fields(report, line, all);
        note_close_values(report, line, all);
        return;
    }
    const LdcTracedCall *like = find_namesake(report->events, function);
    if (like && ldc_is_typo(function, like->text.function)) {
        begin_remark(report, line, LDC_STYLE_CYAN, "note:");
        ldc_output_format(report->output, "the trace has no %s at all, but it has %s", function,
                          like->text.function);
        ldc_output_end_line(report->output);
    }
}

static void print_unchecked(const Report *report, const LdcExpectation *line)
{
    begin_remark(report, line, LDC_STYLE_MAGENTA,
                 report->events->script->is_strict ? "undecided" : "not checked");
    ldc_output_format(report->output, "in what the trace lacks: %s", line->text);
    ldc_output_end_line(report->output);
}

// Whether the line's outcome depends on which event was chosen for a sync point, or which value for
// a group.
static bool rests_on_others(const LdcScript *script, const LdcExpectation *line)
{
    bool has_sync = false;
    for (size_t i = 0; !line->is_overall && i < script->count; i++)
        has_sync |= script->lines[i].kind == LDC_EXPECT_SYNC;
    return has_sync || line->groups;
}

static const char *find_doubt(const LdcScript *script, const LdcMiss *miss,
                              const LdcSearchResult *verdict, const LdcTotals *totals)
{
    if (miss->line == verdict->given_up_at)
        return "the search has reached its limit; say more about the events that give groups "
               "their values";
    // A program that crashed has not done the rest, which is no fault of the trace.
    bool has_lost = totals->has_losses || totals->joined || totals->recording.fault ||
                    totals->processes < totals->recording.processes || totals->missed;
    if (!has_lost)
        return NULL;
    if (!is_excess(miss))
        return "it may be in what the trace lacks";
    return rests_on_others(script, miss->line)
               ? "the right mark, or the right value of a group, may be in what the trace lacks"
               : NULL;
}

uint64_t ldc_expect_report(LdcOutput *output, LdcEvents *events, const LdcSearchResult *verdict,
                           const LdcTotals *totals)
{
    const Report report = {output, events};
    const LdcScript *script = events->script;
    uint64_t failed = 0, undecided = 0, unchecked = 0;
    guint next = 0;
    for (size_t i = 0; i < script->count; i++) {
        const LdcExpectation *line = &script->lines[i];
        const LdcMiss *miss =
            next < verdict->misses->len ? &g_array_index(verdict->misses, LdcMiss, next) : NULL;
        if (miss && miss->line == line) {
            const char *doubt = find_doubt(script, miss, verdict, totals);
            print_miss(&report, miss, doubt);
            ++*(doubt ? &undecided : &failed);
            next++;
        } else if (i >= verdict->reached) {
            unchecked++;
        } else if (line->kind == LDC_EXPECT_COUNT && line->most != UINT64_MAX) {
            note_typos(&report, line);
            if (!ldc_totals_has_all_calls(totals)) {
                print_unchecked(&report, line);
                ++*(script->is_strict ? &undecided : &unchecked);
            }
        }
    }
    g_autoptr(GPtrArray) gaps = ldc_view_describe_gaps(totals);
    for (guint i = 0; i < gaps->len; i++) {
        ldc_output_format(output, "ldchecker: %s", (const char *)gaps->pdata[i]);
        ldc_output_end_line(output);
    }
    ldc_output_format(output, "ldchecker: %" PRIu64 " of %zu expectation%s met",
                      script->count - failed - undecided - unchecked, script->count,
                      ldc_plural(script->count));
    const uint64_t counts[] = {failed, undecided, unchecked};
    static const char *const words[] = {"failed", "undecided", "not checked"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (counts[i])
            ldc_output_format(output, ", %" PRIu64 " %s", counts[i], words[i]);
    }
    ldc_output_end_line(output);
    return !failed && undecided ? LDC_EXPECT_UNDECIDED : failed;
}
