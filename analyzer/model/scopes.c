// Follows the open ranges of each thread and of the process.
#include "analyzer/model/scopes.h"

#include "analyzer/model/process.h"

// A name is kept for good once a call is made in it, and a program may number its steps. Past the
// limit, new names of ranges and marks are left out.
enum { MAX_OPEN = 256, MAX_JOINED = 8, MAX_NAME_BYTES = 32 << 20, BYTES_PER_NAME = 48 };

typedef struct {
    uint64_t id; // of a pushed one, its domain
    char *name;
} Range;

typedef struct {
    GArray *open; // of Range, the oldest first
    bool has_changed;
    GQuark name;
} Ranges;

typedef struct {
    LdcScope scope;
    char *new_mark;     // that no call has followed yet
    GHashTable *ranges; // by the thread that pushed them, and those that were started under 0
    uint64_t trust_epoch;
    size_t name_bytes;
} Scopes;

static void scopes_clear(void *data)
{
    Scopes *scopes = data;
    g_clear_pointer(&scopes->new_mark, g_free);
    g_clear_pointer(&scopes->ranges, g_hash_table_unref);
}

static const LdcStateClass scopes_class = {sizeof(Scopes), scopes_clear};

static void range_clear(void *range)
{
    g_free(((Range *)range)->name);
}

static void ranges_free(void *ranges)
{
    g_array_unref(((Ranges *)ranges)->open);
    g_free(ranges);
}

// The end of any test or range may be among lost events, and so may a later mark. A pause stays, as
// what is left out for it is told.
static void forget_if_distrusted(Scopes *scopes, const LdcProcess *process)
{
    if (scopes->trust_epoch == process->trust_epoch)
        return;
    scopes->trust_epoch = process->trust_epoch;
    scopes->scope = (LdcScope){.is_paused = scopes->scope.is_paused};
    scopes_clear(scopes);
}

static Ranges *find_ranges(const Scopes *scopes, uint64_t tid)
{
    return scopes->ranges ? g_hash_table_lookup(scopes->ranges, LDC_KEY(tid)) : NULL;
}

static void begin_range(Scopes *scopes, uint64_t tid, const LdcRecord *record)
{
    Ranges *ranges = find_ranges(scopes, tid);
    if (!scopes->ranges)
        scopes->ranges = g_hash_table_new_full(NULL, NULL, NULL, ranges_free);
    if (!ranges) {
        ranges = g_new0(Ranges, 1);
        ranges->open = g_array_new(FALSE, FALSE, sizeof(Range));
        g_array_set_clear_func(ranges->open, range_clear);
        g_hash_table_insert(scopes->ranges, LDC_KEY(tid), ranges);
    }
    // A thread's outermost range goes first, so that each later pop still meets its own push.
    if (ranges->open->len == MAX_OPEN)
        g_array_remove_index(ranges->open, 0);
    Range range = {record->as.scope.id, g_strdup(record->as.scope.name)};
    g_array_append_val(ranges->open, range);
    ranges->has_changed = true;
}

static void end_range(Ranges *ranges, uint64_t id)
{
    for (guint i = ranges ? ranges->open->len : 0; i-- > 0;) {
        if (g_array_index(ranges->open, Range, i).id == id) {
            g_array_remove_index(ranges->open, i);
            ranges->has_changed = true;
            return;
        }
    }
}

static void set_mark(Scopes *scopes, const char *name)
{
    g_free(scopes->new_mark);
    scopes->new_mark = g_strdup(name);
}

static void set_test(Scopes *scopes, const char *name)
{
    GQuark test = *name ? g_quark_from_string(name) : 0;
    if (test != scopes->scope.test)
        set_mark(scopes, "");
    scopes->scope.test = test;
}

void ldc_scopes_take(LdcProcess *process, const LdcRecord *record)
{
    Scopes *scopes = ldc_states_get(&process->states, &scopes_class);
    forget_if_distrusted(scopes, process);
    if (record->kind == LDC_RECORD_MARK) {
        set_mark(scopes, record->as.call.name);
        return;
    }
    uint64_t kind = record->as.scope.kind;
    uint64_t tid = kind == LDC_SCOPE_PUSH || kind == LDC_SCOPE_POP ? record->tid : 0;
    if (kind == LDC_SCOPE_PUSH || kind == LDC_SCOPE_START)
        begin_range(scopes, tid, record);
    else if (kind == LDC_SCOPE_POP || kind == LDC_SCOPE_END)
        end_range(find_ranges(scopes, tid), record->as.scope.id);
    else if (kind == LDC_SCOPE_MARK)
        set_mark(scopes, record->as.scope.name);
    else if (kind == LDC_SCOPE_TEST)
        set_test(scopes, record->as.scope.name);
    else
        scopes->scope.is_paused = record->as.scope.id > 0;
}

static GQuark keep_name(Scopes *scopes, const char *name)
{
    GQuark known = *name ? g_quark_try_string(name) : 0;
    if (known || !*name || scopes->name_bytes > MAX_NAME_BYTES)
        return known;
    scopes->name_bytes += strlen(name) + BYTES_PER_NAME;
    return g_quark_from_string(name);
}

// Joins the names of the latest `count` ranges.
static GQuark name_ranges(Scopes *scopes, Ranges *ranges, guint count)
{
    if (ranges && ranges->has_changed) {
        g_autoptr(GString) joined = g_string_new(NULL);
        for (guint i = MAX(ranges->open->len, count) - count; i < ranges->open->len; i++) {
            const char *name = g_array_index(ranges->open, Range, i).name;
            g_string_append(g_string_append(joined, joined->len && *name ? " / " : ""), name);
        }
        ranges->name = keep_name(scopes, joined->str);
        ranges->has_changed = false;
    }
    return ranges ? ranges->name : 0;
}

LdcScope ldc_scopes_current(LdcProcess *process)
{
    Scopes *scopes = ldc_states_find(&process->states, &scopes_class);
    if (!scopes)
        return (LdcScope){0};
    forget_if_distrusted(scopes, process);
    if (scopes->new_mark)
        scopes->scope.mark = keep_name(scopes, scopes->new_mark);
    g_clear_pointer(&scopes->new_mark, g_free);
    LdcScope scope = scopes->scope;
    if (process->thread)
        scope.range = name_ranges(scopes, find_ranges(scopes, process->thread->tid), MAX_JOINED);
    // Ranges that were started need not nest.
    if (!scope.range)
        scope.range = name_ranges(scopes, find_ranges(scopes, 0), 1);
    return scope;
}
