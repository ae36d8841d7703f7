// Pairs launches by rank, kernel, process and number, and picks the first difference.
#include "analyzer/views/diff/diff.h"

#include "analyzer/views/diff/backlog.h"
#include "analyzer/views/diff/pool.h"

// The launches of one kernel in one rank. Whether threads share it is only known at the end, so
// they are paired both by number and by contents. The uploads, and the downloads, of each of its
// parameters have an entry of their own.
typedef struct {
    const char *names[2]; // in each run; NULL in one whose kernel of that name is mapped elsewhere
    int32_t rank;
    LdcSummaryKind kind;
    size_t parameter;
    bool is_shared;
    bool is_partly_seen; // some launch may have been paired without its values
    size_t side;         // whose launches wait
    LdcBacklog waiting;
    LdcPool pool;
    uint64_t launches[2], alone[2], differing;
    LdcDifference first, first_alone[2];
} Kernel;

struct LdcDiff {
    GHashTable *kernels;     // a set
    GHashTable *partners[2]; // a kernel's interned name to that in the other run
    LdcSpill spill;
    uint64_t waiting[2];
    bool has_ended[2];
    LdcDiffResult result;
};

static guint kernel_hash(const void *data)
{
    const Kernel *kernel = data;
    return g_direct_hash(kernel->names[0]) * 31 + g_direct_hash(kernel->names[1]) +
           (guint)kernel->rank + 961 * (guint)(4 * kernel->parameter + kernel->kind);
}

static gboolean kernel_equal(const void *left, const void *right)
{
    const Kernel *a = left, *b = right;
    return a->names[0] == b->names[0] && a->names[1] == b->names[1] && a->rank == b->rank &&
           a->kind == b->kind && a->parameter == b->parameter;
}

static void kernel_free(void *data)
{
    Kernel *kernel = data;
    ldc_backlog_clear(&kernel->waiting);
    ldc_pool_clear(&kernel->pool);
    ldc_difference_clear(&kernel->first);
    ldc_difference_clear(&kernel->first_alone[0]);
    ldc_difference_clear(&kernel->first_alone[1]);
    g_free(kernel);
}

LdcDiff *ldc_diff_new(LdcTolerance tolerance)
{
    LdcDiff *diff = g_new(LdcDiff, 1);
    *diff = (LdcDiff){
        .kernels = g_hash_table_new_full(kernel_hash, kernel_equal, kernel_free, NULL),
        .partners = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)},
        .result.tolerance = tolerance,
    };
    return diff;
}

void ldc_diff_free(LdcDiff *diff)
{
    g_hash_table_unref(diff->kernels);
    g_hash_table_unref(diff->partners[0]);
    g_hash_table_unref(diff->partners[1]);
    ldc_spill_clear(&diff->spill);
    ldc_diff_result_clear(&diff->result);
    g_free(diff);
}

bool ldc_diff_map(LdcDiff *diff, const char *in_a, const char *in_b)
{
    void *a = (void *)g_intern_string(in_a), *b = (void *)g_intern_string(in_b);
    return g_hash_table_insert(diff->partners[0], a, b) &&
           g_hash_table_insert(diff->partners[1], b, a);
}

bool ldc_diff_has_seen(const LdcDiff *diff, size_t side, const char *name)
{
    GHashTableIter kernels;
    g_hash_table_iter_init(&kernels, diff->kernels);
    for (Kernel *kernel; g_hash_table_iter_next(&kernels, (void **)&kernel, NULL);) {
        if (kernel->kind == LDC_SUMMARY_LAUNCH && kernel->launches[side] &&
            g_strcmp0(kernel->names[side], name) == 0)
            return true;
    }
    return false;
}

static Kernel *kernel_of(LdcDiff *diff, size_t side, const LdcSummary *launch)
{
    // A program that ran without MPI is like rank 0.
    Kernel key = {
        .rank = MAX(launch->rank, 0), .kind = launch->kind, .parameter = launch->parameter};
    key.names[side] = launch->kernel;
    key.names[!side] = g_hash_table_lookup(diff->partners[side], launch->kernel);
    if (!key.names[!side] && !g_hash_table_contains(diff->partners[!side], launch->kernel))
        key.names[!side] = launch->kernel;
    Kernel *kernel = g_hash_table_lookup(diff->kernels, &key);
    if (!kernel) {
        kernel = g_memdup2(&key, sizeof key);
        g_hash_table_add(diff->kernels, kernel);
    }
    return kernel;
}

