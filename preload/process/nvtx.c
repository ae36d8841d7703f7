// Records NVTX's ranges and marks. Each copy of NVTX in the program opens the library that
// NVTX_INJECTION64_PATH names, and lets it fill in tables of functions. The numbers and layouts
// here are those of nvtx3/nvToolsExt.h and nvtxDetail/nvtxTypes.h, so the build needs no toolkit.
#include "preload/core/isolation.h"
#include "preload/core/lock.h"
#include "preload/process/scopes.h"
#include "preload/process/session.h"
#include "preload/process/utf8.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { TABLE_OF_CALLBACKS = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum message_type { MESSAGE_NARROW = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

// What a push and a pop return where no tool is attached.
enum { NO_PUSH_POP_TRACKING = -2 };

typedef void (*nvtx_function)(void);

struct callbacks {
    size_t size;
    int (*get_functions)(int module, nvtx_function ***table, unsigned *last);
};

struct attributes {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

static void copy_name(char name[LONGEST_NAME + 1], int type, const void *message)
{
    *name = '\0';
    if (message && type == MESSAGE_WIDE)
        utf8_convert(name, LONGEST_NAME + 1, message, sizeof(wchar_t));
    else if (message && (type == MESSAGE_NARROW || type == MESSAGE_REGISTERED))
        strncat(name, message, LONGEST_NAME);
}

static void write_scope(enum trace_scope_kind kind, uint64_t id, int type, const void *message)
{
    ISOLATED;
    session_follow();
    char name[LONGEST_NAME + 1];
    copy_name(name, type, message);
    EMIT(scope, .kind = kind, .id = id, .name = name);
}

static void write_attributes(enum trace_scope_kind kind, uint64_t id,
                             const struct attributes *given)
{
    bool has_message = given && given->size >= sizeof *given;
    write_scope(kind, id, has_message ? given->message_type : 0,
                has_message ? given->message : NULL);
}

static uint64_t new_range(void)
{
    static _Atomic uint64_t ranges;
    return ++ranges;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

// The handle of a domain or of a registered string is the one lasting copy of its name.
static const char *intern(int type, const void *message)
{
    static lock_t lock;
    static void *names;
    ISOLATED;
    char name[LONGEST_NAME + 1];
    copy_name(name, type, message);
    char *copy = strdup(name);
    lock_take(&lock);
    char **found = copy ? tsearch(copy, &names, compare_names) : NULL;
    const char *kept = found ? *found : NULL;
    lock_drop(&lock);
    if (kept != copy)
        free(copy);
    return kept; // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

// NVTX has each of these for narrow and for wide strings.
#define DEFINE_FOR_STRINGS(suffix, type)                                         \
    static void mark_##suffix(const void *message)                               \
    {                                                                            \
        write_scope(TRACE_scope_mark, 0, type, message);                         \
    }                                                                            \
    static uint64_t start_##suffix(const void *message)                          \
    {                                                                            \
        uint64_t range = new_range();                                            \
        write_scope(TRACE_scope_start, range, type, message);                    \
        return range;                                                            \
    }                                                                            \
    static int push_##suffix(const void *message)                                \
    {                                                                            \
        write_scope(TRACE_scope_push, 0, type, message);                         \
        return NO_PUSH_POP_TRACKING;                                             \
    }                                                                            \
    static const char *create_domain_##suffix(const void *name)                  \
    {                                                                            \
        return intern(type, name);                                               \
    }                                                                            \
    static const char *register_##suffix(const void *domain, const void *string) \
    {                                                                            \
        (void)domain;                                                            \
        return intern(type, string);                                             \
    }
DEFINE_FOR_STRINGS(narrow, MESSAGE_NARROW)
DEFINE_FOR_STRINGS(wide, MESSAGE_WIDE)

static void mark(const struct attributes *attributes)
{
    write_attributes(TRACE_scope_mark, 0, attributes);
}

static void mark_in(const void *domain, const struct attributes *attributes)
{
    (void)domain;
    mark(attributes);
}

static uint64_t start(const struct attributes *attributes)
{
    uint64_t range = new_range();
    write_attributes(TRACE_scope_start, range, attributes);
    return range;
}

static uint64_t start_in(const void *domain, const struct attributes *attributes)
{
    (void)domain;
    return start(attributes);
}

static void end(uint64_t range)
{
    write_scope(TRACE_scope_end, range, 0, NULL);
}

static void end_in(const void *domain, uint64_t range)
{
    (void)domain;
    end(range);
}

// Each domain has its own stack on each thread.
static int push_in(const void *domain, const struct attributes *attributes)
{
    write_attributes(TRACE_scope_push, WORD(domain), attributes);
    return NO_PUSH_POP_TRACKING;
}

static int push(const struct attributes *attributes)
{
    return push_in(NULL, attributes);
}

static int pop_in(const void *domain)
{
    write_scope(TRACE_scope_pop, WORD(domain), 0, NULL);
    return NO_PUSH_POP_TRACKING;
}

static int pop(void)
{
    return pop_in(NULL);
}

// NVTX makes the functions that are left alone do nothing.
static void fill(const struct callbacks *callbacks, int module, const nvtx_function *own,
                 size_t count)
{
    nvtx_function **table;
    unsigned last;
    if (!callbacks->get_functions(module, &table, &last))
        return;
    for (size_t i = 0; i < count && i <= last; i++) {
        if (own[i] && table[i])
            *table[i] = own[i];
    }
}

EXPORT int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id));
int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
    // clang-format off
#define F(function) (nvtx_function)(function)
    static const nvtx_function core[] = {
        [1] = F(mark), F(mark_narrow), F(mark_wide), F(start), F(start_narrow), F(start_wide),
        F(end), F(push), F(push_narrow), F(push_wide), F(pop)};
    static const nvtx_function domains[] = {
        [1] = F(mark_in), F(start_in), F(end_in), F(push_in), F(pop_in),
        [10] = F(register_narrow), F(register_wide), F(create_domain_narrow), F(create_domain_wide)};
    // clang-format on
    const struct callbacks *callbacks = get_table(TABLE_OF_CALLBACKS);
    if (!callbacks || callbacks->size < sizeof *callbacks)
        return 0;
    fill(callbacks, MODULE_CORE, core, LENGTH(core));
    fill(callbacks, MODULE_DOMAINS, domains, LENGTH(domains));
    return 1;
}
