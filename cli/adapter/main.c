// ldchecker-adapt LIBRARY: builds the adapter for the PyTorch whose libtorch_cpu.so that is, unless
// the user's cache has it. Prints one line: the adapter's path, or else why there is none.
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"

#define ADAPTER "adapter.so"

static const char adapter_cpp[] = {
#include "preload/frameworks/pytorch/adapter.cpp.h"
    0};
static const char adapter_h[] = {
#include "preload/frameworks/pytorch/adapter.h.h"
    0};
static const char idle_operators_h[] = {
#include "preload/frameworks/pytorch/idle_operators.h.h"
    0};
static const char operators_h[] = {
#include "tracepoints/operators.h.h"
    0};

static const struct {
    const char *path, *text;
} sources[] = {{"adapter.cpp", adapter_cpp},
               {"preload/frameworks/pytorch/adapter.h", adapter_h},
               {"preload/frameworks/pytorch/idle_operators.h", idle_operators_h},
               {"tracepoints/operators.h", operators_h}};

static bool holds(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), text,
                  strlen(text));
}

static void add_headers(GStrvBuilder *command, const char *folder, const char *below)
{
    g_autofree char *path = folder ? g_build_filename(folder, below, NULL) : NULL;
    if (path && g_file_test(path, G_FILE_TEST_IS_DIR))
        g_strv_builder_add_many(command, "-isystem", path, NULL);
}

// The allocator's header includes CUDA's. Triton's wheel, which comes with PyTorch's, has them all.
static void add_cuda(GStrvBuilder *command, const char *folder)
{
    g_strv_builder_add_many(command, "-DADAPTS_CUDA", "-lc10_cuda", NULL);
    add_headers(command, folder, "../../triton/backends/nvidia/include");
    add_headers(command, folder, "../targets/x86_64-linux/include");
    add_headers(command, folder, "../targets/sbsa-linux/include");
    add_headers(command, g_getenv("CUDA_HOME"), "include");
    add_headers(command, g_getenv("CUDA_PATH"), "include");
    add_headers(command, "/usr/local/cuda", "include");
}

// A wheel and conda both have the headers in `include`, beside the libraries' folder. Without
// NDEBUG a RecordFunction has another layout, and only then does PyTorch have that message.
static GStrv make_command(const char *folder)
{
    const char *compiler = g_getenv("CXX");
    g_auto(GStrv) words = NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    if (compiler && g_shell_parse_argv(compiler, NULL, &words, NULL))
        g_strv_builder_addv(command, (const char **)words);
    else
        g_strv_builder_add(command, "c++");
    g_strv_builder_add_many(command, "-std=c++20", "-O2", "-w", "-Wfatal-errors", "-fPIC",
                            "-shared", "-fvisibility=hidden", "-fno-access-control", "-I.",
                            sources->path, "-o", ADAPTER, "-L", folder, "-ltorch_cpu", "-lc10",
                            "-Wl,--allow-shlib-undefined",
                            holds(folder, "libc10.so", "__cxx11") ? "-D_GLIBCXX_USE_CXX11_ABI=1"
                                                                  : "-D_GLIBCXX_USE_CXX11_ABI=0",
                            NULL);
    if (!holds(folder, "libtorch_cpu.so", "Called inputs() outside RecordFunction"))
        g_strv_builder_add(command, "-DNDEBUG");
    add_headers(command, folder, "../include");
    if (holds(folder, "../include/ATen/core/enum_tag.h", "reduction"))
        g_strv_builder_add(command, "-DHAS_REDUCTION_TAG");
    g_autofree char *cuda = g_build_filename(folder, "libc10_cuda.so", NULL);
    if (g_file_test(cuda, G_FILE_TEST_EXISTS))
        add_cuda(command, folder);
    return g_strv_builder_end(command);
}

static char *name_build(const char *library, const GStatBuf *status)
{
    g_autoptr(GString) key = g_string_new(library);
    g_string_append_printf(key, " %jd %jd", (intmax_t)status->st_size, (intmax_t)status->st_mtime);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        g_string_append(key, sources[i].text);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
    return g_strdup_printf("pytorch-%.32s", hash);
}

static bool write_sources(const char *work, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autofree char *path = g_build_filename(work, sources[i].path, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        if (!g_file_set_contents(path, sources[i].text, -1, error))
            return false;
    }
    return true;
}

static bool compile(const char *work, const char *folder, GError **error)
{
    g_auto(GStrv) command = make_command(folder);
    g_autofree char *messages = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (!g_spawn_sync(work, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                      NULL, NULL, &messages, &status, &failure))
        return ldc_fail(error,
                        "its adapter needs a C++ compiler, and '%s' cannot be run; install "
                        "g++, or name one in CXX",
                        *command);
    if (g_spawn_check_wait_status(status, &failure))
        return true;
    const char *first = strstr(messages, "error: ");
    return ldc_fail(error, "its adapter does not compile: %.300s",
                    first ? first + strlen("error: ") : failure->message);
}

// The ranks of a job start together. One builds, and the others wait for the lock on the folder.
// That does not hold between the machines that share a home, so each build has a folder of its own.
static char *find_adapter(const char *given, GError **error)
{
    g_autofree char *library = realpath(given, NULL);
    GStatBuf status;
    if (!library || g_stat(library, &status) != 0) {
        ldc_fail_errno(error, "cannot read '%s'", given);
        return NULL;
    }
    g_autofree char *name = name_build(library, &status), *folder = g_path_get_dirname(library);
    g_autofree char *cache = g_canonicalize_filename(g_get_user_cache_dir(), NULL);
    g_autofree char *home = g_build_filename(cache, "ldchecker", name, NULL);
    g_autofree char *adapter = g_build_filename(home, ADAPTER, NULL);
    g_autofree char *work = g_build_filename(home, "work-XXXXXX", NULL);
    if (g_mkdir_with_parents(home, 0700) != 0) {
        ldc_fail_errno(error,
                       "its adapter needs a cache, which XDG_CACHE_HOME may name; cannot "
                       "make '%s'",
                       home);
        return NULL;
    }
    flock(open(home, O_RDONLY | O_DIRECTORY | O_CLOEXEC), LOCK_EX);
    if (g_file_test(adapter, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&adapter);
    if (!g_mkdtemp(work)) {
        ldc_fail_errno(error, "its adapter cannot be built in '%s'", home);
        return NULL;
    }
    g_autofree char *built = g_build_filename(work, ADAPTER, NULL);
    bool is_built =
        write_sources(work, error) && compile(work, folder, error) &&
        (g_rename(built, adapter) == 0 || ldc_fail_errno(error, "cannot make '%s'", adapter));
    ldc_remove_tree(work);
    return is_built ? g_steal_pointer(&adapter) : NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("ldchecker-adapt is started by a program that 'ldchecker record' runs\n", stderr);
        return EXIT_FAILURE;
    }
    // While it is ignored, children leave no status to wait for.
    signal(SIGCHLD, SIG_DFL);
    g_autoptr(GError) error = NULL;
    g_autofree char *adapter = find_adapter(argv[1], &error);
    const char *answer = error ? error->message : adapter;
    g_assert(answer);
    printf("%.*s\n", (int)strcspn(answer, "\n"), answer);
    return adapter ? EXIT_SUCCESS : EXIT_FAILURE;
}
