// Starts and ends a session daemon that serves one recording.
#include "cli/recorder/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"

// The paths of the daemons' sockets must fit in a sockaddr_un.
enum { LONGEST_HOME = 70 };

// The home also holds links that go into LD_PRELOAD, where these characters have a meaning.
static char *make_home(GError **error)
{
    g_autofree char *preferred = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    const char *const parents[] = {preferred, "/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *home = g_build_filename(parents[i], "ldchecker-lttng-XXXXXX", NULL);
        if (strlen(home) <= LONGEST_HOME && !strpbrk(home, " :$") && g_mkdtemp(home))
            return g_steal_pointer(&home);
    }
    ldc_fail_errno(error, "cannot create a folder for LTTng in /tmp");
    return NULL;
}

static void prepare_daemon(void *unused)
{
    (void)unused;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    // A limit on the size of files is then a write error like any other.
    signal(SIGXFSZ, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool spawn(LdcDaemon *daemon, const char *preload, GError **error)
{
    g_autofree char *program = g_find_program_in_path("lttng-sessiond");
    if (!program)
        return ldc_fail(error, "lttng-sessiond is not on the PATH; install lttng-tools");
    daemon->log = memfd_create("log", MFD_CLOEXEC);
    if (daemon->log < 0 || fcntl(daemon->log, F_SETFL, O_APPEND) != 0)
        return ldc_fail_errno(error, "cannot create a log for LTTng");

    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);
    const char *const arguments[] = {program, "--no-kernel", "--sig-parent", NULL};
    return g_spawn_async_with_pipes_and_fds(NULL, arguments, (const char *const *)environment,
                                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                            prepare_daemon, NULL, -1, -1, daemon->log, NULL, NULL,
                                            0, &daemon->group, NULL, NULL, NULL, error);
}

static bool becomes_ready(GPid daemon)
{
    sigset_t outcomes;
    sigemptyset(&outcomes);
    sigaddset(&outcomes, SIGUSR1);
    sigaddset(&outcomes, SIGCHLD);
    for (;;) {
        siginfo_t signal = {0};
        if (sigwaitinfo(&outcomes, &signal) == SIGUSR1 && signal.si_pid == daemon)
            return true;
        siginfo_t death = {0};
        if (waitid(P_PID, (id_t)daemon, &death, WEXITED | WNOHANG | WNOWAIT) != 0 || death.si_pid)
            return false;
    }
}

char *ldc_daemon_read_log(const LdcDaemon *daemon)
{
    GString *text = g_string_new("");
    char chunk[4096];
    for (ssize_t size; (size = pread(daemon->log, chunk, sizeof chunk, (off_t)text->len)) > 0;)
        g_string_append_len(text, chunk, size);
    return g_string_free(text, false);
}

bool ldc_daemon_clear_log(const LdcDaemon *daemon, GError **error)
{
    return ftruncate(daemon->log, 0) == 0 || ldc_fail_errno(error, "cannot empty LTTng's log");
}

bool ldc_daemon_start(LdcDaemon *daemon, const char *library, const char *directory, GError **error)
{
    daemon->home = make_home(error);
    daemon->status = daemon->home ? ldc_status_create(daemon->home, directory, error) : NULL;
    if (!daemon->status)
        return false;
    g_setenv("LTTNG_HOME", daemon->home, true);
    // LTTng 2.14 and later would put their sockets in these folders, if the user has named any.
    g_unsetenv("LTTNG_RUNDIR");
    g_unsetenv("LTTNG_UST_CTL_PATH");
    // Since 2.15 the default is CTF 2, which a machine with Babeltrace 2.0 could not read.
    g_setenv("LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT", "ctf-1.8", true);
    // The consumer is a grandchild, and a container may have no init that would reap it.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    ldc_allow_many_open_files();

    g_autofree char *preload = ldc_link_into(daemon->home, library, error);
    if (!preload || !spawn(daemon, preload, error))
        return false;
    // What it has said so far, as about the port for Java agents, does not concern the trace.
    if (becomes_ready(daemon->group))
        return ldc_daemon_clear_log(daemon, error);
    g_autofree char *text = ldc_daemon_read_log(daemon);
    g_autofree char *reason = ldc_last_line(text);
    return ldc_fail(error, "lttng-sessiond did not start: %s", reason ? reason : "no reason given");
}

bool ldc_daemon_had_no_error(const LdcDaemon *daemon, GError **error)
{
    g_autofree char *text = ldc_daemon_read_log(daemon);
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:Error|PERROR - .*?\\]): (.*)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return true;
    g_autofree char *first = g_match_info_fetch(match, 1);
    return ldc_fail(error, "LTTng says: %s", first);
}

static void add_open_files(GPtrArray *files, const char *process, const char *prefix)
{
    g_autofree char *folder = g_build_filename("/proc", process, "fd", NULL);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (target && g_str_has_prefix(target, prefix) && g_file_test(link, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_steal_pointer(&target));
    }
}

GPtrArray *ldc_daemon_open_files(const LdcDaemon *daemon, const char *directory)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prefix = g_strconcat(directory, "/", NULL);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t process = (pid_t)strtol(name, NULL, 10);
        if (process > 0 && getpgid(process) == daemon->group)
            add_open_files(files, name, prefix);
    }
    return files;
}

void ldc_daemon_kill(const LdcDaemon *daemon)
{
    if (daemon->status)
        trace_status_halt(daemon->status, TRACE_HALT_ENDED);
    if (daemon->group > 0)
        kill(-daemon->group, SIGKILL);
}

// An orderly shutdown would take over half a second, and the daemons have nothing left to write.
void ldc_daemon_end(LdcDaemon *daemon)
{
    if (daemon->group > 0) {
        ldc_daemon_kill(daemon);
        while (wait(NULL) > 0)
            continue;
    }
    if (daemon->home)
        ldc_remove_tree(daemon->home);
    g_free(daemon->home);
    *daemon = (LdcDaemon){0};
}
