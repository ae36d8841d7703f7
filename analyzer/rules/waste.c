// Notes on transfers that change nothing, and on buffers that nothing uses.
#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"

// Of one storage. Each command is NULL unless it was a read or a write.
typedef struct {
    LdcCommand *last_command, *last_writer;
    uint64_t unseen_writes; // the storage's count when those were noted
} History;

static void clear_history(void *data)
{
    History *history = data;
    g_clear_pointer(&history->last_command, ldc_command_drop);
    g_clear_pointer(&history->last_writer, ldc_command_drop);
}

static const LdcStateClass history_class = {sizeof(History), clear_history};

// NULL where the storage has had no transfer, unless `is_needed`.
static History *history_of(LdcStorage *storage, bool is_needed)
{
    History *history = is_needed ? ldc_states_get(&storage->states, &history_class)
                                 : ldc_states_find(&storage->states, &history_class);
    if (history && history->unseen_writes != storage->unseen_writes) {
        clear_history(history);
        history->unseen_writes = storage->unseen_writes;
    }
    return history;
}

// The bytes on the device of a read or write without rows; else an empty range.
static LdcRange device_bytes(const LdcCommand *command, LdcCommandKind kind)
{
    if (!command || command->kind != kind)
        return (LdcRange){0};
    const LdcAccess *access = &command->accesses[kind == LDC_COMMAND_WRITE];
    return access->is_valid && !access->region.row_size ? access->region.bounds : (LdcRange){0};
}

static bool is_same_range(LdcRange a, LdcRange b)
{
    return !ldc_range_is_empty(a) && a.begin == b.begin && a.end == b.end;
}

static void note(LdcReport *report, const LdcAccess *access, const LdcCommand *earlier,
                 const char *does)
{
    LdcFinding *finding = ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_redundant_transfer,
                                                             .command = access->command,
                                                             .other = does});
    if (!finding)
        return;
    ldc_finding_say(finding, "%s of %s of %s %s", ldc_command_text(access->command),
                    ldc_range_text(access->region.bounds), ldc_storage_text(access->memory), does);
    ldc_finding_remark(finding, earlier->call.location, "the earlier transfer is here");
}

static void check_transfer(LdcReport *report, const LdcAccess *access, const History *history)
{
    const LdcCommand *command = access->command;
    const LdcCommand *last = history->last_command, *writer = history->last_writer;
    LdcRange written = device_bytes(command, LDC_COMMAND_WRITE),
             unread = device_bytes(last, LDC_COMMAND_WRITE);
    if (is_same_range(written, device_bytes(writer, LDC_COMMAND_WRITE)) && command->sample &&
        writer->sample && g_bytes_get_size(command->sample) == written.end - written.begin &&
        g_bytes_equal(command->sample, writer->sample))
        note(report, access, writer, "uploads what they hold already");
    else if (!ldc_range_is_empty(unread) && ldc_range_contains(written, unread))
        note(report, access, last, "overwrites an upload that nothing has read");
    else if (is_same_range(device_bytes(command, LDC_COMMAND_READ),
                           device_bytes(last, LDC_COMMAND_READ)) &&
             is_same_range(command->accesses[1].region.bounds, last->accesses[1].region.bounds))
        note(report, access, last, "reads them again, unchanged, to the same place");
}

static void assign(LdcCommand **place, LdcCommand *command)
{
    LdcCommand *old = *place;
    *place = ldc_command_hold(command);
    ldc_command_drop(old);
}

static void on_ready(void *report, LdcCommand *command)
{
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        const LdcMemory *memory = access->memory;
        if (!memory || !memory->storage->views)
            continue;
        bool is_transfer = command->kind == LDC_COMMAND_READ || command->kind == LDC_COMMAND_WRITE;
        History *history = history_of(memory->storage, is_transfer);
        if (!history)
            continue;
        if (is_transfer && !(memory->flags & LDC_MEMORY_USE_HOST) &&
            ldc_process_written(command->call.process, memory))
            check_transfer(report, access, history);
        assign(&history->last_command, is_transfer ? command : NULL);
        if (access->direction == LDC_WRITE)
            assign(&history->last_writer, is_transfer ? command : NULL);
    }
}

static void check_use(LdcReport *report, LdcProcess *process, LdcObject *object)
{
    LdcMemory *memory = (LdcMemory *)object;
    if (object->kind == LDC_OBJECT_MEMORY)
        ldc_memory_refresh(process, memory);
    if (object->kind != LDC_OBJECT_MEMORY || memory->storage->is_used ||
        !ldc_process_written(process, memory))
        return;
    memory->storage->is_used = true; // so that its other views are not noted too
    LdcCall making = {.process = process, .location = object->created, .scope = object->scope};
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_unused_buffer, .call = &making});
    if (finding)
        ldc_finding_say(finding, "%s (%s) is created here, and no command uses it",
                        ldc_object_text(memory), ldc_size_text(ldc_memory_size(memory)));
}

static void on_object_released(void *report, const LdcCall *call, LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY && ((const LdcMemory *)object)->storage->views == 1)
        check_use(report, call->process, object);
}

static void on_process_ended(void *report, LdcProcess *process)
{
    if (!ldc_process_exited_in_full(process))
        return;
    g_autoptr(GPtrArray) objects = ldc_process_list_live(process);
    for (guint i = 0; i < objects->len; i++)
        check_use(report, process, objects->pdata[i]);
}

static const LdcObserver observer = {
    .ready = on_ready, .object_released = on_object_released, .process_ended = on_process_ended};

const LdcRule ldc_rule_redundant_transfer = {"redundant-transfer", LDC_NOTE, &observer};
const LdcRule ldc_rule_unused_buffer = {"unused-buffer", LDC_NOTE, NULL};
