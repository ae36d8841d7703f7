// Packs the recording's variables into one, and answers getenv() from it.
#include "preload/environment.h"

#include "preload/isolation.h"
#include "preload/recorder.h"
#include "preload/status.h"

#include <stdlib.h>
#include <string.h>

#define PACKED "LDCHECKER_HIDDEN="
#define PRELOAD "LD_PRELOAD="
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
    if (!*entry || entry == environ || strlen(*entry) >= ROOM)
        return;
    stpcpy(packed, *entry);
    stpcpy(hidden, *entry + strlen(PACKED));
    for (char *rest = hidden; rest;)
        strsep(&rest, SEPARATOR);
    // The LD_PRELOAD that lies before it goes too.
    for (; entry[1]; entry++)
        entry[-1] = entry[1];
    entry[-1] = entry[0] = NULL;
}

static bool has_name(const char *entry, const char *name, size_t length)
{
    return *entry == *name && strncmp(entry, name, length) == 0 && entry[length] == '=';
}

EXPORT char *getenv(const char *name)
{
    unpack();
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++) {
        if (has_name(*entry, name, length))
            return *entry + length + 1;
    }
    for (char *entry = hidden; *entry; entry += strlen(entry) + 1) {
        if (has_name(entry, name, length))
            return entry + length + 1;
    }
    return NULL;
}

// The two differ only in a program that has gained privileges, and that preloads nothing.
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

static void pack(void)
{
    char *end = stpcpy(packed, PACKED);
    for (char **entry = environ; *entry; entry++) {
        if (!starts_with(*entry, "LDCHECKER_") && !starts_with(*entry, "LTTNG_"))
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
    snprintf(shim, sizeof shim, "%s", recorder_path());
    if (!*packed)
        pack();
}

enum environment_state environment_judge(char *const *variables)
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

size_t environment_extended_size(char *const *variables)
{
    const char *theirs = value_in(variables, PRELOAD);
    return (count_of(variables) + 3) * sizeof(char *) + sizeof PRELOAD ":" +
           (theirs ? strlen(theirs) : 0) + strlen(shim);
}

// Of two LD_PRELOAD variables the dynamic linker takes the last.
char **environment_extend(char *const *variables, void *memory)
{
    size_t count = count_of(variables);
    const char *theirs = value_in(variables, PRELOAD);
    char **extended = memory, *preload = (char *)(extended + count + 3);
    stpcpy(stpcpy(stpcpy(stpcpy(preload, PRELOAD), theirs ? theirs : ""), ":"), shim);
    for (size_t i = 0; i < count; i++)
        extended[i] = variables[i];
    extended[count] = preload;
    extended[count + 1] = packed;
    extended[count + 2] = NULL;
    return extended;
}
