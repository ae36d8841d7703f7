// Only the task itself knows what it maps. So the thread that makes it first waits for it to
// finish, and then watches the memory that it has copied.
#include "preload/openmp/watch/target_tasks.h"

#include "preload/core/budget.h"
#include "preload/core/isolation.h"
#include "preload/core/libraries.h"
#include "preload/core/lock.h"
#include "preload/process/imports.h"
#include "preload/watch/watch.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

enum { MAX_COPIES = 16 };

// One task is awaited at a time.
static struct {
    atomic_flag is_taken;
    _Atomic uint64_t task;
    atomic_bool is_complete;
    lock_t lock; // of the rest
    size_t count;
    struct watch copies[MAX_COPIES];
} awaited;

static _Thread_local struct {
    const void *allocated; // the target task that this thread is about to make
    const void *site;      // while it makes that
    bool awaits;
    uintptr_t lowest, highest; // of the variables in the awaited task's dependences
    uint64_t running;
    uint64_t depth; // of parallel regions
} self;

#define ALLOCATION_PARAMETERS                                                                  \
    void *source, int32_t thread, int32_t flags, size_t size, size_t shared_size, void *entry, \
        int64_t device
#define DEPENDENCE_PARAMETERS int32_t count, void *list, int32_t second_count, void *second

static struct {
    void *(*allocate)(ALLOCATION_PARAMETERS);
    int32_t (*make)(void *source, int32_t thread, void *task);
    int32_t (*make_dependent)(void *source, int32_t thread, void *task, DEPENDENCE_PARAMETERS);
} runtime;

static void *allocate(ALLOCATION_PARAMETERS)
{
    void *task = runtime.allocate(source, thread, flags, size, shared_size, entry, device);
    self.allocated = task;
    return task;
}

static void begin_making(const void *site)
{
    self.allocated = NULL;
    self.site = site;
    self.lowest = UINTPTR_MAX;
    self.highest = 0;
    self.awaits = watch_is_due(site);
    if (self.awaits && atomic_flag_test_and_set(&awaited.is_taken)) {
        self.awaits = false;
        watch_count_gap(site, TRACE_gap_interrupted);
    }
}

static bool is_complete(void *unused)
{
    (void)unused;
    return awaited.is_complete || !awaited.task;
}

static void end_making(bool has_dependences)
{
    ISOLATED;
    uint64_t began = budget_now();
    if (self.awaits) {
        bool has_ended = watch_wait(is_complete, NULL);
        lock_take(&awaited.lock);
        awaited.task = 0;
        lock_drop(&awaited.lock);
        for (struct watch *copy = awaited.copies;
             has_ended && copy < awaited.copies + awaited.count; copy++) {
            copy->owner = &self;
            copy->position = self.depth;
            copy->event = (const void *)self.lowest;
            copy->buffer = self.highest;
            copy->is_exposed = has_dependences && self.lowest > self.highest;
            watches_end_in(copy->start, copy->size);
            watch_begin(copy);
        }
        if (!has_ended)
            watch_count_gap(self.site, TRACE_gap_interrupted);
        awaited.count = 0;
        awaited.is_complete = false;
        atomic_flag_clear(&awaited.is_taken);
        watch_spend(self.site, budget_now() - began);
    }
    self.site = NULL;
    self.awaits = false;
}

// Any other task leaves by a tail call, so that the runtime sees the program's call site.
static int32_t make(void *source, int32_t thread, void *task)
{
    if (task != self.allocated || self.site)
        return runtime.make(source, thread, task);
    begin_making(__builtin_return_address(0));
    int32_t status = runtime.make(source, thread, task);
    end_making(false);
    return status;
}

static int32_t make_dependent(void *source, int32_t thread, void *task, DEPENDENCE_PARAMETERS)
{
    if (task != self.allocated || self.site)
        return runtime.make_dependent(source, thread, task, count, list, second_count, second);
    begin_making(__builtin_return_address(0));
    int32_t status =
        runtime.make_dependent(source, thread, task, count, list, second_count, second);
    end_making(true);
    return status;
}

void target_tasks_adopt(const void *module, const void *offload_runtime)
{
    const struct import imports[] = {{"__kmpc_omp_target_task_alloc", allocate},
                                     {"__kmpc_omp_task", make},
                                     {"__kmpc_omp_task_with_deps", make_dependent}};
    void *library = libraries_open_at(offload_runtime);
    Dl_info info;
    struct link_map *map;
    if (library && (runtime.allocate = dlsym(library, imports[0].name)) &&
        (runtime.make = dlsym(library, imports[1].name)) &&
        (runtime.make_dependent = dlsym(library, imports[2].name)) &&
        dladdr1(module, &info, (void **)&map, RTLD_DL_LINKMAP)) {
        for (size_t i = 0; i < LENGTH(imports); i++)
            imports_redirect_in(map->l_name, &imports[i], NULL);
    }
    dlerror();
}

