// Takes a recording through its steps: folder, recorder, program, call sites, manifest.
#include "cli/launcher/recording.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/common/installation.h"
#include "cli/common/messages.h"
#include "cli/folder/folder.h"
#include "cli/folder/job.h"
#include "cli/folder/manifest.h"
#include "cli/launcher/libgomp.h"
#include "cli/launcher/program.h"
#include "cli/launcher/recorder.h"
#include "cli/launcher/stalls.h"
#include "cli/launcher/survivors.h"
#include "cli/reader/sites.h"
#include "tracepoints/launcher.h"

static void warn_unless(bool succeeded, const char *consequence, GError **error)
{
    if (!succeeded)
        ldc_say("%s: %s", consequence, (*error)->message);
    g_clear_error(error);
}

static void finish(LdcRecorder *recorder, const char *directory, LdcManifest *manifest,
                   GPid checker, GPid viewer)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *home = g_strdup(recorder->home);
    manifest->closed = ldc_recorder_stop(recorder, &error);
    const struct trace_status *status = recorder->status;
    // Where each rank has a recording of its own, the others are not this one's concern.
    manifest->unrecorded = ldc_count_survivors(home, checker, viewer) + !status->has_shim +
                           (trace_launcher_rank() == TRACE_NO_RANK ? status->remote_ranks : 0);
    manifest->unrecorded += status->escaped;
    manifest->processes = status->processes;
    g_autofree char *fault = manifest->closed ? NULL : g_strdup(error->message);
    manifest->fault = fault;
    warn_unless(manifest->closed, "the trace may be incomplete", &error);
    warn_unless(ldc_manifest_write(manifest, directory, &error), "the trace is not marked as ended",
                &error);
    manifest->fault = NULL;
    warn_unless(ldc_sites_store(directory, &error), "source lines are not stored with the trace",
                &error);
}

// A ring has nothing on disk to follow. Without --keep the checker only saves time, so a run does
// not depend on it.
static bool start_followers(const LdcRecording *recording, const LdcRecorder *recorder,
                            const char *directory, LdcFollower *checker, LdcFollower *viewer,
                            GError **error)
{
    if (!recording->checking || recording->ring)
        return true;
    LdcFollowing wanted = {.job = LDC_FOLLOW_CHECK,
                           .directory = directory,
                           .checking = recording->checking,
                           .tells_news = !recording->is_live,
                           .keeps = recording->keep_bytes > 0};
    if (!ldc_follower_start(checker, wanted, recorder, wanted.keeps ? error : NULL) && wanted.keeps)
        return false;
    wanted.job = LDC_FOLLOW_SHOW;
    return !recording->is_live || ldc_follower_start(viewer, wanted, recorder, error);
}

static bool record_into(const LdcRecording *recording, const char *directory, const char *shim,
                        LdcSignals *signals, LdcRecorded *recorded, GError **error)
{
    LdcManifest manifest = {.command = recording->command,
                            .relay = recording->relay,
                            .only_rank = recording->rank,
                            .ranks = recording->rank ? 0 : ldc_job_size()};
    LdcRecorder recorder = {.relay = recording->relay, .keep_bytes = recording->keep_bytes};
    g_auto(LdcFollower) viewer = {0};
    if (!ldc_manifest_write(&manifest, directory, error) ||
        !ldc_recorder_start(&recorder, directory, error))
        return false;
    g_auto(GStrv) environment = ldc_recording_environment(recording, shim, recorder.home, error);
    // A snapshot would replace the one that the user has saved of a ring.
    GPid watcher = recording->tells_stalls && !recording->ring && !recording->is_live
                       ? ldc_stalls_watch(&recorder, directory)
                       : 0;
    bool has_run =
        environment &&
        start_followers(recording, &recorder, directory, &recorded->checker, &viewer, error) &&
        ldc_program_run(recording->command, environment, signals, &manifest.end, &recorded->status,
                        error);
    ldc_stalls_stop(watcher);
    if (!has_run) {
        ldc_follower_clear(&recorded->checker);
        ldc_recorder_stop(&recorder, NULL);
        return false;
    }
    finish(&recorder, directory, &manifest, recorded->checker.process, viewer.process);
    ldc_follower_finish_showing(&viewer);
    recorded->end = manifest.end;
    recorded->is_empty = manifest.closed && manifest.processes == 0;
    if (!recording->libomp)
        ldc_libgomp_tell(recording->command[0], manifest.processes == 0);
    return true;
}

static LdcFolder *claim_folder(const LdcRecording *recording, int32_t rank, GError **error)
{
    if (!recording->directory)
        return ldc_folder_invent(recording->command[0], error);
    return rank == TRACE_NO_RANK ? ldc_folder_claim(recording->directory, error)
                                 : ldc_job_claim_rank(recording->directory, rank, error);
}

// Returns only if the program cannot start.
static bool step_aside(char **command, int *status, GError **error)
{
    execvp(command[0], command);
    *status = errno == ENOENT ? LDC_EXIT_NOT_FOUND : LDC_EXIT_NOT_EXECUTABLE;
    return ldc_program_fail(command[0], error);
}

bool ldc_recording_run(LdcRecording *recording, LdcRecorded *recorded, GError **error)
{
    *recorded = (LdcRecorded){LDC_EXIT_NOT_RECORDED, .is_named = !recording->directory};
    int32_t rank = trace_launcher_rank();
    if (recording->rank && rank != TRACE_NO_RANK && rank != trace_parse_rank(recording->rank))
        return step_aside(recording->command, &recorded->status, error);
    g_autofree char *shim = ldc_layout_find(LDC_PART_PRELOAD, error);
    if (!shim || (recording->libomp && !ldc_libgomp_can_replace(recording->command[0], error)))
        return false;
    g_auto(LdcSignals) signals = ldc_signals_hold();
    g_autoptr(LdcFolder) folder = claim_folder(recording, rank, error);
    if (!folder)
        return false;
    if (!record_into(recording, folder->path, shim, &signals, recorded, error)) {
        ldc_folder_abandon(folder);
        return false;
    }
    if (!recording->directory && recording->relay) {
        ldc_folder_abandon(folder);
    } else if (!recording->directory || rank != TRACE_NO_RANK) {
        g_free(recording->directory);
        recording->directory = g_strdup(folder->path);
    }
    return true;
}

int ldc_recorded_exit(const LdcRecorded *recorded)
{
    if (recorded->end.signal)
        ldc_die_of(recorded->end.signal);
    return recorded->status;
}
