// A runner: does the job in the scratch folder that it is given. See ../protocol.h.
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/kernels/json.h"
#include "cli/common/errors.h"
#include "cli/replay/compare.h"
#include "cli/replay/folder.h"
#include "cli/replay/protocol.h"
#include "cli/replay/runner/runner.h"

static bool announce(const char *stage, GError **error)
{
    return ldc_scratch_write(".", LDC_REPLAY_STAGE, stage, strlen(stage), error);
}

// Keeps an output of the first run, and tells whether that of a later one agrees with it.
static bool collect(LdcRunner *runner, const LdcReplayCapture *capture, size_t index,
                    json_object *job, bool *agrees, GError **error)
{
    const LdcReplayArgument *argument = &capture->arguments[index];
    g_autofree char *name = g_strdup_printf(LDC_REPLAY_OUTPUT, index);
    g_autofree uint8_t *bytes = g_try_malloc(argument->size);
    if (!bytes)
        return ldc_fail(error, "there is no memory for '%s'", argument->name);
    if (!ldc_runner_read(runner, index, bytes, error))
        return false;
    if (!ldc_capture_has(".", name))
        return ldc_scratch_write(".", name, bytes, argument->size, error);
    g_autoptr(GBytes) file = ldc_capture_map(".", name, error);
    if (!file)
        return false;
    const uint8_t *first = g_bytes_get_data(file, NULL);
    LdcReplayTolerance tolerance = {json_object_get_double(json_object_object_get(job, "rtol")),
                                    json_object_get_double(json_object_object_get(job, "atol"))};
    *agrees =
        memcmp(bytes, first, argument->size) == 0 ||
        !ldc_compare_output(&argument->element, bytes, first, argument->size, tolerance).differing;
    return true;
}

static bool run(const LdcReplayCapture *capture, json_object *job, json_object *result,
                GError **error)
{
    if (!announce("building the program", error))
        return false;
    LdcRunner *runner = ldc_runner_open(capture, job, result, error);
    if (!runner || !announce("running the kernel", error))
        return false;
    json_object *times = ldc_json_add_array(result, "nanoseconds");
    size_t disagreeing = 0, runs = MAX(ldc_json_size(job, "repeat"), 1);
    for (size_t done = 0; done < runs; done++) {
        uint64_t nanoseconds;
        if (!ldc_runner_launch(runner, &nanoseconds, error))
            return false;
        json_object_array_add(times, json_object_new_uint64(nanoseconds));
        bool agrees = true;
        for (size_t i = 0; i < capture->count && agrees && !ldc_json_flag(job, "deep"); i++) {
            if (ldc_replay_is_memory(&capture->arguments[i]) &&
                !collect(runner, capture, i, job, &agrees, error))
                return false;
            if (!agrees && disagreeing++ == 0)
                ldc_json_set_size(result, "unsteady", i);
        }
    }
    ldc_json_set_size(result, "disagreeing", disagreeing);
    return true;
}

int main(int argc, char **argv)
{
    // A kernel that hangs must not outlive the command.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (argc != 2 || chdir(argv[1]) != 0) {
        fputs("this program is a part of 'ldchecker replay'\n", stderr);
        return 2;
    }
    GError *error = NULL;
    LdcReplayCapture capture;
    json_object *result = json_object_new_object();
    json_object *job = ldc_capture_json(".", LDC_REPLAY_JOB, &error);
    if (!job ||
        !ldc_replay_capture_read(&capture, json_object_object_get(job, "manifest"),
                                 ldc_json_string(job, "folder"), &error) ||
        !run(&capture, job, result, &error))
        ldc_json_set_string(result, "error", error->message);
    g_clear_error(&error);
    if (!ldc_scratch_write_json(".", LDC_REPLAY_RESULT, result, &error))
        fprintf(stderr, "%s\n", error->message);
    ldc_runner_exit(error ? 2 : 0);
}
