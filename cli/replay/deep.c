// Gathers findings by their causes, and prints them like those of `check`.
#include "cli/replay/deep.h"

#include <inttypes.h>

#include "analyzer/kernels/json.h"
#include "cli/replay/report.h"

static void free_finding(void *data)
{
    LdcDeepFinding *finding = data;
    g_free(finding->place);
    g_free(finding->message);
    g_free(finding->first);
    g_free(finding->fix);
    g_ptr_array_unref(finding->lines);
    g_free(finding);
}

LdcDeepFindings ldc_deep_findings_new(void)
{
    return (LdcDeepFindings){g_ptr_array_new_with_free_func(free_finding),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void ldc_deep_findings_clear(LdcDeepFindings *deep)
{
    g_ptr_array_unref(deep->findings);
    g_hash_table_unref(deep->causes);
}

void ldc_deep_findings_print(const LdcDeepFindings *deep)
{
    for (guint i = 0; i < deep->findings->len; i++) {
        const LdcDeepFinding *finding = deep->findings->pdata[i];
        ldc_replay_print("%s: %s: %s [%s]", finding->place,
                         ldc_severity_name(finding->rule->severity), finding->message,
                         finding->rule->name);
        for (guint line = 0; line < finding->lines->len; line++)
            ldc_replay_print("  %s", (char *)finding->lines->pdata[line]);
        if (finding->count == 1)
            ldc_replay_print("  at %s", finding->first);
        else
            ldc_replay_print("  first at %s, %" PRIu64 " times in all", finding->first,
                             finding->count);
        if (finding->fix)
            ldc_replay_print("  fix: %s", finding->fix);
    }
}

LdcDeepFinding *ldc_deep_findings_add(LdcDeepFindings *deep, const LdcReplayCapture *capture,
                                      const LdcRule *rule, const char *cause, uint64_t count)
{
    g_autofree char *key = g_strjoin(" ", rule->name, capture->kernel, cause, NULL);
    LdcDeepFinding *finding = g_hash_table_lookup(deep->causes, key);
    if (finding) {
        finding->count += count;
        return NULL;
    }
    json_object *host = json_object_object_get(capture->manifest, "host");
    const char *file = ldc_json_string(host, "file");
    finding = g_new(LdcDeepFinding, 1);
    *finding = (LdcDeepFinding){
        .rule = rule,
        .place = file ? g_strdup_printf("%s:%zu", file, ldc_json_size(host, "line"))
                      : g_strdup(capture->folder),
        .first = g_strdup(capture->label),
        .lines = g_ptr_array_new_with_free_func(g_free),
        .count = count};
    g_ptr_array_add(deep->findings, finding);
    g_hash_table_insert(deep->causes, g_steal_pointer(&key), finding);
    return finding;
}
