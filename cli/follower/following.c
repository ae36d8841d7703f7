// A priority that is lowered cannot be raised again. But each thread has its own, so one thread
// reads while the program runs, and the main thread reads the rest.
#include "cli/follower/following.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>

#include "cli/common/messages.h"
#include "cli/common/scratch.h"
#include "cli/folder/manifest.h"
#include "cli/follower/rounds.h"
#include "cli/reader/graph.h"
#include "cli/reader/merger.h"
#include "cli/reader/progress.h"

enum { LOWEST_PRIORITY = 19, SCRATCH_BYTES = 64 << 20, BUSY_BYTES = 1 << 20 };

// In milliseconds. A short run is checked only at its end, and tells its findings only once.
enum { SHORT_RUN = 2000, LONG_RUN = 10000 };

// Between two rounds. Each costs a quiet program a page of its trace, so they grow rare with time.
enum { LIVE_PAUSE = 100, SHORTEST_PAUSE = 250, LONGEST_PAUSE = 5000, AGES_FOR_A_PAUSE = 50 };
enum { NAP = 20, FLUSH_NAP = 2, FLUSH_PATIENCE = 1000 };
enum { ROUNDS_FOR_THE_KEPT = 16 };

typedef struct {
    const LdcFollowing *following;
    int64_t start; // in milliseconds
    LdcRounds *rounds;
    LdcRound *round;
    bt_graph *graph;
    GError *error;
    uint64_t bytes_seen; // the status page's `ring_written` at the latest round
} Reader;

static int64_t now(void)
{
    return g_get_monotonic_time() / 1000;
}

// Returns whether the program has ended, or ldchecker has.
static bool await_end(const LdcFollowing *following, int milliseconds)
{
    return poll(&(struct pollfd){.fd = following->line, .events = POLLIN}, 1, milliseconds) > 0;
}

static bool open_graph(Reader *reader)
{
    const LdcFollowing *following = reader->following;
    const LdcChecking *checking = following->checking;
    bool is_check = following->job == LDC_FOLLOW_CHECK;
    const LdcParameterValue parameters[] = {
        {"output", .text = "stderr"},
        {"notes", .flag = checking->notes},
        {"coverage", .flag = is_check && checking->coverage},
        {"suppress-text", .text = checking->suppressions},
        {"folder", .text = is_check && following->keeps ? following->directory : NULL},
        {0},
    };
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    g_autoptr(bt_value) map = ldc_parameters_new(parameters);
    LdcOutcome *outcome = &following->page->outcome;
    *outcome = (LdcOutcome){.followed = &following->page->followed,
                            .make_room = ldc_progress_end,
                            .show_simulation = ldc_progress_show_simulation};
    reader->graph = bt_graph_create(ldc_greatest_mip_version());
    const bt_port_output *events = ldc_merger_add(reader->graph, reader->round->parts,
                                                  &reader->round->has_more, &reader->error);
    const bt_component_sink *sink = events ? ldc_add_sink(reader->graph, is_check ? "run" : "live",
                                                          map, outcome, &reader->error)
                                           : NULL;
    return sink && ldc_graph_connect(reader->graph, events, sink, &reader->error);
}

// Returns false at the end of the round, and at an error.
static bool step(Reader *reader)
{
    bt_graph_run_once_status status = bt_graph_run_once(reader->graph);
    return status < 0 ? ldc_graph_fail(&reader->error) : status == BT_GRAPH_RUN_ONCE_STATUS_OK;
}

static void advance(Reader *reader, bool has_ended)
{
    ldc_rounds_advance(reader->rounds, has_ended);
    reader->following->page->is_inexact = reader->round->is_inexact;
    reader->following->page->followed.time = reader->round->time;
}

static int64_t pause_of(const Reader *reader)
{
    if (reader->following->job == LDC_FOLLOW_SHOW)
        return LIVE_PAUSE;
    int64_t pause = (now() - reader->start) / AGES_FOR_A_PAUSE;
    return reader->round->bytes >= BUSY_BYTES ? SHORTEST_PAUSE
                                              : CLAMP(pause, SHORTEST_PAUSE, LONGEST_PAUSE);
}

// Waits until a round is due, and has LTTng write out its events. False if the program has ended.
static bool await_round(Reader *reader)
{
    const LdcFollowing *following = reader->following;
    struct trace_status *status = following->status;
    uint64_t enough = following->keeps ? status->keep_bytes / ROUNDS_FOR_THE_KEPT : UINT64_MAX;
    for (int64_t due = now() + pause_of(reader);
         !reader->round->is_behind && now() < due &&
         status->ring_written - reader->bytes_seen < enough;)
        if (await_end(following, NAP))
            return false;
    if (reader->round->is_behind)
        return true;
    reader->bytes_seen = status->ring_written;
    uint64_t asked = (uint64_t)g_get_monotonic_time() * 1000;
    trace_status_ask_flush(status);
    for (int64_t due = now() + FLUSH_PATIENCE;
         status->written_until < asked && now() < due && !status->halt;)
        if (await_end(following, FLUSH_NAP))
            return false;
    return true;
}

