// What the printers of statistics share.
#include "analyzer/views/stats/print.h"

json_object *ldc_stats_field(json_object *row, const char *name)
{
    static const char *const synonyms[][2] = {
        {"count", "launches"}, {"total_ns", "device_ns"}, {"total_ns", "host_ns"}};
    json_object *value = json_object_object_get(row, name);
    for (size_t i = 0; !value && i < G_N_ELEMENTS(synonyms); i++) {
        if (g_str_equal(name, synonyms[i][0]))
            value = json_object_object_get(row, synonyms[i][1]);
    }
    return value;
}
