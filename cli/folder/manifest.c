// Writes and reads the manifest. It is all there is of a run that made no traced call.
#include "cli/folder/manifest.h"

#include <fcntl.h>
#include <json.h>
#include <signal.h>

#include "analyzer/symbols/symbols.h"
#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "tracepoints/ring.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

enum { LONGEST_FAULT = 200, SPARE_BYTES = 512 };

// Never gives up the file's blocks, which a full disk would not hand out again.
static bool overwrite(const char *path, const char *text, GError **error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t size = (ssize_t)strlen(text);
    bool written = descriptor >= 0 && write(descriptor, text, (size_t)size) == size &&
                   ftruncate(descriptor, size) == 0;
    if (descriptor >= 0 && close(descriptor) != 0)
        written = false;
    return written || ldc_fail_errno(error, "cannot write '%s'", path);
}

bool ldc_manifest_write(const LdcManifest *manifest, const char *directory, GError **error)
{
    json_object *command = json_object_new_array();
    for (char **word = manifest->command; *word; word++) {
        g_autofree char *valid = g_utf8_make_valid(*word, -1);
        json_object_array_add(command, json_object_new_string(valid));
    }
    g_autoptr(json_object) root = json_object_new_object();
    json_object_object_add(root, "ldchecker", json_object_new_string(LDCHECKER_VERSION));
    json_object_object_add(root, "command", command);
    json_object_object_add(root, "closed", json_object_new_boolean(manifest->closed));
    if (manifest->fault) {
        g_autofree char *fault =
            g_utf8_make_valid(manifest->fault, (gssize)strnlen(manifest->fault, LONGEST_FAULT));
        json_object_object_add(root, "fault", json_object_new_string(fault));
    }
    if (manifest->relay) {
        g_autofree char *relay = g_utf8_make_valid(manifest->relay, -1);
        json_object_object_add(root, "relay", json_object_new_string(relay));
    }
    if (manifest->only_rank)
        json_object_object_add(root, "only_rank", json_object_new_string(manifest->only_rank));
    if (manifest->ranks > 0)
        json_object_object_add(root, "ranks", json_object_new_int(manifest->ranks));
    if (manifest->end.known) {
        json_object_object_add(root, "processes", json_object_new_int64(manifest->processes));
        json_object_object_add(root, "unrecorded", json_object_new_int64(manifest->unrecorded));
    }
    if (manifest->end.signal)
        json_object_object_add(root, "signal", json_object_new_int(manifest->end.signal));
    else if (manifest->end.known)
        json_object_object_add(root, "exit_code", json_object_new_int(manifest->end.exit_code));

    int style = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    // The first version keeps room for what the last will add.
    g_autofree char *text = g_strdup_printf("%s%*s\n", json_object_to_json_string_ext(root, style),
                                            manifest->end.known ? 0 : SPARE_BYTES, "");
    g_autofree char *path = g_build_filename(directory, LDC_MANIFEST_NAME, NULL);
    return overwrite(path, text, error);
}

static bool has_manifest(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, LDC_MANIFEST_NAME, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool ldc_manifest_exists(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *rank = g_build_filename(directory, name, NULL);
        if (g_str_has_prefix(name, LDC_RANK_FOLDER_PREFIX) && has_manifest(rank))
            return true;
    }
    return has_manifest(directory);
}

typedef struct {
    bool is_told[NSIG];
    int ranks_found, ranks_expected;
} Tally;

// When one rank crashes the launcher kills the others, so no signal can speak for all.
static void add_signal(LdcAccount *account, Tally *tally, int signal, const char *where)
{
    if (signal <= 0 || signal >= NSIG || !sigabbrev_np(signal) || tally->is_told[signal])
        return;
    tally->is_told[signal] = true;
    g_autofree char *former = account->ending;
    account->ending = g_strdup_printf("%s%s by SIG%s%s", former ? former : "the program was killed",
                                      former ? "," : "", sigabbrev_np(signal), where);
}

static int32_t count_in(const json_object *manifest, const char *name)
{
    return MAX(json_object_get_int(json_object_object_get(manifest, name)), 0);
}

static bool is_being_recorded(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_held = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(descriptor);
    return is_held;
}

// The first manifest with a fault or a relay speaks for all. `rank` is NULL for the folder's own.
static void add_to_account(LdcAccount *account, Tally *tally, const char *directory,
                           const char *rank)
{
    g_autofree char *path = g_build_filename(directory, rank ? rank : "", LDC_MANIFEST_NAME, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(json_object) root = json_object_from_file(path);
    g_autofree char *where = rank ? g_strconcat(" (", rank, ")", NULL) : g_strdup("");
    add_signal(account, tally, json_object_get_int(json_object_object_get(root, "signal")), where);
    g_autofree char *mark = g_build_filename(directory, rank ? rank : "", TRACE_PRUNED, NULL);
    account->is_pruned |= g_file_test(mark, G_FILE_TEST_EXISTS);
    account->processes += count_in(root, "processes");
    account->unrecorded += count_in(root, "unrecorded");
    if (rank) {
        int ranks = count_in(root, "ranks");
        tally->ranks_found++;
        tally->ranks_expected = MAX(tally->ranks_expected, ranks);
    }
    if (!account->only_rank)
        account->only_rank =
            g_strdup(json_object_get_string(json_object_object_get(root, "only_rank")));
    if (!account->relay)
        account->relay = g_strdup(json_object_get_string(json_object_object_get(root, "relay")));
    const char *fault = json_object_get_string(json_object_object_get(root, "fault"));
    if (!fault && !json_object_get_boolean(json_object_object_get(root, "closed"))) {
        account->is_running |= is_being_recorded(path);
        fault = account->is_running ? "the program is still running"
                                    : "its recording has not been closed";
    }
    if (fault && !account->fault)
        account->fault = g_strconcat(fault, where, NULL);
}

LdcAccount ldc_manifest_account(const char *directory)
{
    LdcAccount account = {0};
    Tally tally = {0};
    add_to_account(&account, &tally, directory, NULL);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_str_has_prefix(name, "rank-"))
            add_to_account(&account, &tally, directory, name);
    }
    if (tally.ranks_found < tally.ranks_expected) {
        g_autofree char *former = account.fault;
        account.fault =
            g_strdup_printf("%s%sit holds %d of the job's %d ranks", former ? former : "",
                            former ? "\n" : "", tally.ranks_found, tally.ranks_expected);
    }
    return account;
}

void ldc_account_clear(LdcAccount *account)
{
    g_free(account->ending);
    g_free(account->fault);
    g_free(account->relay);
    g_free(account->only_rank);
}
