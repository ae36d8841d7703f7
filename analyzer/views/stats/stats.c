// Puts the tallies and the wastes into one object, with what they leave out.
#include "analyzer/views/stats/stats.h"

#include "analyzer/model/text.h"
#include "analyzer/views/stats/accounts.h"
#include "analyzer/views/stats/wastes.h"
#include "analyzer/views/view.h"

#include <inttypes.h>

struct LdcStats {
    LdcAccounts *accounts;
    LdcWastes *wastes;
};

LdcStats *ldc_stats_new(LdcModel *model)
{
    LdcStats *stats = g_new(LdcStats, 1);
    *stats = (LdcStats){ldc_accounts_new(model), ldc_wastes_new(model)};
    return stats;
}

void ldc_stats_free(LdcStats *stats)
{
    ldc_accounts_free(stats->accounts);
    ldc_wastes_free(stats->wastes);
    g_free(stats);
}

static bool is_timed(const LdcTally *tally)
{
    return tally->timed_calls || tally->timed_commands;
}

static uint64_t count_unlisted(const LdcTally *tally, const LdcTotals *totals)
{
    return totals->calls - MIN(totals->calls, tally->recorded_calls);
}

static void add_missing(GPtrArray *caveats, uint64_t missing, uint64_t all, const char *noun,
                        const char *what)
{
    if (missing)
        g_ptr_array_add(caveats,
                        g_strdup_printf("%" PRIu64 " of %" PRIu64 " %s%s %s %s", missing, all, noun,
                                        ldc_plural(all), missing == 1 ? "has" : "have", what));
}

static json_object *caveats_to_json(const LdcTally *tally, const LdcTotals *totals)
{
    g_autoptr(GPtrArray) caveats = ldc_view_describe_gaps(totals);
    if (totals->has_losses || totals->joined)
        g_ptr_array_add(caveats, g_strdup("the figures cover only what the trace holds, and wastes "
                                          "that need the missing history are left out"));
    if (!is_timed(tally) && tally->recorded_calls)
        g_ptr_array_add(caveats, g_strdup("the trace has no times: record it with "
                                          "`ldchecker record --timing` to get them"));
    add_missing(caveats, count_unlisted(tally, totals), totals->calls, "call",
                totals->has_losses ? "no place in the table: lost, or only counted"
                                   : "no place in the table: a repeated poll or unchanged argument "
                                     "is only counted, except with --timing");
    if (is_timed(tally)) {
        add_missing(caveats, tally->recorded_calls - tally->timed_calls, tally->recorded_calls,
                    "call", "no duration");
        add_missing(caveats, tally->commands - tally->timed_commands, tally->commands, "command",
                    "no device times, and so no part in any sum of time");
    }
    add_missing(caveats, tally->unsized_transfers, tally->commands, "command",
                "an unknown size, and so no part in any sum of bytes");
    if (ldc_tally_has_estimates(tally))
        g_ptr_array_add(caveats, g_strdup_printf("medians and 99th percentiles of more than %d "
                                                 "values are within 0.8%%",
                                                 LDC_MAX_EXACT_VALUES));
    if (tally->is_idle_coarse)
        g_ptr_array_add(caveats, g_strdup("the idle time may be too high: the times of some "
                                          "commands came too late to be placed"));
    json_object *array = json_object_new_array();
    for (guint i = 0; i < caveats->len; i++)
        json_object_array_add(array, ldc_json_string(caveats->pdata[i]));
    return array;
}

static gboolean add_rank(void *rank, void *tally, void *array)
{
    json_object *object = json_object_new_object();
    ldc_json_add(object, "rank", json_object_new_int(GPOINTER_TO_INT(rank)));
    ldc_tally_describe(tally, object);
    json_object_array_add(array, object);
    return FALSE;
}

json_object *ldc_stats_to_json(LdcStats *stats, const LdcTotals *totals)
{
    const LdcTally *whole = stats->accounts->whole;
    json_object *object = json_object_new_object(), *ranks = json_object_new_array();
    ldc_json_add(object, "timing", json_object_new_boolean(is_timed(whole)));
    ldc_json_add(object, "complete", json_object_new_boolean(ldc_totals_is_complete(totals)));
    ldc_json_add(object, "lost_events", json_object_new_uint64(totals->lost_events));
    ldc_json_add(object, "processes", json_object_new_uint64(totals->processes));
    ldc_json_add(object, "unlisted_calls", json_object_new_uint64(count_unlisted(whole, totals)));
    ldc_json_add(object, "untimed_commands",
                 json_object_new_uint64(whole->commands - whole->timed_commands));
    ldc_json_add(object, "caveats", caveats_to_json(whole, totals));
    ldc_tally_describe(whole, object);
    g_tree_foreach(stats->accounts->ranks, add_rank, ranks);
    ldc_json_add(object, "ranks", ranks);
    ldc_wastes_describe(stats->wastes, object);
    return object;
}
