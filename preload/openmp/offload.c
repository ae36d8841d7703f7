// Target constructs, and OMPT's two forms of the callbacks within them.
#include "preload/openmp/offload.h"

#include "preload/core/budget.h"
#include "preload/core/peek.h"
#include "preload/core/settings.h"
#include "preload/openmp/watch/blocks.h"
#include "preload/openmp/watch/originals.h"
#include "preload/openmp/watch/region_watch.h"
#include "preload/openmp/watch/target_tasks.h"

#include <errno.h>
#include <stdlib.h>

// What OMPT adds to a kind of construct for `nowait`, and to a data operation that does not wait.
enum { NOWAIT = 8, ASYNCHRONOUS = 16 };

static _Atomic uint64_t targets;
static _Thread_local struct target *current;

// Says that the device has finished what the construct gave it.
static void finish_work(struct target *target)
{
    if (!target->launch && !target->has_unfinished)
        return;
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    for (const struct late_sample *late = target->late; late < target->late + target->late_count;
         late++)
        EMIT(sample, .call_tid = recorder_thread()->writer.tid, .call = late->call,
             .moment = late->moment, .argument = late->argument,
             .sample = peek_checked(words, late->host, late->size));
    target->late_count = 0;
    target->has_unfinished = false;
    regions_finish(target);
    struct operation wait;
    operation_begin(&wait, TRACE_FUNCTION_target_wait, target->site);
    EMIT_CALL(&wait, wait, .queue = WORD(target->device));
    if (wait.recorded)
        EMIT(returned, .call = wait.seq);
}

static void count_items(struct target *target, uint64_t kind)
{
    const struct construct *construct = construct_current();
    kind %= NOWAIT;
    target->step = (kind == ompt_target_enter_data) - (kind == ompt_target_exit_data);
    for (uint32_t i = 0; target->step && i < construct->count; i++) {
        if (construct_names_item(construct, i))
            mappings_count(target, WORD(construct->begins[i]), construct->types[i]);
    }
}

void offload_add_item(uintptr_t host, int64_t type)
{
    if (current && current->step)
        mappings_count(current, host, type);
}

static void begin_target(uint64_t kind, int device, const ompt_data_t *task, const void *site)
{
    struct target *target = malloc(sizeof *target);
    if (!target)
        return;
    *target = (struct target){.number = ++targets,
                              .device = devices_find(device),
                              .site = construct_current()->site ? construct_current()->site : site,
                              .outer = current};
    current = target;
    count_items(target, kind);
    EMIT_OMPT(target_begin, target->site, kind, (uint64_t)device, target->number, number_of(task));
}

static void end_target(uint64_t kind, int device)
{
    struct target *target = current;
    const struct construct *construct = construct_current();
    target->has_ended = true;
    // Under `nowait`, a device that is not the host may still be at work.
    if (kind > NOWAIT)
        target->late_count = 0;
    finish_work(target);
    for (uint32_t i = 0; i < construct->count; i++) {
        if (construct->types[i] & ITEM_RETURNED)
            mappings_expose(mappings_translate(target->device, WORD(construct->begins[i])));
    }
    EMIT_OMPT(target_end, target->site, kind, (uint64_t)device, target->number);
    if (settings.is_deep)
        originals_watch();
    current = target->outer;
    free(target);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_id_t number, const void *site)
{
    (void)number;
    int saved_errno = errno;
    uint64_t told = kind | (construct_current()->is_deferred ? NOWAIT : 0U);
    if (endpoint & ompt_scope_begin)
        begin_target(told, device, task, site);
    if (endpoint & ompt_scope_end && current)
        end_target(told, device);
    errno = saved_errno;
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                          const void *site)
{
    (void)target_task;
    on_target(kind, endpoint, device, task, 0, site);
    if (target && endpoint == ompt_scope_begin && current)
        target->value = current->number; // for the device's records
}

