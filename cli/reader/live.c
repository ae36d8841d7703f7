// The viewer is a process of its own: however slow it is, and whatever becomes of it, ldchecker
// still passes signals on, and the program and its trace are not affected.
#include "cli/reader/live.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/reader/graph.h"
#include "cli/recorder/protocol.h"

enum {
    POLL_MILLISECONDS = 20,
    // After the program's end: for a first sign of life, which comes only if a traced call was
    // made, and for each further one.
    FIRST_PATIENCE_MICROSECONDS = 1000000,
    PATIENCE_MICROSECONDS = 10000000,
    LONGEST_MESSAGE = 1024,
};

#define READY "\n"

static const bt_port_output *add_source(bt_graph *graph, const char *url, GError **error)
{
    const bt_plugin *ctf = ldc_graph_find_plugin("ctf", error);
    if (!ctf)
        return NULL;
    g_autoptr(bt_value) parameters = bt_value_map_create();
    bt_value *inputs;
    const bt_component_source *source;
    if (bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
        bt_value_array_append_string_element(inputs, url) ||
        bt_value_map_insert_string_entry(parameters, "session-not-found-action", "fail") ||
        bt_graph_add_source_component(
            graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "lttng-live"),
            "relay", parameters, BT_LOGGING_LEVEL_NONE, &source)) {
        ldc_graph_fail(error);
        return NULL;
    }
    return bt_component_source_borrow_output_port_by_index_const(source, 0);
}

static bt_graph *make_graph(const char *url, const LdcChecking *checking, LdcOutcome *outcome,
                            GError **error)
{
    g_autoptr(bt_value) parameters = bt_value_map_create();
    if (bt_value_map_insert_string_entry(parameters, "output", "stderr") ||
        bt_value_map_insert_bool_entry(parameters, "notes", checking->notes) ||
        bt_value_map_insert_string_entry(parameters, "suppress-text",
                                         checking->suppressions ? checking->suppressions : "")) {
        ldc_graph_fail(error);
        return NULL;
    }
    g_autoptr(bt_graph) graph = bt_graph_create(ldc_greatest_mip_version());
    const bt_port_output *events = add_source(graph, url, error);
    const bt_component_sink *sink =
        events ? ldc_add_sink(graph, "live", parameters, outcome, error) : NULL;
    if (!sink)
        return NULL;
    return ldc_graph_connect(graph, events, sink, error) ? g_steal_pointer(&graph) : NULL;
}

// The relay tells the time even while nothing happens, so the viewer has seen all once it has read
// past the moment at which `line` was shut.
static bool follow(bt_graph *graph, const LdcOutcome *outcome, int line, GError **error)
{
    int64_t end = 0, last_progress = 0;
    for (;;) {
        int64_t known = outcome->time;
        bt_graph_run_once_status status = bt_graph_run_once(graph);
        if (status < 0)
            return ldc_fail(error, "the relay's stream broke off");
        if (status == BT_GRAPH_RUN_ONCE_STATUS_END || (end && outcome->time > end))
            return true;
        if (!end || status == BT_GRAPH_RUN_ONCE_STATUS_OK)
            last_progress = g_get_monotonic_time();
        if (status == BT_GRAPH_RUN_ONCE_STATUS_OK)
            continue;
        if (g_get_monotonic_time() - last_progress >
            (known ? PATIENCE_MICROSECONDS : FIRST_PATIENCE_MICROSECONDS))
            return !known || ldc_fail(error, "the relay fell silent");
        if (poll(&(struct pollfd){.fd = end ? -1 : line, .events = POLLIN}, 1, POLL_MILLISECONDS) >
            0)
            end = g_get_real_time() * 1000;
    }
}

// Answers with READY, or with why it cannot start.
static void view(const char *url, const LdcChecking *checking, int line)
{
    g_autoptr(GError) error = NULL;
    LdcOutcome outcome = {0};
    g_autoptr(bt_graph) graph = make_graph(url, checking, &outcome, &error);
    // The first step attaches to the session. A viewer misses what comes before that.
    if (graph && bt_graph_run_once(graph) < 0)
        ldc_graph_fail(&error);
    const char *answer = error ? error->message : READY;
    if (send(line, answer, strlen(answer), MSG_NOSIGNAL) > 0 && !error &&
        !follow(graph, &outcome, line, &error))
        ldc_say("live output ends here: %s", error->message);
    bt_current_thread_clear_error();
}

// Ctrl-C is for the program, and what it causes is still to be printed.
static void detach(pid_t parent)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    ldc_allow_many_open_files();
}

bool ldc_viewer_start(LdcViewer *viewer, const char *home, const LdcChecking *checking,
                      GError **error)
{
    g_autofree char *path = g_build_filename(home, LDC_LIVE_URL_FILE, NULL);
    g_autofree char *url = NULL;
    if (!g_file_get_contents(path, &url, NULL, error))
        return false;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return ldc_fail_errno(error, "cannot start the live output");
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        close(ends[0]);
        detach(parent);
        view(url, checking, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    char answer[LONGEST_MESSAGE] = "";
    if (child > 0 && recv(ends[0], answer, sizeof answer - 1, 0) > 0 &&
        g_str_equal(answer, READY)) {
        *viewer = (LdcViewer){child, ends[0]};
        return true;
    }
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return ldc_fail(error, "cannot start the live output: %s",
                    answer[0] ? answer : "its process failed");
}

void ldc_viewer_stop(LdcViewer *viewer)
{
    if (!viewer->process)
        return;
    close(viewer->line);
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&set, awaited[i]);
    int status = 0;
    while (waitpid(viewer->process, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(&set, NULL);
        if (number > 0 && number != SIGCHLD)
            kill(-viewer->process, SIGKILL);
    }
    if (WIFSIGNALED(status))
        ldc_say("live output was cut short by signal %d", WTERMSIG(status));
    viewer->process = 0;
}
