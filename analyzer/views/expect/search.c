// A search by backtracking. The sync points are fixed first, and cut the trace into sections.
#include "analyzer/views/expect/search.h"

// Up to this many events are scanned without an index.
enum { FEW = 2 };

typedef struct {
    guint begin, end; // its section
    size_t after;     // the next line that is not of its block
    // This line and those after it are known to fail from this event on, whatever the groups hold.
    guint fails_from;
} Place;

typedef struct {
    LdcEvents *events;
    const LdcExpectation *lines;
    size_t count; // up to the section of the first sync point that is missing
    Place *places;
    bool *is_taken; // for each event
    LdcGroups groups;
    bool follows_groups, has_retried;
    uint64_t retries; // left
    LdcMiss deepest;
} Search;

static void count_comparison(Search *search)
{
    search->retries -= search->has_retried && search->retries;
}

static bool fits(Search *search, const LdcExpectation *line, guint index)
{
    const LdcTracedCall *event = ldc_events_at(search->events, index);
    count_comparison(search);
    return !ldc_pattern_compare(&line->pattern, &event->text, event->pid,
                                search->follows_groups ? &search->groups : NULL, 1);
}

static bool has_function(const Search *search, const LdcExpectation *line, guint index)
{
    LdcCandidates same = ldc_events_select(search->events, line, index, index + 1);
    return same.next < same.end;
}

// The events that may fit a line.
typedef struct {
    LdcCandidates rest;
    bool is_by_value; // so that some are of other functions
} Choices;

// Going by a group's value keeps a search over many values from being quadratic.
static Choices list_choices(const Search *search, const LdcExpectation *line, guint begin,
                            guint end)
{
    Choices best = {ldc_events_select(search->events, line, begin, end), false};
    uint64_t known = search->follows_groups ? line->groups & search->groups.bound : 0;
    for (size_t i = 0; known; i++, known >>= 1) {
        if (!(known & 1) || best.rest.end - best.rest.next <= FEW)
            continue;
        LdcCandidates holders =
            ldc_events_select_holders(search->events, search->groups.values[i].text, begin, end);
        if (holders.end - holders.next < best.rest.end - best.rest.next)
            best = (Choices){holders, true};
    }
    return best;
}

static bool fits_next(Search *search, const LdcExpectation *line, const Choices *choices)
{
    if (!choices->is_by_value || has_function(search, line, *choices->rest.next))
        return fits(search, line, *choices->rest.next);
    count_comparison(search);
    return false;
}

static bool is_spent(const Search *search)
{
    return search->has_retried && !search->retries;
}

// Returns the miss of a sync point, or one without a line.
static LdcMiss place_sections(Search *search)
{
    guint begin = 0, total = search->events->all->len;
    for (size_t first = 0, i = 0; i <= search->count; i++) {
        guint end = total;
        if (i < search->count) {
            const LdcExpectation *line = &search->lines[i];
            if (line->kind != LDC_EXPECT_SYNC)
                continue;
            LdcCandidates marks = ldc_events_select(search->events, line, begin, total);
            while (marks.next < marks.end && !fits(search, line, *marks.next))
                marks.next++;
            if (marks.next == marks.end) {
                search->count = first;
                return (LdcMiss){.line = line, .begin = begin, .end = total};
            }
            end = *marks.next;
        }
        for (; first <= i; first++)
            search->places[first] = (Place){.begin = begin, .end = end};
        begin = end + 1;
    }
    return (LdcMiss){0};
}

static bool meets_count(Search *search, size_t index, LdcMiss *miss)
{
    const LdcExpectation *line = miss->line = &search->lines[index];
    miss->begin = line->is_overall ? 0 : search->places[index].begin;
    miss->end = line->is_overall ? search->events->all->len : search->places[index].end;
    miss->found = miss->excess = 0;
    Choices each = list_choices(search, line, miss->begin, miss->end);
    for (; each.rest.next < each.rest.end; each.rest.next++) {
        if (fits_next(search, line, &each) && miss->found++ == line->most)
            miss->excess = *each.rest.next;
    }
    return miss->found >= line->least && miss->found <= line->most;
}

static bool is_deepest(const Search *search, size_t index)
{
    return !search->deepest.line || search->deepest.line < &search->lines[index];
}

// Not inlined, so that the frames of the recursion stay small.
static G_GNUC_NO_INLINE bool meets_grouped_count(Search *search, size_t index)
{
    LdcMiss miss;
    if (meets_count(search, index, &miss))
        return true;
    miss.groups = search->groups;
    if (is_deepest(search, index))
        search->deepest = miss;
    return false;
}

