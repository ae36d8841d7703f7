// Pairs launches by their contents.
#include "analyzer/views/diff/pool.h"

// Each new launch is compared with all that wait.
enum { MAX_WAITING = 512 };

void ldc_pool_clear(LdcPool *pool)
{
    g_queue_clear_full(&pool->launches[0], g_free);
    g_queue_clear_full(&pool->launches[1], g_free);
}

void ldc_pool_add(LdcPool *pool, size_t side, LdcSummary *launch, LdcTolerance tolerance,
                  LdcDiffResult *result)
{
    GQueue *others = &pool->launches[!side];
    for (GList *link = others->head; link; link = link->next) {
        const LdcSummary *a = side ? link->data : launch, *b = side ? launch : link->data;
        LdcComparison comparison;
        if (!ldc_launches_agree(a, b, tolerance, &comparison))
            continue;
        if (result)
            ldc_diff_result_count(result, a, b, &comparison);
        ldc_summary_free(link->data);
        g_queue_delete_link(others, link);
        ldc_summary_free(launch);
        return;
    }
    // Once one launch is dropped, all later ones are too. Otherwise a later one could wait for a
    // partner that was dropped.
    pool->is_full |= pool->launches[side].length == MAX_WAITING;
    if (pool->is_full)
        ldc_summary_free(launch);
    else
        g_queue_push_tail(&pool->launches[side], launch);
}

// Ranks a candidate pair: equal inputs count most, then equal numbers, then how late in the launch
// the difference comes.
static unsigned similarity(const LdcSummary *a, const LdcSummary *b,
                           const LdcComparison *comparison)
{
    LdcAspect aspect = comparison->worst.aspect;
    return (aspect == LDC_ASPECT_OUTPUT ? 2U : a->number == b->number) * LDC_ASPECT_PRESENCE +
           aspect;
}

LdcDifference ldc_pool_first_difference(const LdcPool *pool, LdcTolerance tolerance)
{
    const LdcSummary *a = NULL;
    for (const GList *link = pool->launches[0].head; link; link = link->next) {
        if (!a || ((const LdcSummary *)link->data)->standing.position < a->standing.position)
            a = link->data;
    }
    LdcDifference nearest = {0};
    for (const GList *link = pool->launches[1].head; a && link; link = link->next) {
        LdcComparison comparison = ldc_compare_launches(a, link->data, tolerance);
        if (!ldc_comparison_differs(&comparison) ||
            (nearest.launches[0] && similarity(a, link->data, &comparison) <=
                                        similarity(a, nearest.launches[1], &nearest.comparison)))
            continue;
        ldc_difference_clear(&nearest);
        ldc_difference_keep_first(&nearest, a, link->data, &comparison);
    }
    return nearest;
}
