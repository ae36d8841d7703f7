// Adds tallies up, and gives them as JSON.
#include "analyzer/views/stats/tally.h"

#include "analyzer/views/view.h"

#include <string.h>

static const char *const flow_names[LDC_FLOWS] = {
    [LDC_FLOW_UPLOAD] = "host to device",
    [LDC_FLOW_DOWNLOAD] = "device to host",
    [LDC_FLOW_DEVICE_COPY] = "device to device",
    [LDC_FLOW_HOST_COPY] = "host to host",
    [LDC_FLOW_FILL] = "fill",
    [LDC_FLOW_MAP] = "map",
    [LDC_FLOW_UNMAP] = "unmap",
    [LDC_FLOW_CREATION] = "copied at creation",
};

static void row_free(void *row)
{
    ldc_distribution_clear(&((LdcRow *)row)->times);
    g_free(row);
}

static guint hash_row(const void *data)
{
    const LdcRow *row = data;
    return g_direct_hash(row->name) + 31 * g_direct_hash(ldc_location_label(row->site));
}

static gboolean is_same_row(const void *left, const void *right)
{
    const LdcRow *a = left, *b = right;
    return a->name == b->name &&
           (a->site == b->site || ldc_location_label(a->site) == ldc_location_label(b->site));
}

LdcTally *ldc_tally_new(void)
{
    LdcTally *tally = g_new0(LdcTally, 1);
    for (size_t i = 0; i < LDC_GROUPINGS; i++)
        tally->tables[i] = g_hash_table_new_full(hash_row, is_same_row, row_free, NULL);
    return tally;
}

void ldc_tally_free(void *data)
{
    LdcTally *tally = data;
    for (size_t i = 0; i < LDC_GROUPINGS; i++)
        g_hash_table_unref(tally->tables[i]);
    for (size_t i = 0; i < LDC_FLOWS; i++)
        ldc_distribution_clear(&tally->flows[i].times);
    ldc_distribution_clear(&tally->builds.times);
    ldc_distribution_clear(&tally->waits.times);
    g_free(tally);
}

LdcRow *ldc_tally_row(GHashTable *table, const char *name, const LdcLocation *site)
{
    const LdcRow empty = {.name = name, .site = site};
    LdcRow *row = g_hash_table_lookup(table, &empty);
    if (!row) {
        row = g_memdup2(&empty, sizeof empty);
        g_hash_table_add(table, row);
    }
    return row;
}

static void merge_row(LdcRow *row, const LdcRow *other)
{
    row->count += other->count;
    row->failed += other->failed;
    ldc_accumulate(&row->bytes, other->bytes);
    ldc_accumulate(&row->rated_bytes, other->rated_bytes);
    ldc_accumulate(&row->rated_time, other->rated_time);
    ldc_distribution_merge(&row->times, &other->times);
    row->timed_commands += other->timed_commands;
    ldc_accumulate(&row->device_time, other->device_time);
}

static void merge_into_table(void *key, void *unused, void *table)
{
    (void)unused;
    const LdcRow *row = key;
    merge_row(ldc_tally_row(table, row->name, row->site), row);
}

void ldc_tally_merge(LdcTally *tally, const LdcTally *other)
{
    for (size_t i = 0; i < LDC_GROUPINGS; i++)
        g_hash_table_foreach(other->tables[i], merge_into_table, tally->tables[i]);
    for (size_t i = 0; i < LDC_FLOWS; i++)
        merge_row(&tally->flows[i], &other->flows[i]);
    merge_row(&tally->builds, &other->builds);
    merge_row(&tally->waits, &other->waits);
    tally->peak_memory = MAX(tally->peak_memory, other->peak_memory);
    ldc_accumulate(&tally->busy, other->busy);
    ldc_accumulate(&tally->idle, other->idle);
    tally->recorded_calls += other->recorded_calls;
    tally->timed_calls += other->timed_calls;
    tally->commands += other->commands;
    tally->timed_commands += other->timed_commands;
    tally->unsized_transfers += other->unsized_transfers;
    tally->is_idle_coarse |= other->is_idle_coarse;
}

static gboolean is_estimated(void *key, void *row, void *unused)
{
    (void)key, (void)unused;
    return ((const LdcRow *)row)->times.octaves != NULL;
}

bool ldc_tally_has_estimates(const LdcTally *tally)
{
    for (size_t i = 0; i < LDC_FLOWS; i++) {
        if (tally->flows[i].times.octaves)
            return true;
    }
    for (size_t i = 0; i < LDC_GROUPINGS; i++) {
        if (g_hash_table_find(tally->tables[i], is_estimated, NULL))
            return true;
    }
    return tally->builds.times.octaves || tally->waits.times.octaves;
}

