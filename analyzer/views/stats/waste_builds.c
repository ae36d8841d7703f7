// Finds a source that a process builds again with the same options and headers.
#include "analyzer/model/text.h"
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_REMEMBERED = 65536 };

typedef struct {
    LdcWaste *waste;
    uint32_t seq;
} PendingCost;

typedef struct {
    GHashTable *sources;       // the handles of the live programs that were made from source
    GHashTable *claimed;       // the numbers of the builds whose calls have been seen
    GHashTable *firsts;        // the location of the first build with each checksum
    GHashTable *pending_costs; // by thread
} State;

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return state;
}

static void state_free(void *data)
{
    State *state = data;
    g_hash_table_unref(state->sources);
    g_hash_table_unref(state->claimed);
    g_hash_table_unref(state->firsts);
    g_hash_table_unref(state->pending_costs);
    g_free(state);
}

static bool takes_source(const LdcFunction *function)
{
    for (size_t i = 0; function && function->parameters[i].name; i++) {
        if (g_str_equal(function->parameters[i].type, "const char **"))
            return true;
    }
    return false;
}

// The build of a cached binary has the texts of its source too, but to load one is no waste.
static void on_object_made(void *finder, LdcProcess *process, const LdcObject *object)
{
    if (object->kind != LDC_OBJECT_PROGRAM)
        return;
    State *state = ldc_waste_state(finder, process);
    if (!object->is_restated && takes_source(process->thread->last.function))
        g_hash_table_add(state->sources, LDC_KEY(object->handle));
    else
        g_hash_table_remove(state->sources, LDC_KEY(object->handle));
}

static void on_object_released(void *finder, const LdcCall *call, LdcObject *object)
{
    if (object->kind == LDC_OBJECT_PROGRAM) {
        State *state = ldc_waste_state(finder, call->process);
        g_hash_table_remove(state->sources, LDC_KEY(object->handle));
    }
}

// A build is described just before its call, with the same site.
static const LdcBuild *claim_build(State *state, const LdcCall *call)
{
    const LdcLocation *site = ldc_process_locate(call->process, call->record->site);
    void *latest = NULL;
    GHashTableIter builds;
    g_hash_table_iter_init(&builds, call->process->builds);
    for (void *number, *build; g_hash_table_iter_next(&builds, &number, &build);) {
        if (GPOINTER_TO_SIZE(number) > GPOINTER_TO_SIZE(latest) &&
            ldc_build_location(build) == site && !g_hash_table_contains(state->claimed, number))
            latest = number;
    }
    g_hash_table_add(state->claimed, latest);
    return g_hash_table_lookup(call->process->builds, latest);
}

static void add_piece(GChecksum *checksum, const char *bytes, size_t size)
{
    g_checksum_update(checksum, (const guchar *)&size, sizeof size);
    g_checksum_update(checksum, (const guchar *)bytes, (gssize)size);
}

static char *checksum_of(const LdcBuild *build, const LdcFunction *function)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    add_piece(checksum, function->name, strlen(function->name));
    const GArray *texts = ldc_build_texts(build);
    for (guint i = 0; i < texts->len; i++) {
        const LdcText *text = &g_array_index(texts, LdcText, i);
        add_piece(checksum, text->name, strlen(text->name));
        add_piece(checksum, text->contents->str, text->contents->len);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

static void on_called(void *finder, const LdcCall *call)
{
    if (call->function->role != LDC_ROLE_BUILD || call->record->kind != LDC_RECORD_CALL)
        return;
    State *state = ldc_waste_state(finder, call->process);
    if (g_hash_table_size(state->claimed) == MAX_REMEMBERED)
        return;
    const LdcBuild *build = claim_build(state, call);
    uint64_t program = ldc_word(call->record->as.call.arguments, 0);
    if (!build || call->status != 0 || !ldc_build_is_whole(build) || !ldc_build_texts(build)->len ||
        !g_hash_table_contains(state->sources, LDC_KEY(program)))
        return;
    g_autofree char *checksum = checksum_of(build, call->function);
    void *first;
    if (!g_hash_table_lookup_extended(state->firsts, checksum, NULL, &first)) {
        g_hash_table_insert(state->firsts, g_steal_pointer(&checksum), (void *)call->location);
        return;
    }
    PendingCost pending = {
        ldc_waste_add(finder, call, g_hash_table_size(call->process->devices) == 1), call->seq};
    if (!pending.waste->earlier)
        pending.waste->earlier = first;
    g_hash_table_insert(state->pending_costs, LDC_KEY(call->tid),
                        g_memdup2(&pending, sizeof pending));
}

static void on_timed(void *finder, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    (void)begin;
    if (call->function->role != LDC_ROLE_BUILD)
        return;
    const State *state = ldc_waste_state(finder, process);
    const PendingCost *pending = g_hash_table_lookup(state->pending_costs, LDC_KEY(call->tid));
    if (pending && pending->seq == call->seq && duration >= 0)
        ldc_waste_add_cost(pending->waste, (uint64_t)duration);
}

static char *describe(const LdcWaste *waste)
{
    return g_strdup_printf("%" PRIu64 " build%s of a source that was built before with the same "
                           "options%s",
                           waste->count, ldc_plural(waste->count),
                           waste->is_certain ? "" : ", which may be for another device");
}

static const LdcObserver observer = {.called = on_called,
                                     .timed = on_timed,
                                     .object_made = on_object_made,
                                     .object_released = on_object_released};

const LdcWasteClass ldc_waste_build = {
    .name = "repeated-build",
    .observer = &observer,
    .state_new = state_new,
    .state_free = state_free,
    .least_count = 1,
    .typical_cost = 50000000,
    .describe = describe,
    .fix = "keep the built program, or its binary where the context differs",
    .at_earlier = "the first one is here"};
