// Keeps each process's wastes apart until it has ended, then ranks them all.
#include "analyzer/views/stats/wastes.h"

#include "analyzer/views/stats/tally.h"
#include "analyzer/views/view.h"

#include <string.h>

enum { MAX_LISTED = 5, TYPICAL_BYTES_PER_NANOSECOND = 10 };

static const LdcWasteClass *const classes[] = {&ldc_waste_upload, &ldc_waste_wait,
                                               &ldc_waste_build};

// What one finder knows of one process.
typedef struct {
    const LdcWasteClass *class;
    void *state;
    GHashTable *found; // a set of LdcWaste
} ProcessState;

struct LdcWasteFinder {
    const LdcWasteClass *class;
    GHashTable *states;        // by process
    const LdcProcess *process; // the last one asked for, which saves most look-ups
    ProcessState *current;
};

struct LdcWastes {
    LdcWasteFinder finders[G_N_ELEMENTS(classes)];
    GHashTable *found; // of the processes that have ended
};

static guint hash_waste(const void *waste)
{
    return g_direct_hash(ldc_location_label(((const LdcWaste *)waste)->location));
}

static gboolean is_same_waste(const void *left, const void *right)
{
    const LdcWaste *a = left, *b = right;
    return a->class == b->class && a->is_certain == b->is_certain &&
           ldc_location_label(a->location) == ldc_location_label(b->location);
}

static GHashTable *waste_set_new(void)
{
    return g_hash_table_new_full(hash_waste, is_same_waste, g_free, NULL);
}

static LdcWaste *find_or_add(GHashTable *set, const LdcWaste *like)
{
    LdcWaste *waste = g_hash_table_lookup(set, like);
    if (!waste) {
        waste = g_new(LdcWaste, 1);
        *waste =
            (LdcWaste){like->class, like->location, like->earlier, .is_certain = like->is_certain};
        g_hash_table_add(set, waste);
    }
    return waste;
}

static void process_state_free(void *data)
{
    ProcessState *current = data;
    current->class->state_free(current->state);
    g_hash_table_unref(current->found);
    g_free(current);
}

static ProcessState *process_state_of(LdcWasteFinder *finder, LdcProcess *process)
{
    if (finder->process == process)
        return finder->current;
    ProcessState *current = g_hash_table_lookup(finder->states, process);
    if (!current) {
        current = g_new(ProcessState, 1);
        *current = (ProcessState){finder->class, finder->class->state_new(), waste_set_new()};
        g_hash_table_insert(finder->states, process, current);
    }
    finder->process = process;
    return finder->current = current;
}

void *ldc_waste_state(LdcWasteFinder *finder, LdcProcess *process)
{
    return process_state_of(finder, process)->state;
}

LdcWaste *ldc_waste_add(LdcWasteFinder *finder, const LdcCall *call, bool is_certain)
{
    LdcWaste *waste =
        find_or_add(process_state_of(finder, call->process)->found,
                    &(LdcWaste){finder->class, call->location, .is_certain = is_certain});
    waste->count++;
    waste->last_time = call->process->last_time;
    return waste;
}

void ldc_waste_add_cost(LdcWaste *waste, uint64_t cost)
{
    if (waste->timed == waste->count) // the occurrence was withdrawn after a loss
        return;
    waste->timed++;
    ldc_accumulate(&waste->cost, cost);
}

// Withdraws recent wastes, since a lost call may have made that work necessary.
static void on_doubted(void *data, LdcProcess *process, int64_t since)
{
    LdcWastes *wastes = data;
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        GHashTableIter found;
        g_hash_table_iter_init(&found, process_state_of(&wastes->finders[i], process)->found);
        for (LdcWaste *waste; g_hash_table_iter_next(&found, (void **)&waste, NULL);) {
            if (waste->last_time >= since)
                waste->count = waste->bytes = waste->timed = waste->cost = 0;
        }
    }
}

static void add_up(void *key, void *unused, void *set)
{
    (void)unused;
    const LdcWaste *part = key;
    if (part->count < part->class->least_count)
        return;
    LdcWaste *sum = find_or_add(set, part);
    sum->count += part->count;
    sum->timed += part->timed;
    ldc_accumulate(&sum->bytes, part->bytes);
    ldc_accumulate(&sum->cost, part->cost);
}

static void on_process_ended(void *data, LdcProcess *process)
{
    LdcWastes *wastes = data;
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        g_hash_table_foreach(process_state_of(&wastes->finders[i], process)->found, add_up,
                             wastes->found);
        g_hash_table_remove(wastes->finders[i].states, process);
        wastes->finders[i].process = NULL;
    }
}

LdcWastes *ldc_wastes_new(LdcModel *model)
{
    static const LdcObserver observer = {.doubted = on_doubted, .process_ended = on_process_ended};
    LdcWastes *wastes = g_new(LdcWastes, 1);
    wastes->found = waste_set_new();
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        wastes->finders[i] =
            (LdcWasteFinder){.class = classes[i],
                             .states = g_hash_table_new_full(NULL, NULL, NULL, process_state_free)};
        ldc_model_subscribe(model, classes[i]->observer, &wastes->finders[i]);
    }
    ldc_model_subscribe(model, &observer, wastes);
    return wastes;
}

void ldc_wastes_free(LdcWastes *wastes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        g_hash_table_unref(wastes->finders[i].states);
    g_hash_table_unref(wastes->found);
    g_free(wastes);
}

static double weigh(const LdcWaste *waste)
{
    return waste->timed ? (double)waste->cost
                        : (double)waste->count * (double)waste->class->typical_cost +
                              (double)waste->bytes / TYPICAL_BYTES_PER_NANOSECOND;
}

static int compare_wastes(const void *left, const void *right)
{
    const LdcWaste *a = left, *b = right;
    if (weigh(a) != weigh(b))
        return weigh(a) < weigh(b) ? 1 : -1;
    int by_line = strcmp(ldc_location_label(a->location), ldc_location_label(b->location));
    return by_line ? by_line : b->is_certain - a->is_certain;
}

static json_object *waste_to_json(const LdcWaste *waste)
{
    g_autofree char *message = waste->class->describe(waste);
    json_object *object = json_object_new_object();
    ldc_json_add(object, "kind", ldc_json_string(waste->class->name));
    ldc_json_add(object, "message", ldc_json_string(message));
    ldc_json_add(object, "certain", json_object_new_boolean(waste->is_certain));
    ldc_json_add(object, "count", json_object_new_uint64(waste->count));
    ldc_json_add(object, "bytes", ldc_json_number_if(waste->bytes > 0, waste->bytes));
    ldc_json_add(object, "cost_ns", ldc_json_number_if(waste->timed > 0, waste->cost));
    ldc_json_add(object, "location", ldc_json_string(ldc_location_label(waste->location)));
    ldc_json_add(object, "host", ldc_location_to_json(waste->location));
    ldc_json_add(object, "earlier",
                 ldc_json_string(waste->earlier ? ldc_location_label(waste->earlier) : NULL));
    ldc_json_add(object, "fix", ldc_json_string(waste->class->fix));
    return object;
}

void ldc_wastes_describe(LdcWastes *wastes, json_object *object)
{
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_keys(wastes->found), compare_wastes);
    json_object *array = json_object_new_array();
    GList *link = all;
    for (; link && json_object_array_length(array) < MAX_LISTED; link = link->next)
        json_object_array_add(array, waste_to_json(link->data));
    ldc_json_add(object, "wastes", array);
    ldc_json_add(object, "more_wastes", json_object_new_uint64(g_list_length(link)));
}