static void add_to_pool(LdcDiff *diff, Kernel *kernel, size_t side, LdcSummary *launch)
{
    // A kernel that only one thread has launched for this long is unlikely to need the pool.
    LdcPool *pool = &kernel->pool;
    pool->has_missed |= pool->is_full && !kernel->is_shared;
    if (pool->has_missed)
        ldc_summary_free(launch);
    else
        ldc_pool_add(pool, side, launch, diff->result.tolerance,
                     kernel->is_shared ? &diff->result : NULL);
}

static void leave_alone(LdcDiff *diff, Kernel *kernel, size_t side, LdcSummary *launch)
{
    static const LdcComparison absence = {
        .worst = {LDC_ASPECT_PRESENCE, .match.agreement = LDC_AGREEMENT_DIFFERENT}};
    kernel->alone[side]++;
    ldc_difference_keep_first(&kernel->first_alone[side], side ? NULL : launch,
                              side ? launch : NULL, &absence);
    add_to_pool(diff, kernel, side, launch);
}

static void pair(LdcDiff *diff, Kernel *kernel, LdcSummary *a, LdcSummary *b)
{
    LdcComparison comparison = ldc_compare_launches(a, b, diff->result.tolerance);
    bool differs = ldc_comparison_differs(&comparison);
    if (!comparison.worst.match.agreement) { // transfers of different bytes
        leave_alone(diff, kernel, 0, a);
        leave_alone(diff, kernel, 1, b);
        return;
    }
    kernel->is_partly_seen |= comparison.coverage.unseen_buffers > 0;
    if (!differs || !kernel->is_shared)
        ldc_diff_result_count(&diff->result, a, b, &comparison);
    if (!differs) {
        ldc_summary_free(a);
        ldc_summary_free(b);
        return;
    }
    kernel->differing++;
    ldc_difference_keep_first(&kernel->first, a, b, &comparison);
    add_to_pool(diff, kernel, 0, a);
    add_to_pool(diff, kernel, 1, b);
}

