// Runs a program whose input and output are files in memory.
#include "analyzer/kernels/frontends/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 64 << 10 };

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

static bool fail(GError **error, int code, const char *action, const char *object)
{
    g_set_error(error, G_IO_ERROR, (int)g_io_error_from_errno(code), "cannot %s %s: %s", action,
                object, g_strerror(code));
    return false;
}

int ldc_memory_file_new(const char *bytes, size_t size, GError **error)
{
    // Where a standard stream is closed, its number must not be taken: the child's are replaced.
    g_auto(Descriptor) first = memfd_create("ldchecker", 0);
    int file = first < 0 ? -1 : fcntl(first, F_DUPFD, STDERR_FILENO + 1);
    if (file < 0) {
        fail(error, errno, "create", "a file in memory");
        return -1;
    }
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, bytes + done, size - done, (off_t)done);
        if (written <= 0) {
            fail(error, errno, "write", "a file in memory");
            close(file);
            return -1;
        }
        done += (size_t)written;
    }
    return file;
}

static size_t file_size(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
}

static GBytes *read_start(int file, size_t limit)
{
    size_t size = MIN(file_size(file), limit);
    char *bytes = g_malloc(size + 1);
    ssize_t count = pread(file, bytes, size, 0);
    size = count > 0 ? (size_t)count : 0;
    bytes[size] = '\0';
    return g_bytes_new_take(bytes, size);
}

static int spawn(char *const *arguments, const LdcSubprocessOptions *options, int output,
                 int messages, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (options->input >= 0)
        posix_spawn_file_actions_adddup2(&actions, options->input, STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    if (!options->keep_descriptors)
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    char *const environment[] = {NULL};
    int code = posix_spawn(child, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

bool ldc_subprocess_run(char *const *arguments, const LdcSubprocessOptions *options,
                        LdcSubprocessResult *result, GError **error)
{
    g_auto(Descriptor) output = ldc_memory_file_new(NULL, 0, error);
    g_auto(Descriptor) messages = output < 0 ? -1 : ldc_memory_file_new(NULL, 0, error);
    if (messages < 0)
        return false;

    pid_t child;
    int code = spawn(arguments, options, output, messages, &child);
    if (code != 0)
        return fail(error, code, "run", arguments[0]);
    // With SIGCHLD ignored, the wait fails with ECHILD. Only the output then shows whether the
    // program succeeded.
    result->status = 0;
    while (waitpid(child, &result->status, 0) < 0 && errno == EINTR)
        continue;
    if (file_size(output) > options->output_limit)
        return fail(error, EFBIG, "read the output of", arguments[0]);
    result->output = read_start(output, options->output_limit);
    result->messages = read_start(messages, MESSAGE_BYTES);
    return true;
}

void ldc_subprocess_result_clear(LdcSubprocessResult *result)
{
    g_clear_pointer(&result->output, g_bytes_unref);
    g_clear_pointer(&result->messages, g_bytes_unref);
}

const char *ldc_subprocess_failure(const LdcSubprocessResult *result)
{
    if (WIFEXITED(result->status))
        return WEXITSTATUS(result->status) == 0 ? NULL : "failed";
    int number = WTERMSIG(result->status);
    return number == SIGXCPU || number == SIGALRM ? "ran out of time"
                                                  : "crashed or ran out of memory";
}
