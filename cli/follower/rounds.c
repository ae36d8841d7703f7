// Chooses where each round ends, and skips ahead where --keep has deleted what was still to be
// read.
#include "cli/follower/rounds.h"

#include <sys/stat.h>

#include "cli/common/files.h"
#include "cli/folder/traces.h"
#include "cli/follower/growing.h"
#include "cli/salvage/torn.h"

enum { ROUND_BYTES = 8 << 20 };

#define SECOND UINT64_C(1000000000)
// For the recorder to seal the trace of a process that has ended, and for a new one's metadata.
#define SEAL_PATIENCE (4 * SECOND)
#define METADATA_PATIENCE (30 * SECOND)

typedef struct {
    char *path;
    LdcGrowing *trace; // NULL once it is closed
    uint64_t done;     // its events up to this time have been taken or skipped
} Followed;

struct LdcRounds {
    LdcRound round;
    char *directory, *scratch;
    const struct trace_status *status;
    bool keeps_order;
    GHashTable *known; // a folder's path to its Followed
    GPtrArray *open;   // of Followed
    unsigned folders_made;
    uint64_t written;    // all events up to this time are known to be in the files
    uint64_t until;      // where the latest round ended
    uint64_t last_event; // in any round
    uint64_t skipped, skipped_until;
    bool has_skipped, has_unreadable;
};

static void free_followed(void *data)
{
    Followed *followed = data;
    g_clear_pointer(&followed->trace, ldc_growing_free);
    g_free(followed->path);
    g_free(followed);
}

static void clear_part(void *part)
{
    g_free(((LdcReadable *)part)->path);
}

LdcRounds *ldc_rounds_new(const char *directory, const struct trace_status *status,
                          const char *scratch, bool keeps_order)
{
    LdcRounds *rounds = g_new(LdcRounds, 1);
    *rounds = (LdcRounds){
        .round = {.parts = g_array_new(false, false, sizeof(LdcReadable)), .has_more = true},
        .directory = g_strdup(directory),
        .scratch = g_strdup(scratch),
        .status = status,
        .keeps_order = keeps_order,
        .known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_followed),
        .open = g_ptr_array_new()};
    g_array_set_clear_func(rounds->round.parts, clear_part);
    return rounds;
}

void ldc_rounds_free(LdcRounds *rounds)
{
    g_array_unref(rounds->round.parts);
    g_ptr_array_unref(rounds->open);
    g_hash_table_unref(rounds->known);
    g_free(rounds->directory);
    g_free(rounds->scratch);
    g_free(rounds);
}

LdcRound *ldc_rounds_current(LdcRounds *rounds)
{
    return &rounds->round;
}

static void find_new_traces(LdcRounds *rounds)
{
    g_autoptr(GPtrArray) paths = ldc_list_process_folders(rounds->directory);
    for (guint i = 0; i < paths->len; i++) {
        if (g_hash_table_contains(rounds->known, paths->pdata[i]))
            continue;
        Followed *followed = g_new(Followed, 1);
        *followed =
            (Followed){g_strdup(paths->pdata[i]), ldc_growing_new(paths->pdata[i]), rounds->until};
        g_hash_table_insert(rounds->known, followed->path, followed);
        g_ptr_array_add(rounds->open, followed);
    }
}

GArray *ldc_rounds_list_rest(const LdcRounds *rounds)
{
    GArray *spans = g_array_new(false, false, sizeof(LdcPacketSpan));
    for (guint i = 0; i < rounds->open->len; i++)
        ldc_growing_list_spans(((const Followed *)rounds->open->pdata[i])->trace, spans);
    return spans;
}

// NULL where there is no room.
static char *make_folder(LdcRounds *rounds)
{
    g_autofree char *folder = g_strdup_printf("%s/%u", rounds->scratch, rounds->folders_made++);
    return mkdir(folder, 0700) == 0 ? g_steal_pointer(&folder) : NULL;
}

