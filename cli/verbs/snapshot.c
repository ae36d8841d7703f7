// `ldchecker snapshot`: has a running `record --ring` save its ring.
#include "cli/common/messages.h"
#include "cli/options/options.h"
#include "cli/reader/sites.h"
#include "cli/recorder/requests.h"

static bool save(const char *directory)
{
    g_autoptr(GError) error = NULL;
    if (!ldc_request_snapshot(directory, &error)) {
        ldc_say("%s", error->message);
        return false;
    }
    if (!ldc_sites_store(directory, &error))
        ldc_say("source lines are not stored with the trace: %s", error->message);
    return true;
}

// The folder itself, or those of its ranks.
static GPtrArray *find_rings(const char *directory)
{
    GPtrArray *rings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    if (ldc_requests_are_taken(absolute))
        g_ptr_array_add(rings, g_strdup(absolute));
    g_autoptr(GDir) entries = g_dir_open(absolute, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *rank = g_build_filename(absolute, name, NULL);
        if (g_str_has_prefix(name, "rank-") && ldc_requests_are_taken(rank))
            g_ptr_array_add(rings, g_steal_pointer(&rank));
    }
    return rings;
}

int ldc_snapshot_main(const LdcVerb *verb, char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, NULL);
    g_autofree char *directory = ldc_options_parse_operand(context, verb, arguments, &error);
    if (!directory)
        return ldc_report(error, LDC_EXIT_TROUBLE);
    g_autoptr(GPtrArray) rings = find_rings(directory);
    if (rings->len == 0)
        ldc_say("nothing is recording into '%s' with --ring", directory);
    bool saved = rings->len > 0;
    for (guint i = 0; i < rings->len; i++)
        saved &= save(rings->pdata[i]);
    return saved ? 0 : LDC_EXIT_TROUBLE;
}
