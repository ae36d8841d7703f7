// Keeps the latest intervals, and only the sums of the older ones.
#include "analyzer/views/stats/activity.h"

typedef struct {
    int64_t start, end;
} Interval;

static int compare_starts(const void *left, const void *right)
{
    int64_t a = ((const Interval *)left)->start, b = ((const Interval *)right)->start;
    return (a > b) - (a < b);
}

static void settle_earliest(LdcActivity *activity, guint count)
{
    if (activity->is_unsorted)
        g_array_sort(activity->intervals, compare_starts);
    activity->is_unsorted = false;
    for (guint i = 0; i < count; i++) {
        Interval interval = g_array_index(activity->intervals, Interval, i);
        int64_t horizon = activity->has_horizon ? activity->horizon : interval.start;
        int64_t start = MAX(interval.start, horizon), end = MAX(interval.end, horizon);
        activity->idle += (uint64_t)start - (uint64_t)horizon;
        activity->busy += (uint64_t)end - (uint64_t)start;
        activity->horizon = end;
        activity->has_horizon = true;
    }
    g_array_remove_range(activity->intervals, 0, count);
}

void ldc_activity_add(LdcActivity *activity, int64_t start, int64_t end)
{
    if (!activity->intervals)
        activity->intervals = g_array_new(FALSE, FALSE, sizeof(Interval));
    GArray *intervals = activity->intervals;
    activity->is_coarse |= activity->has_horizon && start < activity->horizon;
    activity->is_unsorted |=
        intervals->len && start < g_array_index(intervals, Interval, intervals->len - 1).start;
    g_array_append_vals(intervals, &(Interval){start, end}, 1);
    if (intervals->len == 2 * LDC_ACTIVITY_WINDOW)
        settle_earliest(activity, LDC_ACTIVITY_WINDOW);
}

void ldc_activity_finish(LdcActivity *activity)
{
    if (!activity->intervals)
        return;
    settle_earliest(activity, activity->intervals->len);
    g_clear_pointer(&activity->intervals, g_array_unref);
}