// Whether a later line of the same block, and of another wording, could use the event.
static bool is_contested(Search *search, size_t index, guint chosen)
{
    const LdcExpectation *line = &search->lines[index];
    uint64_t bound = search->groups.bound;
    bool is_wanted = false;
    for (const LdcExpectation *other = line + 1;
         !is_wanted && line->block && other < search->lines + search->count &&
         other->block == line->block;
         other++) {
        is_wanted = has_function(search, other, chosen) && !g_str_equal(line->text, other->text) &&
                    fits(search, other, chosen);
        search->groups.bound = bound;
    }
    return is_wanted;
}

// The lines of a block all start from `from`; what follows them starts from `past`.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the file has expectations
static bool meets_rest(Search *search, size_t index, guint from, guint past)
{
    if (index == search->count)
        return true;
    const LdcExpectation *line = &search->lines[index];
    Place *place = &search->places[index];
    if (line->kind != LDC_EXPECT_EVENT) {
        bool is_met = (line->kind == LDC_EXPECT_SYNC || !line->groups || !search->follows_groups ||
                       meets_grouped_count(search, index)) &&
                      meets_rest(search, index + 1, past, past);
        if (!is_met && !search->follows_groups)
            place->fails_from = place[1].fails_from;
        return is_met;
    }
    bool is_first = !line->block || !index || line[-1].block != line->block;
    if (is_first)
        from = past;
    from = MAX(from, place->begin);
    uint64_t bound = search->groups.bound;
    bool binds = search->follows_groups && line->groups & ~bound;
    Choices each = list_choices(search, line, from, place->end);
    for (; each.rest.next < each.rest.end && !is_spent(search); each.rest.next++) {
        guint chosen = *each.rest.next;
        search->groups.bound = bound;
        if (search->is_taken[chosen] || !fits_next(search, line, &each))
            continue;
        search->is_taken[chosen] = true;
        bool is_met = meets_rest(search, index + 1, from, MAX(past, chosen + 1));
        search->is_taken[chosen] = false;
        if (is_met)
            return true;
        search->has_retried = true;
        search->groups.bound = bound;
        // A later event would only leave less room for the rest.
        if (MAX(past, chosen + 1) >= search->places[place->after].fails_from)
            break;
        if (!binds && !is_contested(search, index, chosen))
            break;
    }
    search->groups.bound = bound;
    if (is_first && !search->follows_groups)
        place->fails_from = MIN(place->fails_from, past > place->begin ? past : 0);
    if (is_deepest(search, index))
        search->deepest =
            (LdcMiss){.line = line, .begin = from, .end = place->end, .groups = search->groups};
    return false;
}

static bool meets_all(Search *search, bool follows_groups, uint64_t retries)
{
    search->follows_groups = follows_groups;
    search->has_retried = false;
    search->retries = retries;
    for (size_t i = search->count + 1; i-- > 0;) {
        const LdcExpectation *line = &search->lines[i];
        Place *place = &search->places[i];
        place->fails_from = G_MAXUINT;
        place->after = i + 1 < search->count && line->block && line->block == line[1].block
                           ? place[1].after
                           : i + 1;
    }
    return meets_rest(search, 0, 0, 0);
}

static int compare_lines(const void *first, const void *second)
{
    const LdcMiss *one = first, *other = second;
    return (one->line > other->line) - (one->line < other->line);
}

LdcSearchResult ldc_search(LdcEvents *events, uint64_t retries)
{
    const LdcScript *script = events->script;
    g_autofree Place *places = g_new0(Place, script->count + 1);
    g_autofree bool *is_taken = g_new0(bool, events->all->len + 1);
    Search search = {.events = events,
                     .lines = script->lines,
                     .count = script->count,
                     .places = places,
                     .is_taken = is_taken,
                     .groups = script->groups};
    LdcMiss miss = place_sections(&search);
    LdcSearchResult verdict = {g_array_new(false, false, sizeof miss), .reached = search.count};
    if (miss.line)
        g_array_append_val(verdict.misses, miss);
    for (size_t i = 0; i < search.count; i++) {
        const LdcExpectation *line = &script->lines[i];
        if (line->kind == LDC_EXPECT_COUNT && !line->groups && !meets_count(&search, i, &miss))
            g_array_append_val(verdict.misses, miss);
    }
    // What fails whatever the groups are is found without trying their values.
    if (!meets_all(&search, false, retries) ||
        (script->groups.count && !meets_all(&search, true, retries))) {
        g_array_append_val(verdict.misses, search.deepest);
        verdict.reached = (size_t)(search.deepest.line - script->lines) + 1;
        verdict.given_up_at = is_spent(&search) ? search.deepest.line : NULL;
    }
    g_array_sort(verdict.misses, compare_lines);
    return verdict;
}
