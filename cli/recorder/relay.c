// Runs LTTng's relay on three free ports of the loopback interface.
#include "cli/recorder/relay.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/recorder/protocol.h"

#define LOOPBACK "127.0.0.1"
// The relay writes to OUTPUT_FOLDER/HOST/SESSION_FOLDER.
#define OUTPUT_FOLDER "relay"
#define SESSION_FOLDER "session"

enum { CONTROL, DATA, LIVE, PORTS, POLL_MICROSECONDS = 2000 };

// Returns a socket that is bound and does not listen, or -1. Port 0 is replaced by a free one.
static int bind_shared(uint16_t *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    if (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(descriptor, (struct sockaddr *)&address, size) != 0 ||
        getsockname(descriptor, (struct sockaddr *)&address, &size) != 0) {
        close(descriptor);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return descriptor;
}

// The relay gives no sign of being ready, but a port can be shared only until someone listens.
static bool comes_to_listen(GPid relay, uint16_t port)
{
    for (int probe; (probe = bind_shared(&port)) >= 0; g_usleep(POLL_MICROSECONDS)) {
        close(probe);
        if (waitpid(relay, NULL, WNOHANG) != 0)
            return false;
    }
    return errno == EADDRINUSE;
}

static void prepare_relay(void *group)
{
    setpgid(0, GPOINTER_TO_INT(group));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool launch(const LdcDaemon *daemon, const char *library, const char *directory,
                   const uint16_t *ports, GError **error)
{
    g_autofree char *program = g_find_program_in_path("lttng-relayd");
    if (!program)
        return ldc_fail(error, "lttng-relayd is not on the PATH; install lttng-tools");
    static const char *const names[PORTS] = {"control", "data", "live"};
    char options[PORTS][sizeof "--control-port=tcp://" LOOPBACK ":65535"];
    for (int i = 0; i < PORTS; i++)
        snprintf(options[i], sizeof options[i], "--%s-port=tcp://" LOOPBACK ":%u", names[i],
                 ports[i]);
    g_autofree char *output = g_strconcat("--output=", directory, "/" OUTPUT_FOLDER, NULL);
    char *arguments[] = {program, options[CONTROL],         options[DATA], options[LIVE],
                         output,  "--group-output-by-host", NULL};
    // The link that the session daemon was given.
    g_autofree char *name = g_path_get_basename(library);
    g_autofree char *preload = g_build_filename(daemon->home, name, NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);
    // It would replace the socket of the user's own relay.
    environment = g_environ_unsetenv(environment, "LTTNG_RELAYD_HEALTH");
    GPid relay;
    if (!g_spawn_async(NULL, arguments, environment,
                       G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                           G_SPAWN_STDERR_TO_DEV_NULL,
                       prepare_relay, GINT_TO_POINTER(daemon->group), &relay, error))
        return false;
    for (int i = 0; i < PORTS; i++)
        if (!comes_to_listen(relay, ports[i]))
            return ldc_fail(error, "lttng-relayd did not start");
    return true;
}

char *ldc_relay_start(const LdcDaemon *daemon, const char *library, const char *directory,
                      GError **error)
{
    // Holding the ports until the relay has them keeps other recordings from being given them.
    uint16_t ports[PORTS] = {0};
    int holders[PORTS], held = 0;
    while (held < PORTS && (holders[held] = bind_shared(&ports[held])) >= 0)
        held++;
    bool started = held == PORTS ? launch(daemon, library, directory, ports, error)
                                 : ldc_fail_errno(error, "cannot get a port on " LOOPBACK);
    while (held > 0)
        close(holders[--held]);
    if (!started)
        return NULL;
    g_autofree char *path = g_build_filename(daemon->home, LDC_LIVE_URL_FILE, NULL);
    g_autofree char *viewer = g_strdup_printf("net://" LOOPBACK ":%u/host/%s/" LDC_SESSION,
                                              ports[LIVE], g_get_host_name());
    if (!g_file_set_contents_full(path, viewer, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return NULL;
    return g_strdup_printf("net://" LOOPBACK ":%u:%u/" SESSION_FOLDER, ports[CONTROL], ports[DATA]);
}

// If this fails the trace is read where it lies.
void ldc_relay_tidy(const char *directory)
{
    g_autofree char *output = g_build_filename(directory, OUTPUT_FOLDER, NULL);
    g_autofree char *host = g_build_filename(output, g_get_host_name(), NULL);
    g_autofree char *session = g_build_filename(host, SESSION_FOLDER, NULL);
    g_autofree char *from = g_build_filename(session, "ust", NULL);
    g_autofree char *to = g_build_filename(directory, "ust", NULL);
    if (rename(from, to) == 0 || errno == ENOENT) {
        rmdir(session);
        rmdir(host);
        rmdir(output);
    }
}