const void *target_tasks_note_creation(uint64_t task, const void *site)
{
    if (self.awaits && !awaited.task)
        awaited.task = task;
    return self.site && libraries_is_in_shim(site) ? self.site : site;
}

static bool is_tasks(const struct watch *watch)
{
    return watch->kind == TRACE_watch_task_download || watch->kind == TRACE_watch_task_upload;
}

static bool names_all_memory(const ompt_dependence_t *dependence)
{
    return !dependence->variable.value || dependence->variable.value == UINT64_MAX;
}

static enum watch_verdict expose_if_named(struct watch *watch, const void *data)
{
    const ompt_dependence_t *dependence = data;
    uintptr_t variable = dependence->variable.value, lowest = WORD(watch->event);
    if (is_tasks(watch) && lowest <= watch->buffer &&
        (names_all_memory(dependence) || (lowest <= variable && variable <= watch->buffer)))
        watch->is_exposed = true;
    return WATCH_KEEP;
}

// Only a later task or wait that names one of a task's variables can be ordered after it.
void target_tasks_note_dependences(uint64_t task, const ompt_dependence_t *dependences, int count)
{
    for (const ompt_dependence_t *each = dependences; each < dependences + count; each++) {
        watches_review(expose_if_named, each);
        if (!self.awaits || task != awaited.task)
            continue;
        uintptr_t lowest = names_all_memory(each) ? 0 : each->variable.value,
                  highest = names_all_memory(each) ? UINTPTR_MAX : lowest;
        self.lowest = lowest < self.lowest ? lowest : self.lowest;
        self.highest = highest > self.highest ? highest : self.highest;
    }
}

enum moment { AT_WAIT, AT_SWITCH, AT_END_OF_DEPENDENCES };

// A wait in a parallel region that has begun since is not for the task. Another task may know of
// its end once the thread has left the one that made it, or once anything depends on it.
static enum watch_verdict end_known(struct watch *watch, const void *data)
{
    enum moment moment = *(const enum moment *)data;
    bool is_left =
        moment != AT_END_OF_DEPENDENCES && watch->owner == &self && self.depth <= watch->position;
    if (!is_tasks(watch) || !(is_left || (watch->is_exposed && moment != AT_WAIT)))
        return WATCH_KEEP;
    if (moment != AT_WAIT)
        watch_count_gap(watch->site, TRACE_gap_partial);
    return WATCH_END;
}

void target_tasks_note_wait(void)
{
    watches_review(end_known, &(enum moment){AT_WAIT});
}

void target_tasks_note_implicit(ompt_scope_endpoint_t endpoint)
{
    self.depth += (endpoint & ompt_scope_begin) != 0;
    if (endpoint & ompt_scope_end) {
        target_tasks_note_wait();
        self.depth -= self.depth > 0;
    }
}

void target_tasks_note_schedule(uint64_t task, ompt_task_status_t status, uint64_t next)
{
    self.running = next;
    uint64_t wanted = awaited.task;
    if (wanted && task == wanted && status == ompt_task_complete)
        awaited.is_complete = true;
    else if (!wanted || (task != wanted && next != wanted))
        watches_review(
            end_known,
            &(enum moment){status == ompt_taskwait_complete ? AT_END_OF_DEPENDENCES : AT_SWITCH});
}

void target_tasks_note_copy(const struct data_operation *data)
{
    bool is_upload = data->kind == ompt_target_data_transfer_to_device;
    const void *host = is_upload ? data->source : data->target;
    const struct construct *construct = construct_current();
    uint32_t index = construct_find_item(construct, WORD(host), 1);
    if (!self.running || index == construct->count || !construct_names_item(construct, index))
        return;
    struct item item;
    construct_describe_item(construct, index, &item);
    struct watch watch = {.kind = is_upload ? TRACE_watch_task_upload : TRACE_watch_task_download,
                          .site = data->site,
                          .start = host,
                          .size = data->size,
                          .is_settled = true};
    snprintf(watch.name, sizeof watch.name, "%.*s", WATCH_NAME_BYTES - 1, item.name);
    lock_take(&awaited.lock);
    if (self.running == awaited.task && awaited.count < MAX_COPIES)
        awaited.copies[awaited.count++] = watch;
    else if (self.running == awaited.task)
        watch_count_gap(data->site, TRACE_gap_partial);
    lock_drop(&awaited.lock);
}
