// Finds PyTorch among the loaded libraries, has its adapter built, and loads that.
#include "preload/frameworks/frameworks.h"

#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/libraries.h"
#include "preload/core/recorder.h"
#include "preload/core/registry.h"
#include "preload/frameworks/operators.h"
#include "preload/process/imports.h"
#include "preload/process/lookups.h"
#include "tracepoints/runtimes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEXT_OF(name) #name
#define NAME_OF(macro) TEXT_OF(macro)

// The builder's answer: the adapter's path, or else why there is none.
static char answer[PATH_MAX];

static int find_pytorch(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    return trace_module_is_among(library->dlpi_name, (const char *[]){"libtorch_cpu.so", NULL}) &&
           snprintf(path, PATH_MAX, "%s", library->dlpi_name);
}

bool frameworks_redirect(const char *symbol, void *replacement)
{
    ISOLATED;
    const struct import import = {symbol, replacement};
    char library[PATH_MAX];
    imports_redirect("libtorch_python.so", &import, 1);
    return dl_iterate_phdr(find_pytorch, library) && imports_redirect_in(library, &import, NULL);
}

// The builder and its compiler are no children of the program's, and are not recorded.
static char **list_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept), **end = kept;
    for (size_t i = 0; kept && i < count; i++) {
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            *end++ = environ[i];
    }
    return kept;
}

// Returns 0 or the number of an error.
static int start_builder(pid_t *builder, char *library, int output)
{
    __typeof__(posix_spawn) *spawn = lookups_find(RTLD_NEXT, "posix_spawn");
    char path[PATH_MAX + 32], **environment = list_environment();
    snprintf(path, sizeof path, "%s/ldchecker-adapt", libraries_shim_directory());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int error = spawn(builder, path, &actions, NULL, (char *[]){path, library, NULL}, environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    return error;
}

// Another thread may fork meanwhile, and its child keep the pipe open. So the answer ends with its
// line, and not with the pipe.
static void ask_builder(char *library)
{
    int ends[2] = {-1, -1};
    pid_t builder = 0;
    int error = pipe2(ends, O_CLOEXEC) == 0 ? start_builder(&builder, library, ends[1]) : errno;
    close(ends[1]);
    ssize_t size = error ? 0 : TEMP_FAILURE_RETRY(read(ends[0], answer, sizeof answer - 1));
    close(ends[0]);
    if (!error)
        TEMP_FAILURE_RETRY(waitpid(builder, NULL, 0));
    if (size <= 0)
        snprintf(answer, sizeof answer, "ldchecker-adapt failed: %s",
                 error ? strerror(error) : "it gave no answer");
    answer[strcspn(answer, "\n")] = '\0';
}

static void describe_failure(struct object *object, bool restated)
{
    (void)object, (void)restated;
    EMIT(unadapted, .reason = answer);
}

static void adapt(char *library)
{
    ask_builder(library);
    void *adapter = *answer == '/' ? dlopen(answer, RTLD_NOW | RTLD_NODELETE) : NULL;
    adapter_entry *entry = adapter ? lookups_find(adapter, NAME_OF(ADAPTER_ENTRY)) : NULL;
    if (entry) {
        entry(&operators_host);
        return;
    }
    if (*answer == '/')
        snprintf(answer, sizeof answer, "its adapter cannot be loaded: %s", dlerror());
    debug_say(DEBUG_WARNINGS, "PyTorch is not followed: %s", answer);
    static const struct object_class class = {.kind = TRACE_object_device,
                                              .describe = describe_failure};
    struct object *failure = registry_new(&class, sizeof *failure, &class, NULL);
    if (failure)
        registry_add(failure);
}

void frameworks_adopt(void)
{
    static atomic_bool has_pytorch;
    static _Atomic unsigned long long seen;
    if (has_pytorch || !settings.follows_frameworks || !recorder_is_on())
        return;
    unsigned long long loads = imports_count_loads();
    if (atomic_exchange(&seen, loads) == loads)
        return;
    ISOLATED;
    char library[PATH_MAX];
    if (dl_iterate_phdr(find_pytorch, library) && !atomic_exchange(&has_pytorch, true))
        adapt(library);
}
