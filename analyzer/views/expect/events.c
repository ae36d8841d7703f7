// Keeps events in the order of their times, and lists them by function and by value.
#include "analyzer/views/expect/events.h"

LdcEvents *ldc_events_new(const LdcScript *script)
{
    LdcEvents *events = g_new(LdcEvents, 1);
    *events = (LdcEvents){.script = script,
                          .all = g_array_new(false, false, sizeof(LdcTracedCall)),
                          .functions = g_hash_table_new(NULL, NULL),
                          .lists = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                         (GDestroyNotify)g_array_unref),
                          .texts = g_string_chunk_new(1 << 16)};
    return events;
}

void ldc_events_free(LdcEvents *events)
{
    g_array_unref(events->all);
    g_hash_table_unref(events->functions);
    g_hash_table_unref(events->lists);
    g_clear_pointer(&events->holders, g_hash_table_unref);
    g_string_chunk_free(events->texts);
    g_free(events);
}

static bool is_named(const LdcScript *script, const char *function)
{
    for (size_t i = 0; i < script->count; i++) {
        if (ldc_pattern_fits_function(script->lines[i].pattern.function, function))
            return true;
    }
    return false;
}

void ldc_events_add(LdcEvents *events, const LdcTracedCall *event)
{
    void *function = (void *)event->text.function, *is_wanted;
    if (!g_hash_table_lookup_extended(events->functions, function, NULL, &is_wanted))
        g_hash_table_insert(events->functions, function,
                            GINT_TO_POINTER(is_named(events->script, function)));
    else if (!is_wanted)
        return;
    LdcTracedCall copy = *event;
    LdcCallText *text = &copy.text;
    text->thread = g_string_chunk_insert_const(events->texts, text->thread);
    text->site = g_string_chunk_insert_const(events->texts, text->site);
    text->fields = g_string_chunk_insert(events->texts, text->fields);
    text->result = text->result ? g_string_chunk_insert(events->texts, text->result) : NULL;
    g_array_append_val(events->all, copy);
}

static int compare_times(const void *first, const void *second)
{
    const LdcTracedCall *one = first, *other = second;
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    return (one->serial > other->serial) - (one->serial < other->serial);
}

void ldc_events_sort(LdcEvents *events)
{
    g_array_sort(events->all, compare_times);
}

static GArray *make_list(const LdcEvents *events, const char *pattern)
{
    g_autoptr(GHashTable) fitting = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, events->functions);
    for (void *function; g_hash_table_iter_next(&each, &function, NULL);) {
        if (ldc_pattern_fits_function(pattern, function))
            g_hash_table_add(fitting, function);
    }
    GArray *list = g_array_sized_new(false, false, sizeof(guint), 1);
    for (guint i = 0; g_hash_table_size(fitting) && i < events->all->len; i++) {
        if (g_hash_table_contains(fitting, ldc_events_at(events, i)->text.function))
            g_array_append_val(list, i);
    }
    return list;
}

static const guint *first_from(const GArray *list, guint index)
{
    const guint *items = &g_array_index(list, guint, 0);
    guint low = 0, high = list->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (items[middle] < index)
            low = middle + 1;
        else
            high = middle;
    }
    return items + low;
}

LdcCandidates ldc_events_select(LdcEvents *events, const LdcExpectation *line, guint begin,
                                guint end)
{
    GArray *list = g_hash_table_lookup(events->lists, line->pattern.function);
    if (!list) {
        list = make_list(events, line->pattern.function);
        g_hash_table_insert(events->lists, (void *)line->pattern.function, list);
    }
    return (LdcCandidates){first_from(list, begin), first_from(list, MAX(begin, end))};
}

static void *hash_value(LdcSlice value)
{
    guint hash = 0;
    for (size_t i = 0; i < value.length; i++)
        hash = hash * 131 + (unsigned char)value.start[i];
    return GUINT_TO_POINTER(hash);
}

typedef struct {
    GHashTable *holders;
    guint index;
} Holder;

static void add_holder(void *data, LdcSlice value)
{
    const Holder *holder = data;
    GArray *list = g_hash_table_lookup(holder->holders, hash_value(value));
    if (!list) {
        list = g_array_new(false, false, sizeof(guint));
        g_hash_table_insert(holder->holders, hash_value(value), list);
    }
    if (!list->len || g_array_index(list, guint, list->len - 1) != holder->index)
        g_array_append_val(list, holder->index);
}

LdcCandidates ldc_events_select_holders(LdcEvents *events, LdcSlice value, guint begin, guint end)
{
    if (!events->holders) {
        events->holders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
        for (Holder each = {events->holders, 0}; each.index < events->all->len; each.index++)
            ldc_call_list_values(&ldc_events_at(events, each.index)->text, add_holder, &each);
    }
    const GArray *list = g_hash_table_lookup(events->holders, hash_value(value));
    return list ? (LdcCandidates){first_from(list, begin), first_from(list, MAX(begin, end))}
                : (LdcCandidates){0};
}
