// A process tells its rank at its start, or else after MPI_Init. Until then its records wait.
#include "analyzer/intake/selector.h"

#include <glib.h>

typedef enum { UNDECIDED, WANTED, UNWANTED } Choice;

typedef struct {
    uint64_t key;
    Choice choice;
    GQueue held;
} Candidate;

struct LdcSelector {
    uint64_t rank;
    LdcFeeder *feeder;
    GHashTable *candidates;
};

static void drop_held(Candidate *candidate)
{
    g_queue_clear_full(&candidate->held, (GDestroyNotify)ldc_record_free);
}

static void candidate_free(void *candidate)
{
    drop_held(candidate);
    g_free(candidate);
}

LdcSelector *ldc_selector_new(uint64_t rank, LdcFeeder *feeder)
{
    LdcSelector *selector = g_new(LdcSelector, 1);
    *selector = (LdcSelector){
        rank, feeder, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, candidate_free)};
    return selector;
}

void ldc_selector_free(LdcSelector *selector)
{
    g_hash_table_unref(selector->candidates);
    g_free(selector);
}

static Candidate *candidate_of(LdcSelector *selector, const LdcRecord *record)
{
    uint64_t key = record->source << 32 | (uint32_t)record->pid;
    Candidate *candidate = g_hash_table_lookup(selector->candidates, &key);
    // A second `process` record numbered 0 follows an exec, or the reuse of a pid.
    if (!candidate || (record->kind == LDC_RECORD_PROCESS && record->seq == 0)) {
        candidate = g_new(Candidate, 1);
        *candidate = (Candidate){.key = key};
        g_hash_table_replace(selector->candidates, &candidate->key, candidate);
    }
    return candidate;
}

void ldc_selector_push(LdcSelector *selector, LdcRecord *record)
{
    Candidate *candidate = candidate_of(selector, record);
    if (record->kind == LDC_RECORD_RANK)
        candidate->choice = record->as.process.rank == selector->rank ? WANTED : UNWANTED;
    // The model then takes the process for one whose first calls were not recorded.
    if (candidate->held.length == LDC_MAX_UNRANKED_RECORDS)
        drop_held(candidate);
    g_queue_push_tail(&candidate->held, record);
    if (candidate->choice == UNWANTED)
        drop_held(candidate);
    while (candidate->choice == WANTED && candidate->held.length)
        ldc_feeder_push(selector->feeder, g_queue_pop_head(&candidate->held));
}