static int compare_words(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static uint64_t start_of_transfer(const LdcSummary *transfer)
{
    const LdcExcerpt *excerpts = transfer->arguments->excerpts;
    return MAX(excerpts[LDC_BEFORE].range.begin, excerpts[LDC_AFTER].range.begin);
}

static int compare_places(const Kernel *kernel, const LdcSummary *a, const LdcSummary *b)
{
    if (kernel->is_shared)
        return 0;
    if (a->standing.turn != b->standing.turn)
        return compare_words(a->standing.turn, b->standing.turn);
    if (a->number != b->number || !ldc_summary_is_transfer(a))
        return compare_words(a->number, b->number);
    return compare_words(start_of_transfer(a), start_of_transfer(b));
}

void ldc_diff_add(LdcDiff *diff, size_t side, LdcSummary *launch)
{
    diff->result.launches[side] += !ldc_summary_is_transfer(launch);
    if (!launch->kernel) {
        diff->result.alone[side] += !ldc_summary_is_transfer(launch);
        ldc_summary_free(launch);
        return;
    }
    Kernel *kernel = kernel_of(diff, side, launch);
    kernel->launches[side]++;
    kernel->is_shared |= launch->standing.is_shared;
    const LdcSummary *oldest = NULL;
    while (kernel->side != side && (oldest = ldc_backlog_peek(&kernel->waiting, &diff->spill))) {
        int order = compare_places(kernel, oldest, launch);
        if (order > 0)
            break;
        LdcSummary *other = ldc_backlog_pop(&kernel->waiting, &diff->spill);
        diff->waiting[!side]--;
        if (order == 0) {
            pair(diff, kernel, side ? other : launch, side ? launch : other);
            return;
        }
        leave_alone(diff, kernel, !side, other);
    }
    if (oldest || diff->has_ended[!side]) {
        leave_alone(diff, kernel, side, launch);
        return;
    }
    kernel->side = side;
    diff->waiting[side]++;
    ldc_backlog_push(&kernel->waiting, &diff->spill, launch);
}

void ldc_diff_end(LdcDiff *diff, size_t side)
{
    diff->has_ended[side] = true;
    GHashTableIter kernels;
    g_hash_table_iter_init(&kernels, diff->kernels);
    for (Kernel *kernel; g_hash_table_iter_next(&kernels, (void **)&kernel, NULL);) {
        for (LdcSummary *launch;
             kernel->side != side && (launch = ldc_backlog_pop(&kernel->waiting, &diff->spill));)
            leave_alone(diff, kernel, !side, launch);
    }
}

size_t ldc_diff_lagging_side(const LdcDiff *diff)
{
    return diff->has_ended[0] || (!diff->has_ended[1] && diff->waiting[1] < diff->waiting[0]);
}

static void keep_first(LdcDifference *kept, const LdcDifference *difference)
{
    ldc_difference_keep_first(kept, difference->launches[0], difference->launches[1],
                              &difference->comparison);
}

// Returns why a difference between the kernel's launches may not be real, or NULL if it is.
static const char *reason_to_doubt(const Kernel *kernel, const LdcDifference *difference,
                                   LdcRun *const runs[2])
{
    bool is_whole = true, has_start = true;
    for (size_t side = 0; side < 2; side++) {
        const LdcTotals *totals = ldc_run_totals(runs[side]);
        if (ldc_run_doubts(runs[side], difference->launches[side]))
            return "events were lost around it";
        is_whole &= ldc_totals_has_all_launches(totals);
        has_start &= !totals->joined || totals->processes == 1;
    }
    if (!has_start && difference->launches[0]->rank < 0)
        return "a trace lacks its start, so the launches may be those of different processes";
    bool is_of_buffers = difference->comparison.worst.aspect >= LDC_ASPECT_INPUT;
    if (kernel->is_shared && (!is_whole || kernel->kind != LDC_SUMMARY_LAUNCH ||
                              kernel->pool.has_missed || (kernel->is_partly_seen && is_of_buffers)))
        return "threads or processes share the kernel, and the launches may not belong together";
    return NULL;
}

static void conclude(LdcDiff *diff, Kernel *kernel, LdcRun *const runs[2])
{
    LdcDiffResult *result = &diff->result;
    bool is_launch = kernel->kind == LDC_SUMMARY_LAUNCH;
    // A thread that makes no transfer of its own still shifts the numbers of the launches.
    Kernel key = {{kernel->names[0], kernel->names[1]}, .rank = kernel->rank};
    const Kernel *launches = g_hash_table_lookup(diff->kernels, &key);
    kernel->is_shared |= launches && launches->is_shared;
    if (kernel->is_shared) {
        const LdcPool *pool = &kernel->pool;
        result->has_shared_kernels |= is_launch;
        LdcDifference left = ldc_pool_first_difference(pool, result->tolerance);
        kernel->pool.has_missed |= pool->is_full && !left.launches[0];
        if (left.launches[0] || !pool->has_missed) {
            ldc_difference_clear(&kernel->first);
            kernel->first = left;
            kernel->differing = MIN(pool->launches[0].length, pool->launches[1].length);
        }
    }
    for (size_t side = 0; is_launch && side < 2; side++) {
        uint64_t paired = MIN(kernel->launches[0], kernel->launches[1]);
        uint64_t alone = kernel->is_shared ? kernel->launches[side] - paired : kernel->alone[side];
        result->alone[side] += alone;
        if (alone)
            keep_first(&result->first_alone[side], &kernel->first_alone[side]);
    }
    if (!kernel->first.launches[0])
        return;
    const char *reason = reason_to_doubt(kernel, &kernel->first, runs);
    kernel->first.comparison.worst.match.reason = reason;
    if (is_launch)
        *(reason ? &result->unclear : &result->differing) += MAX(kernel->differing, 1);
    else
        *(reason ? &result->unclear_transfers : &result->differing_transfers) +=
            MAX(kernel->differing, 1);
    keep_first(reason ? &result->first_unclear : &result->first, &kernel->first);
}

const LdcDiffResult *ldc_diff_finish(LdcDiff *diff, LdcRun *const runs[2], GError **error)
{
    LdcDiffResult *result = &diff->result;
    GHashTableIter kernels;
    g_hash_table_iter_init(&kernels, diff->kernels);
    for (void *kernel; g_hash_table_iter_next(&kernels, &kernel, NULL);)
        conclude(diff, kernel, runs);
    if (!ldc_spill_check(&diff->spill, error) || !ldc_run_check(runs[0], error) ||
        !ldc_run_check(runs[1], error))
        return NULL;
    for (size_t side = 0; side < 2; side++)
        result->totals[side] = *ldc_run_totals(runs[side]);
    // A launch without a partner is the first difference only if no values differ, and the other
    // trace has lost no launch.
    for (size_t side = 0; side < 2; side++) {
        const LdcTotals *other = &result->totals[!side];
        if (!ldc_difference_launch(&result->first) && ldc_totals_has_all_launches(other) &&
            other->recording.recorded_rank == result->totals[side].recording.recorded_rank)
            keep_first(&result->first, &result->first_alone[side]);
    }
    return result;
}