static void watch_data_operation(const struct data_operation *data)
{
    bool is_copy = data->kind == ompt_target_data_transfer_to_device ||
                   data->kind == ompt_target_data_transfer_from_device;
    if (data->endpoint & ompt_scope_begin)
        region_watch_hold_off();
    if (data->kind == ompt_target_data_alloc && data->endpoint == ompt_scope_begin && current)
        blocks_expect(data);
    if (data->kind == ompt_target_data_delete && data->endpoint & ompt_scope_begin)
        blocks_abandon(data->source ? data->source : data->target);
    if (is_copy && data->endpoint & ompt_scope_begin) {
        watches_end_in(data->source, data->size);
        watches_end_in(data->target, data->size);
        originals_note_copy(data->target, data->size);
        target_tasks_note_copy(data);
        blocks_begin_copy(data);
    }
    if (is_copy && data->endpoint & ompt_scope_end)
        blocks_end_copy(data);
    if (data->endpoint & ompt_scope_end)
        region_watch_allow();
}

static void take_data_operation(const struct data_operation *data)
{
    if (settings.is_deep)
        watch_data_operation(data);
    bool begins = data->endpoint & ompt_scope_begin, ends = data->endpoint & ompt_scope_end;
    uint64_t device = (uint64_t)data->target_device;
    if (data->kind == ompt_target_data_alloc && ends)
        mappings_allocate(current, data);
    else if (data->kind == ompt_target_data_delete && begins)
        mappings_delete(data->source ? data->source : data->target, data->site);
    else if (data->kind == ompt_target_data_associate && begins)
        EMIT_OMPT(target_data_associate, data->site, device, data->size, WORD(data->source));
    else if (data->kind == ompt_target_data_disassociate && begins)
        EMIT_OMPT(target_data_disassociate, data->site, device, data->size, WORD(data->source));
    else if (data->kind == ompt_target_data_transfer_to_device ||
             data->kind == ompt_target_data_transfer_from_device)
        transfers_take(current, data);
}

static void on_target_data_op_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *task,
                                  ompt_data_t *region, ompt_id_t *number,
                                  ompt_target_data_op_t kind, void *source, int source_device,
                                  void *target, int target_device, size_t size, const void *site)
{
    (void)task, (void)region, (void)number;
    int saved_errno = errno;
    take_data_operation(&(struct data_operation){endpoint, kind % ASYNCHRONOUS, source, target,
                                                 source_device, target_device, size,
                                                 current ? current->site : site});
    errno = saved_errno;
}

static void on_target_data_op(ompt_id_t region, ompt_id_t number, ompt_target_data_op_t kind,
                              void *source, int source_device, void *target, int target_device,
                              size_t size, const void *site)
{
    (void)region;
    on_target_data_op_emi(ompt_scope_beginend, NULL, NULL, &number, kind, source, source_device,
                          target, target_device, size, site);
}

static void on_target_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                                 ompt_id_t *number, unsigned teams)
{
    (void)region, (void)number;
    int saved_errno = errno;
    if (current && endpoint & ompt_scope_begin) {
        regions_submit(current, teams);
        if (settings.is_deep)
            region_watch_begin(current);
    } else if (current && current->device && current->device->is_host) {
        if (settings.is_deep)
            region_watch_end(current);
        finish_work(current);
    }
    errno = saved_errno;
}

static void on_target_submit(ompt_id_t region, ompt_id_t number, unsigned teams)
{
    (void)region;
    on_target_submit_emi(ompt_scope_begin, NULL, &number, teams);
}

void offload_start(ompt_set_callback_t set)
{
#define SET(name)                                                                               \
    if (set(ompt_callback_##name##_emi, (ompt_callback_t)on_##name##_emi) < ompt_set_sometimes) \
    set(ompt_callback_##name, (ompt_callback_t)on_##name)
    devices_start(set);
    SET(target);
    SET(target_data_op);
    SET(target_submit);
}