static void *read_meanwhile(void *data)
{
    enum { STEPS_FOR_A_LOOK = 64 };
    Reader *reader = data;
    const LdcFollowing *following = reader->following;
    if (following->job == LDC_FOLLOW_CHECK)
        setpriority(PRIO_PROCESS, (id_t)gettid(), LOWEST_PRIORITY);
    if (!open_graph(reader))
        return NULL;
    for (unsigned steps = 1; steps % STEPS_FOR_A_LOOK || !await_end(following, 0); steps++) {
        if (step(reader))
            continue;
        if (reader->error || !await_round(reader))
            break;
        advance(reader, false);
        following->page->followed.tells_news =
            following->tells_news && (following->keeps || now() - reader->start >= LONG_RUN);
    }
    return NULL;
}

// A killed ldchecker has given its terminal back, so only the files are still to be written.
static void fall_silent(void)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, STDERR_FILENO);
        close(null);
    }
}

static void finish_round(Reader *reader)
{
    while (step(reader))
        ldc_progress_update();
}

// The sink ends within the last round, and needs the facts and the choice of a verdict by then.
static void read_rest(Reader *reader)
{
    const LdcFollowing *following = reader->following;
    LdcFollowerPage *page = following->page;
    g_auto(LdcAccount) account = ldc_manifest_account(following->directory);
    page->followed.tells_news = false;
    page->followed.has_ended = true;
    g_autoptr(GArray) spans = NULL;
    for (finish_round(reader); !reader->error && reader->round->has_more; finish_round(reader)) {
        advance(reader, true);
        if (!spans && following->job == LDC_FOLLOW_CHECK) {
            spans = ldc_rounds_list_rest(reader->rounds);
            ldc_progress_add(spans, &page->outcome.clock);
        }
        if (reader->round->has_more)
            continue;
        if (await_end(following, 0))
            fall_silent();
        g_autofree char *skipped = ldc_rounds_describe_skipped(reader->rounds);
        page->followed.facts = ldc_parameters_new((const LdcParameterValue[]){{0}});
        if (!ldc_parameters_add_facts(page->followed.facts, following->directory, skipped))
            ldc_graph_fail(&reader->error);
        page->followed.gives_verdict = account.is_pruned || !(page->is_inexact || account.fault);
        if (following->job == LDC_FOLLOW_SHOW && *skipped)
            ldc_say("the live output has gaps: %s", g_strchomp(skipped));
    }
    ldc_progress_end();
    page->has_verdict = !reader->error && page->followed.gives_verdict;
}

static void read_all(Reader *reader, const char *scratch)
{
    const LdcFollowing *following = reader->following;
    reader->rounds = ldc_rounds_new(following->directory, following->status, scratch,
                                    following->job == LDC_FOLLOW_CHECK && !following->keeps);
    reader->round = ldc_rounds_current(reader->rounds);
    following->status->is_followed = true;
    GThread *thread =
        await_end(following, 0) ? NULL : g_thread_try_new("follower", read_meanwhile, reader, NULL);
    if (thread)
        g_thread_join(thread);
    if (reader->error)
        return;
    char byte;
    if (read(following->line, &byte, 1) != 1) {
        fall_silent();
        poll(&(struct pollfd){.fd = following->recorder}, 1, -1);
    }
    if (reader->graph || open_graph(reader))
        read_rest(reader);
}

// The process ends after this, so nothing is freed.
void ldc_follow(const LdcFollowing *following)
{
    Reader reader = {.following = following, .start = now()};
    bool is_needed = following->job == LDC_FOLLOW_SHOW || following->keeps;
    while (!following->status->processes || (!is_needed && now() - reader.start < SHORT_RUN))
        if (await_end(following, is_needed ? NAP : SHORTEST_PAUSE))
            break;
    g_autofree char *scratch = ldc_scratch_make(SCRATCH_BYTES, &reader.error);
    if (scratch)
        read_all(&reader, scratch);
    // Otherwise the check of the whole trace makes up for it.
    if (reader.error && is_needed)
        ldc_say("%s ends here: %s", following->job == LDC_FOLLOW_SHOW ? "live output" : "checking",
                reader.error->message);
    ldc_scratch_remove();
}
