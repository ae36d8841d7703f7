// Ranks are looked up only when they are printed, as a process may learn its own late.
#include "analyzer/views/check/ranks.h"

static int compare_ranks(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

static void add_rank(void *process, void *unused, void *ranks)
{
    (void)unused;
    int32_t rank = ((const LdcProcess *)process)->rank;
    if (rank >= 0)
        g_array_append_val(ranks, rank);
}

// A rank's children have its number too, and are named once.
static GArray *ranks_of(const LdcFinding *finding)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
    add_rank((void *)finding->process, NULL, ranks);
    if (finding->others)
        g_hash_table_foreach(finding->others, add_rank, ranks);
    g_array_sort(ranks, compare_ranks);
    for (guint i = ranks->len; i-- > 1;) {
        if (g_array_index(ranks, int32_t, i) == g_array_index(ranks, int32_t, i - 1))
            g_array_remove_index(ranks, i);
    }
    return ranks;
}

char *ldc_ranks_text(const LdcFinding *finding)
{
    g_autoptr(GArray) ranks = ranks_of(finding);
    if (ranks->len == 0)
        return NULL;
    const int32_t *rank = &g_array_index(ranks, int32_t, 0);
    GString *text = g_string_new(ranks->len == 1 ? "rank " : "ranks ");
    for (guint first = 0, last = 0; first < ranks->len; first = ++last) {
        while (last + 1 < ranks->len && rank[last + 1] - 1 == rank[last])
            last++;
        g_string_append_printf(text, "%s%d", first ? ", " : "", rank[first]);
        if (last > first)
            g_string_append_printf(text, "-%d", rank[last]);
    }
    return g_string_free(text, FALSE);
}

json_object *ldc_ranks_to_json(const LdcFinding *finding)
{
    g_autoptr(GArray) ranks = ranks_of(finding);
    json_object *array = json_object_new_array();
    for (guint i = 0; i < ranks->len; i++)
        json_object_array_add(array, json_object_new_int(g_array_index(ranks, int32_t, i)));
    return array;
}
