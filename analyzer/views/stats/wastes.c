// Keeps each process's wastes apart until it has ended, then ranks them all.
#include "analyzer/views/stats/wastes.h"

#include "analyzer/views/stats/tally.h"
#include "analyzer/views/view.h"

#include <string.h>

enum { MAX_LISTED = 5, TYPICAL_BYTES_PER_NANOSECOND = 10, MAX_SMALL_BYTES = 1024 };
enum { RELATIVE_DIVISOR = 20, LATEST_RUNS = 16 };

static const LdcWasteClass *const classes[] = {
    &ldc_waste_upload,     &ldc_waste_wait,       &ldc_waste_build,
    &ldc_waste_small,      &ldc_waste_value,      &ldc_waste_pageable,
    &ldc_waste_allocation, &ldc_waste_round_trip, &ldc_waste_idle};

// A cost that waits for the times of the next command.
typedef struct {
    LdcWaste *waste;
    LdcCommand *earlier; // held
    uint64_t limit;
} Pause;

// What one finder knows of one process.
typedef struct {
    const LdcWasteClass *class;
    void *state;
    GHashTable *found;  // a set of LdcWaste
    GHashTable *pauses; // by the next command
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

// Of a process, in nanoseconds.
static const LdcStateClass kernel_time_class = {sizeof(uint64_t), NULL};

// When a process's latest commands to retire ran on the device.
typedef struct {
    struct {
        int64_t start, end;
    } runs[LATEST_RUNS];
    uint64_t count;
} Runs;

static const LdcStateClass runs_class = {sizeof(Runs), NULL};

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

static void pause_free(void *pause)
{
    ldc_command_drop(((Pause *)pause)->earlier);
    g_free(pause);
}

static void process_state_free(void *data)
{
    ProcessState *current = data;
    current->class->state_free(current->state);
    g_hash_table_unref(current->found);
    g_hash_table_unref(current->pauses);
    g_free(current);
}

static ProcessState *process_state_of(LdcWasteFinder *finder, LdcProcess *process)
{
    if (finder->process == process)
        return finder->current;
    ProcessState *current = g_hash_table_lookup(finder->states, process);
    if (!current) {
        current = g_new(ProcessState, 1);
        *current = (ProcessState){finder->class, finder->class->state_new(), waste_set_new(),
                                  g_hash_table_new_full(NULL, NULL, NULL, pause_free)};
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

void ldc_waste_add_run(LdcWaste *waste, const LdcCommand *command)
{
    if (command->times.is_known)
        ldc_waste_add_cost(waste, (uint64_t)command->times.end - (uint64_t)command->times.start);
}

void ldc_waste_add_pause(LdcWasteFinder *finder, LdcWaste *waste, LdcCommand *earlier,
                         const LdcCommand *next, uint64_t limit)
{
    Pause pause = {waste, ldc_command_hold(earlier), limit};
    g_hash_table_insert(process_state_of(finder, next->call.process)->pauses, (void *)next,
                        g_memdup2(&pause, sizeof pause));
}

bool ldc_waste_waits_only_for(const LdcCall *wait, const LdcLane *lane)
{
    const GArray *waits = ldc_thread_call(wait->process->thread)->waits;
    for (guint i = 0; i < waits->len; i++) {
        if (g_array_index(waits, LdcStamp, i).lane != lane)
            return false;
    }
    return true;
}

const LdcAccess *ldc_waste_host_end(const LdcCommand *command)
{
    if (command->kind != LDC_COMMAND_READ && command->kind != LDC_COMMAND_WRITE)
        return NULL;
    const LdcAccess *end = &command->accesses[command->kind == LDC_COMMAND_READ];
    return end->is_valid && !end->memory ? end : NULL;
}

uint64_t ldc_waste_transfer_size(const LdcCommand *command)
{
    const LdcAccess *moved =
        command->kind == LDC_COMMAND_MAP ? command->accesses : ldc_waste_host_end(command);
    return moved && moved->is_valid ? ldc_region_size(&moved->region) : UINT64_MAX;
}

bool ldc_waste_is_small_transfer(const LdcCommand *command)
{
    return ldc_waste_transfer_size(command) <= MAX_SMALL_BYTES && !command->call.is_node &&
           !ldc_command_api(command)->reports_events;
}

// How much of that time is left beside the commands that ran in it; 0 if they are too many to tell.
static uint64_t find_idle_time(const Runs *latest, int64_t begin, int64_t end)
{
    uint64_t idle = end > begin ? (uint64_t)end - (uint64_t)begin : 0;
    unsigned within = 0;
    for (size_t i = 0; i < LATEST_RUNS; i++) {
        int64_t from = MAX(latest->runs[i].start, begin), to = MIN(latest->runs[i].end, end);
        within += from < to;
        idle -= from < to ? MIN((uint64_t)to - (uint64_t)from, idle) : 0;
    }
    return within < LATEST_RUNS ? idle : 0;
}

static void end_pause(GHashTable *pauses, const LdcCommand *next)
{
    const Pause *pause = g_hash_table_lookup(pauses, next);
    if (!pause)
        return;
    if (next->times.is_known && pause->earlier->times.is_known) {
        uint64_t idle = find_idle_time(ldc_states_get(&next->call.process->states, &runs_class),
                                       pause->earlier->times.end, next->times.start);
        ldc_waste_add_cost(pause->waste, MIN(idle, pause->limit));
    }
    g_hash_table_remove(pauses, next);
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcWastes *wastes = data;
    LdcProcess *process = command->call.process;
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        end_pause(process_state_of(&wastes->finders[i], process)->pauses, command);
    if (!command->times.is_known)
        return;
    Runs *latest = ldc_states_get(&process->states, &runs_class);
    latest->runs[latest->count % LATEST_RUNS].start = command->times.start;
    latest->runs[latest->count++ % LATEST_RUNS].end = command->times.end;
    if (command->kind == LDC_COMMAND_LAUNCH)
        ldc_accumulate(ldc_states_get(&process->states, &kernel_time_class),
                       (uint64_t)command->times.end - (uint64_t)command->times.start);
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

static bool is_worth_telling(const LdcWaste *waste, const LdcProcess *process)
{
    const uint64_t *kernel_time = ldc_states_find(&process->states, &kernel_time_class);
    bool is_slight = waste->class->is_relative && waste->timed && kernel_time &&
                     waste->cost < *kernel_time / RELATIVE_DIVISOR;
    return waste->count >= waste->class->least_count && !is_slight &&
           waste->count >= waste->passes / RELATIVE_DIVISOR;
}

static void add_up(GHashTable *set, const LdcWaste *part)
{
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
        GHashTableIter found;
        g_hash_table_iter_init(&found, process_state_of(&wastes->finders[i], process)->found);
        for (const LdcWaste *waste; g_hash_table_iter_next(&found, (void **)&waste, NULL);) {
            if (is_worth_telling(waste, process))
                add_up(wastes->found, waste);
        }
        g_hash_table_remove(wastes->finders[i].states, process);
        wastes->finders[i].process = NULL;
    }
}

LdcWastes *ldc_wastes_new(LdcModel *model)
{
    static const LdcObserver observer = {
        .retired = on_retired, .doubted = on_doubted, .process_ended = on_process_ended};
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
    if (by_line)
        return by_line;
    return a->class != b->class ? strcmp(a->class->name, b->class->name)
                                : b->is_certain - a->is_certain;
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
    ldc_json_add(object, "earlier_message",
                 ldc_json_string(waste->earlier ? waste->class->at_earlier : NULL));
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

void *ldc_waste_thread_state(GHashTable *threads, uint32_t tid, size_t size)
{
    void *state = g_hash_table_lookup(threads, LDC_KEY(tid));
    if (!state) {
        state = g_malloc0(size);
        g_hash_table_insert(threads, LDC_KEY(tid), state);
    }
    return state;
}