static bool add_part(LdcRounds *rounds, const Followed *followed, const char *folder,
                     LdcPartKind kind, uint64_t whole_until)
{
    const LdcGrowth *state = ldc_growing_state(followed->trace);
    if (!folder || !ldc_growing_label(followed->trace, folder, kind, whole_until))
        return false;
    LdcReadable part = {g_strdup(folder), (int64_t)(state->clock_offset + state->begin)};
    g_array_append_val(rounds->round.parts, part);
    return true;
}

// The process is closed where all that came before is whole, and taken up again like one that has
// been joined late. So no finding comes of the gap, and none from before it is put in doubt.
static void leave_gap(LdcRounds *rounds, Followed *followed, uint64_t until)
{
    if (ldc_growing_state(followed->trace)->has_parts) {
        g_autofree char *folder = make_folder(rounds);
        add_part(rounds, followed, folder, LDC_PART_BEFORE_GAP, followed->done);
    }
    followed->done = MAX(followed->done, until);
    ldc_growing_restart(followed->trace, followed->done);
    rounds->round.is_inexact = true;
}

static int compare_ends(const void *left, const void *right)
{
    const LdcPacketSpan *a = left, *b = right;
    return (a->end > b->end) - (a->end < b->end);
}

// The time in the middle of the bytes that are still to be taken after `since`.
static uint64_t find_middle(const LdcGrowing *trace, uint64_t since)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(LdcPacketSpan));
    ldc_growing_list_spans(trace, spans);
    g_array_sort(spans, compare_ends);
    const LdcPacketSpan *span = (const LdcPacketSpan *)spans->data;
    uint64_t all = 0, passed = 0, middle = since;
    for (guint i = 0; i < spans->len; i++)
        all += span[i].end > since ? span[i].size : 0;
    for (guint i = 0; i < spans->len; i++)
        if (span[i].end > since && (passed += span[i].size) <= all / 2)
            middle = span[i].end;
    return middle;
}

// While the process runs, reading goes on in the middle of what is kept. The oldest of that would
// be deleted before the next restatement is reached.
static bool skip_deleted(LdcRounds *rounds, Followed *followed)
{
    ldc_growing_look_for_deletions(followed->trace);
    const LdcGrowth *state = ldc_growing_state(followed->trace);
    uint64_t until = state->is_gone ? rounds->status->deleted_until : state->kept_since;
    if (until <= followed->done)
        return false;
    if (!state->has_ended && !state->is_gone)
        until = find_middle(followed->trace, until);
    uint64_t since = MAX(followed->done, rounds->skipped_until);
    since = since ? since : rounds->status->started;
    rounds->skipped += until - MIN(since, until);
    rounds->skipped_until = MAX(rounds->skipped_until, until);
    rounds->has_skipped = true;
    leave_gap(rounds, followed, until);
    return true;
}

static bool awaits_metadata(const LdcRounds *rounds, const LdcGrowth *state)
{
    return !state->is_readable && !state->has_ended && !state->is_gone &&
           state->begin + METADATA_PATIENCE > rounds->written;
}

// The time past which the round must not go for this trace's sake.
static uint64_t limit_of(const LdcRounds *rounds, const Followed *followed)
{
    const LdcGrowth *state = ldc_growing_state(followed->trace);
    if (state->has_ended || state->begin == UINT64_MAX)
        return UINT64_MAX;
    if (awaits_metadata(rounds, state))
        return state->begin - 1;
    uint64_t last = rounds->keeps_order ? ldc_growing_last_event(followed->trace) : 0;
    return last && last + SEAL_PATIENCE > rounds->written ? last : UINT64_MAX;
}

static uint64_t choose_end(LdcRounds *rounds, uint64_t until)
{
    for (guint i = 0; i < rounds->open->len; i++) {
        uint64_t limit = limit_of(rounds, rounds->open->pdata[i]);
        until = MIN(until, limit);
    }
    g_autoptr(GArray) spans = ldc_rounds_list_rest(rounds);
    g_array_sort(spans, compare_ends);
    LdcRound *round = &rounds->round;
    for (guint i = 0; i < spans->len && !round->is_behind; i++) {
        const LdcPacketSpan *span = &g_array_index(spans, LdcPacketSpan, i);
        round->bytes += span->begin <= until ? span->size / 8 : 0;
        round->is_behind = round->bytes >= ROUND_BYTES && span->end < until;
        if (round->is_behind)
            until = span->end;
    }
    return MAX(until, rounds->until);
}