static json_object *row_to_json(const LdcRow *row, const char *name, const char *count_name,
                                const char *total_name)
{
    const LdcDistribution *times = &row->times;
    bool is_timed = times->count > 0;
    json_object *object = json_object_new_object();
    ldc_json_add(object, "name", ldc_json_string(name));
    ldc_json_add(object, count_name, json_object_new_uint64(row->count));
    ldc_json_add(object, "timed", json_object_new_uint64(times->count));
    ldc_json_add(object, total_name, ldc_json_number_if(is_timed, times->total));
    ldc_json_add(object, "mean_ns",
                 is_timed ? json_object_new_uint64(times->total / times->count) : NULL);
    ldc_json_add(object, "min_ns", ldc_json_number_if(is_timed, times->minimum));
    ldc_json_add(object, "median_ns",
                 is_timed ? json_object_new_uint64(ldc_distribution_percentile(times, 50)) : NULL);
    ldc_json_add(object, "p99_ns",
                 is_timed ? json_object_new_uint64(ldc_distribution_percentile(times, 99)) : NULL);
    ldc_json_add(object, "max_ns", ldc_json_number_if(is_timed, times->maximum));
    return object;
}

static json_object *launches_to_json(const LdcRow *row)
{
    return row_to_json(row, row->name, "launches", "device_ns");
}

static json_object *call_to_json(const LdcRow *row)
{
    json_object *object = row_to_json(row, row->name, "count", "host_ns");
    ldc_json_add(object, "failed", json_object_new_uint64(row->failed));
    return object;
}

static json_object *site_to_json(const LdcRow *row)
{
    json_object *object = call_to_json(row);
    ldc_json_add(object, "location", ldc_json_string(ldc_location_label(row->site)));
    ldc_json_add(object, "host", ldc_location_to_json(row->site));
    ldc_json_add(object, "commands_ns",
                 ldc_json_number_if(row->timed_commands > 0, row->device_time));
    ldc_json_add(object, "bytes", ldc_json_number_if(row->bytes > 0, row->bytes));
    return object;
}

// By time, then by count, then by name and line.
static int compare_rows(const void *left, const void *right)
{
    const LdcRow *a = left, *b = right;
    uint64_t a_time = MAX(a->times.total, a->device_time),
             b_time = MAX(b->times.total, b->device_time);
    if (a_time != b_time)
        return a_time < b_time ? 1 : -1;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(ldc_location_label(a->site), ldc_location_label(b->site));
}

static json_object *table_to_json(GHashTable *table, json_object *(*describe)(const LdcRow *row))
{
    g_autoptr(GList) rows = g_list_sort(g_hash_table_get_keys(table), compare_rows);
    json_object *array = json_object_new_array();
    for (const GList *link = rows; link; link = link->next)
        json_object_array_add(array, describe(link->data));
    return array;
}

static json_object *flows_to_json(const LdcRow *flows)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < LDC_FLOWS; i++) {
        const LdcRow *row = &flows[i];
        if (!row->count)
            continue;
        bool has_rate = i < LDC_FLOW_MAP && row->rated_time;
        double rate = has_rate ? 1e9 * (double)row->rated_bytes / (double)row->rated_time : 0;
        json_object *object = row_to_json(row, flow_names[i], "count", "device_ns");
        ldc_json_add(object, "bytes", json_object_new_uint64(row->bytes));
        ldc_json_add(object, "bytes_per_second",
                     ldc_json_number_if(has_rate, (uint64_t)MIN(rate, 1e18)));
        json_object_array_add(array, object);
    }
    return array;
}

void ldc_tally_describe(const LdcTally *tally, json_object *object)
{
    bool has_device_times = tally->timed_commands > 0;
    GHashTable *const *tables = tally->tables;
    ldc_json_add(object, "kernels", table_to_json(tables[LDC_BY_KERNEL], launches_to_json));
    ldc_json_add(object, "operators", table_to_json(tables[LDC_BY_OPERATOR], launches_to_json));
    ldc_json_add(object, "ranges", table_to_json(tables[LDC_BY_RANGE], launches_to_json));
    ldc_json_add(object, "transfers", flows_to_json(tally->flows));
    ldc_json_add(object, "calls", table_to_json(tables[LDC_BY_CALL], call_to_json));
    ldc_json_add(object, "sites", table_to_json(tables[LDC_BY_SITE], site_to_json));
    ldc_json_add(object, "builds", row_to_json(&tally->builds, "builds", "count", "host_ns"));
    ldc_json_add(object, "waits", row_to_json(&tally->waits, "waits", "count", "host_ns"));
    ldc_json_add(object, "device_busy_ns", ldc_json_number_if(has_device_times, tally->busy));
    ldc_json_add(object, "device_idle_ns", ldc_json_number_if(has_device_times, tally->idle));
    ldc_json_add(object, "peak_memory_bytes", json_object_new_uint64(tally->peak_memory));
}
