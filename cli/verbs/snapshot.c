// `ldchecker snapshot`: has a running recording write out its events, and tells where the program
// is.
#include "cli/common/messages.h"
#include "cli/launcher/stalls.h"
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
static GPtrArray *find_recordings(const char *directory)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    if (ldc_requests_are_taken(absolute))
        g_ptr_array_add(folders, g_strdup(absolute));
    g_autoptr(GDir) entries = g_dir_open(absolute, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *rank = g_build_filename(absolute, name, NULL);
        if (g_str_has_prefix(name, "rank-") && ldc_requests_are_taken(rank))
            g_ptr_array_add(folders, g_steal_pointer(&rank));
    }
    return folders;
}

int ldc_snapshot_main(const LdcVerb *verb, char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, NULL);
    g_autofree char *operand = ldc_options_parse_operand(context, verb, arguments, &error);
    if (!operand)
        return ldc_report(error, LDC_EXIT_TROUBLE);
    bool is_process = !g_file_test(operand, G_FILE_TEST_IS_DIR) &&
                      g_ascii_string_to_unsigned(operand, 10, 1, G_MAXINT, NULL, NULL);
    g_autofree char *directory = is_process ? ldc_requests_find_folder(operand) : g_strdup(operand);
    if (!directory) {
        ldc_say("no process %s of yours is being recorded", operand);
        return LDC_EXIT_TROUBLE;
    }
    g_autoptr(GPtrArray) recordings = find_recordings(directory);
    if (recordings->len == 0)
        ldc_say("nothing is recording into '%s'", directory);
    bool saved = recordings->len > 0;
    for (guint i = 0; i < recordings->len; i++)
        saved &= save(recordings->pdata[i]);
    if (saved && !ldc_stalls_show(directory, "stdout", &error))
        ldc_say("%s", error->message);
    if (saved && is_process)
        ldc_say("the trace is in %s", directory);
    return saved ? 0 : LDC_EXIT_TROUBLE;
}