// Returns whether the trace is done with. One that is gone and has not been skipped was all taken.
static bool take_part(LdcRounds *rounds, Followed *followed, uint64_t until)
{
    LdcGrowing *trace = followed->trace;
    const LdcGrowth *state = ldc_growing_state(trace);
    bool is_last = state->has_ended && ldc_growing_last_event(trace) <= until;
    if (state->begin == UINT64_MAX || (state->begin > until && !is_last) ||
        awaits_metadata(rounds, state))
        return is_last || state->is_gone;
    g_autofree char *folder = make_folder(rounds);
    if (state->is_gone) {
        if (state->has_parts)
            add_part(rounds, followed, folder, LDC_PART_LAST, followed->done);
        return true;
    }
    bool is_taken = folder && ldc_growing_take(trace, is_last ? UINT64_MAX : until, folder);
    // A file that was deleted before the scan has left no other sign.
    if (skip_deleted(rounds, followed))
        return state->is_gone;
    bool has_events = state->first_taken != UINT64_MAX;
    if (is_taken && (has_events || (is_last && state->has_parts)))
        is_taken = add_part(rounds, followed, folder, is_last ? LDC_PART_LAST : LDC_PART_CONTINUED,
                            rounds->written);
    if (!is_taken) {
        rounds->has_unreadable = true;
        leave_gap(rounds, followed, until);
        return is_last;
    }
    // A thread can read the clock, and write its event much later. And `check` closes a process
    // right after its last event.
    rounds->round.is_inexact |= state->is_flawed || state->first_taken < rounds->last_event ||
                                (is_last && state->last_taken < rounds->last_event);
    followed->done = MAX(followed->done, until);
    return is_last;
}

static void take_parts(LdcRounds *rounds, uint64_t until)
{
    uint64_t last_event = rounds->last_event;
    for (guint i = 0; i < rounds->open->len;) {
        Followed *followed = rounds->open->pdata[i];
        bool is_done = take_part(rounds, followed, until);
        const LdcGrowth *state = ldc_growing_state(followed->trace);
        last_event = MAX(last_event, state->last_taken);
        if (state->is_readable && until != UINT64_MAX)
            rounds->round.time = (int64_t)(state->clock_offset + until);
        if (is_done) {
            g_clear_pointer(&followed->trace, ldc_growing_free);
            g_ptr_array_remove_index(rounds->open, i);
        } else {
            i++;
        }
    }
    rounds->last_event = last_event;
    if (until != UINT64_MAX)
        rounds->until = until;
}

void ldc_rounds_advance(LdcRounds *rounds, bool has_ended)
{
    ldc_remove_contents(rounds->scratch);
    rounds->round.bytes = 0;
    rounds->round.is_behind = false;
    // What a torn ring held counts as written once it is saved, but is in no stream until the
    // recorder has recovered it.
    uint64_t written = rounds->status->written_until;
    if (!ldc_torn_latest_leftover(rounds->directory))
        rounds->written = MAX(rounds->written, written);
    written = has_ended ? UINT64_MAX : rounds->written;
    find_new_traces(rounds);
    for (guint i = 0; i < rounds->open->len; i++) {
        Followed *followed = rounds->open->pdata[i];
        ldc_growing_scan(followed->trace, written);
        skip_deleted(rounds, followed);
    }
    take_parts(rounds, choose_end(rounds, written));
    rounds->round.has_more = !has_ended || rounds->open->len > 0;
}

char *ldc_rounds_describe_skipped(const LdcRounds *rounds)
{
    GString *text = g_string_new(NULL);
    if (rounds->has_skipped)
        g_string_append_printf(
            text,
            "checking fell behind --keep, and skipped about %.1f s of the run, "
            "whose events count as lost; `ldchecker check` reads those that are still kept\n",
            MAX((double)rounds->skipped / SECOND, 0.1));
    if (rounds->has_unreadable)
        g_string_append(text, "some events could not be read as they came, and were skipped\n");
    return g_string_free(text, false);
}
