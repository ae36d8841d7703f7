// A child process removes the folders once its pipe is closed, as it is even by SIGKILL. At an exit
// and at a signal that can be caught, ldchecker waits for that.
#include "cli/common/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"

static char *root;
static pid_t owner, remover;
static int lifeline = -1;

void ldc_scratch_remove(void)
{
    if (getpid() != owner || lifeline < 0)
        return;
    close(lifeline);
    lifeline = -1;
    TEMP_FAILURE_RETRY(waitpid(remover, NULL, 0));
}

static void remove_and_die(int number)
{
    ldc_scratch_remove();
    raise(number);
}

static void catch_endings(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(
                numbers[i],
                &(struct sigaction){.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND},
                NULL);
    }
    atexit(ldc_scratch_remove);
}

static G_NORETURN void become_remover(int pipe_end)
{
    setsid();
    dup2(pipe_end, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    char byte;
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1));
    ldc_remove_tree(root);
    _exit(0);
}

// The disk that is full is often the one with the trace on it.
static const char *find_room(uint64_t bytes)
{
    const char *const places[] = {g_get_tmp_dir(), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        struct statvfs disk;
        if (statvfs(places[i], &disk) == 0 && disk.f_bavail * disk.f_frsize > bytes &&
            access(places[i], W_OK) == 0)
            return places[i];
    }
    return places[0];
}

static bool make_root(uint64_t bytes, GError **error)
{
    const char *place = find_room(bytes);
    g_autofree char *name = g_build_filename(place, "ldchecker-scratch-XXXXXX", NULL);
    int ends[2];
    if (!g_mkdtemp(name) || pipe2(ends, O_CLOEXEC) != 0)
        return ldc_fail_errno(error, "cannot create a folder in '%s'", place);
    root = g_canonicalize_filename(name, NULL);
    remover = fork();
    if (remover == 0)
        become_remover(ends[0]);
    close(ends[0]);
    owner = getpid();
    lifeline = ends[1];
    catch_endings();
    return true;
}

char *ldc_scratch_make(uint64_t bytes, GError **error)
{
    static unsigned made;
    if (!root && !make_root(bytes, error))
        return NULL;
    g_autofree char *folder = g_strdup_printf("%s/%u", root, made++);
    if (mkdir(folder, 0700) == 0)
        return g_steal_pointer(&folder);
    ldc_fail_errno(error, "cannot create '%s'", folder);
    return NULL;
}
