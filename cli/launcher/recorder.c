// Starts and stops ldchecker-recorder, as recorder/protocol.h describes.
#include "cli/launcher/recorder.h"

#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/common/installation.h"

static char *read_and_close(int descriptor)
{
    GString *text = g_string_new("");
    char chunk[512];
    for (ssize_t size; (size = read(descriptor, chunk, sizeof chunk)) > 0;)
        g_string_append_len(text, chunk, size);
    close(descriptor);
    return g_string_free(text, false);
}

bool ldc_recorder_start(LdcRecorder *recorder, const char *directory, GError **error)
{
    g_autofree char *program = ldc_layout_find(LDC_PART_RECORDER, error);
    g_autofree char *library = program ? ldc_layout_find(LDC_PART_DAEMON_LIBRARY, error) : NULL;
    if (!library)
        return false;
    g_autofree char *keep = g_strdup_printf("%" G_GUINT64_FORMAT, recorder->keep_bytes);
    const char *const arguments[] = {program, directory, library, keep, recorder->relay, NULL};
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
    int answer;
    if (!g_spawn_async_with_pipes_and_fds(NULL, arguments, (const char *const *)environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL,
                                          NULL, -1, -1, -1, NULL, NULL, 0, &recorder->process,
                                          &recorder->lifeline, &answer, &recorder->messages, error))
        return false;
    recorder->home = read_and_close(answer);
    recorder->status = recorder->home[0] ? trace_status_map(recorder->home) : NULL;
    if (recorder->status)
        return true;
    if (ldc_recorder_stop(recorder, error))
        ldc_fail(error, "the recorder ended before it was ready");
    g_prefix_error(error, "cannot record: ");
    return false;
}

bool ldc_recorder_stop(LdcRecorder *recorder, GError **error)
{
    close(recorder->lifeline);
    g_autofree char *home = g_steal_pointer(&recorder->home);
    g_autofree char *messages = read_and_close(recorder->messages);
    int status = 0;
    waitpid(recorder->process, &status, 0);
    if (status == 0)
        return true;
    if (WIFSIGNALED(status)) {
        if (home[0])
            ldc_remove_tree(home);
        return ldc_fail(error, "the recorder was killed by signal %d", WTERMSIG(status));
    }
    g_autofree char *reason = ldc_last_line(messages);
    return ldc_fail(error, "%s", reason ? reason : "the recorder failed");
}
