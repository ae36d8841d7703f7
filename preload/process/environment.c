// Packs the recording's variables into one, and answers getenv() from it.
#include "preload/process/environment.h"

#include "preload/core/isolation.h"
#include "preload/core/libraries.h"
#include "preload/core/recorder.h"
#include "preload/core/status.h"
#include "preload/process/lookups.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define PACKED "LDCHECKER_HIDDEN="
#define PRELOAD "LD_PRELOAD="
#define SANITIZER "ASAN_OPTIONS="
#define ANY_LINK_ORDER "verify_asan_link_order=0:"
#define SEPARATOR "\x1e"

enum { ROOM = 16384 };

// getenv() may be called before there is a heap, so these are static.
static char hidden[ROOM]; // NAME=VALUE strings, and then an empty one
static char packed[ROOM]; // the variable to pass on; empty where it did not fit
static char home[PATH_MAX], shim[PATH_MAX];

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *value_in(char *const *variables, const char *name_and_sign)
{
    for (; variables && *variables; variables++) {
        if (starts_with(*variables, name_and_sign))
            return *variables + strlen(name_and_sign);
    }
    return NULL;
}

// Edits the array in place, as main() is given that too.
static void unpack(void)
{
    static bool is_done;
    if (is_done || !environ)
        return;
    is_done = true;
    char **entry = environ;
    while (*entry && !starts_with(*entry, PACKED))
        entry++;
    if (!*entry || entry < environ + 2 || strlen(*entry) >= ROOM)
        return;
    stpcpy(packed, *entry);
    stpcpy(hidden, *entry + strlen(PACKED));
    for (char *rest = hidden; rest;)
        strsep(&rest, SEPARATOR);
    // Also removes the two that environment_extend() added with it: the first entry, and the one
    // before this.
    char **kept = environ;
    for (char **other = environ + 1; *other; other++) {
        if (other != entry - 1 && other != entry)
            *kept++ = *other;
    }
    kept[0] = kept[1] = kept[2] = NULL;
}

// The value, if the entry has that name. PoCL asks at each launch, so this calls no function.
static char *value_of(char *entry, const char *name)
{
    while (*name && *entry == *name)
        entry++, name++;
    return !*name && *entry == '=' ? entry + 1 : NULL;
}

EXPORT char *getenv(const char *name)
{
    unpack();
    char *value = NULL;
    if (!*name)
        return NULL;
    // As in glibc, two bytes at once rule out most entries.
    char start[] = {name[0], '='};
    if (name[1])
        start[1] = name[1];
    for (char **entry = environ; entry && *entry; entry++) {
        if (memcmp(*entry, start, sizeof start) == 0 && (value = value_of(*entry, name)))
            return value;
    }
    for (char *entry = hidden; *entry && !value; entry += strlen(entry) + 1)
        value = value_of(entry, name);
    // NVTX asks for this to find a tool. The shim serves, unless the user has named another.
    if (!value && value_of("NVTX_INJECTION64_PATH=", name))
        return (char *)libraries_shim_path();
    return value;
}

// secure_getenv() differs from getenv() only in a program that has gained privileges, and such a
// program does not preload the shim.
EXPORT char *secure_getenv(const char *name)
{
    return getenv(name);
}

void environment_set(const char *name, const char *value)
{
    unpack();
    char *end = hidden;
    while (*end)
        end += strlen(end) + 1;
    size_t room = (size_t)(hidden + ROOM - end);
    if (!*hidden || getenv(name) || strlen(name) + strlen(value) + 3 > room)
        setenv(name, value, 1);
    else
        snprintf(end, room, "%s=%s", name, value);
}

// A library that is opened with RTLD_DEEPBIND calls libc's getenv() and not the shim's. So the
// variable that an OpenCL loader reads must be put into the real environment.
__attribute__((noinline)) static void reveal(void)
{
    ISOLATED;
    lookups_expect_deep_binding();
    for (char *entry = hidden; *entry; entry += strlen(entry) + 1) {
        char *name = strndup(entry, strcspn(entry, "="));
        if (name && strcmp(name, "OPENCL_LAYERS") == 0)
            setenv(name, entry + strlen(name) + 1, 0);
        free(name);
    }
}

UNSANITIZED EXPORT void *dlopen(const char *file, int mode)
{
    static _Atomic(void *(*)(const char *, int)) next;
    if (!next)
        next = dlsym(RTLD_NEXT, "dlopen");
    if (mode & RTLD_DEEPBIND)
        reveal();
    // A tail call: the real dlopen finds the caller's search path by its return address.
    return next(file, mode);
}

static bool is_carried(const char *entry)
{
    static const char *const starts[] = {"LDCHECKER_", "LTTNG_", "OPENCV_OPENCL_CACHE_ENABLE="};
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (starts_with(entry, starts[i]))
            return true;
    }
    return false;
}

static void pack(void)
{
    char *end = stpcpy(packed, PACKED);
    for (char **entry = environ; *entry; entry++) {
        if (!is_carried(*entry))
            continue;
        if (strlen(*entry) + 2 > (size_t)(packed + ROOM - end) || strstr(*entry, SEPARATOR)) {
            *packed = '\0';
            return;
        }
        end = stpcpy(stpcpy(end, *entry), SEPARATOR);
    }
}

// The program may change its own environment, so ours is copied at the start.
__attribute__((constructor)) static void remember_variables(void)
{
    ISOLATED;
    if (!status_page())
        return;
    snprintf(home, sizeof home, "%s", getenv("LTTNG_HOME"));
    snprintf(shim, sizeof shim, "%s", libraries_shim_path());
    if (!*packed)
        pack();
}

enum environment_state environment_classify(char *const *variables)
{
    const char *their_home = value_in(variables, "LTTNG_HOME=");
    const char *preload = value_in(variables, PRELOAD);
    if ((their_home && strcmp(their_home, home) != 0) || access(home, X_OK) != 0 ||
        access(shim, R_OK) != 0)
        return ENVIRONMENT_FOREIGN;
    if (their_home && preload && strstr(preload, basename(shim)))
        return ENVIRONMENT_INTACT;
    return *packed && !strpbrk(shim, " :$") ? ENVIRONMENT_STRIPPED : ENVIRONMENT_FOREIGN;
}

static size_t count_of(char *const *variables)
{
    size_t count = 0;
    while (variables && variables[count])
        count++;
    return count;
}

static const char *value_or_empty(char *const *variables, const char *name_and_sign)
{
    const char *value = value_in(variables, name_and_sign);
    return value ? value : "";
}

size_t environment_extended_size(char *const *variables)
{
    return (count_of(variables) + 4) * sizeof(char *) + sizeof PRELOAD ":" +
           strlen(value_or_empty(variables, PRELOAD)) + strlen(shim) +
           sizeof SANITIZER ANY_LINK_ORDER + strlen(value_or_empty(variables, SANITIZER));
}

// Of two variables with one name, AddressSanitizer takes the first and the dynamic linker the last.
char **environment_extend(char *const *variables, void *memory)
{
    size_t count = count_of(variables);
    char **extended = memory, *text = (char *)(extended + count + 4);
    extended[0] = text;
    text = stpcpy(stpcpy(text, SANITIZER ANY_LINK_ORDER), value_or_empty(variables, SANITIZER)) + 1;
    for (size_t i = 0; i < count; i++)
        extended[i + 1] = variables[i];
    extended[count + 1] = text;
    stpcpy(stpcpy(stpcpy(stpcpy(text, PRELOAD), value_or_empty(variables, PRELOAD)), ":"), shim);
    extended[count + 2] = packed;
    extended[count + 3] = NULL;
    return extended;
}
