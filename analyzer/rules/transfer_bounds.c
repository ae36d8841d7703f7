// The rule on transfers, maps and sub-buffers that leave their object.
#include "analyzer/model/handlers/transfers.h"
#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"

#include <inttypes.h>

static void describe_pixels(LdcFinding *finding, const LdcAccess *access, const char *verb)
{
    const LdcCommand *command = access->command;
    const LdcRecord *record = command->call.record;
    bool is_map = command->kind == LDC_COMMAND_MAP;
    LdcWords shape = is_map ? record->as.map.shape : record->as.transfer.shape;
    size_t first = is_map || access->direction == LDC_READ ? LDC_SHAPE_SOURCE : LDC_SHAPE_TARGET;
    uint64_t region[3], origin[3];
    for (size_t i = 0; i < 3; i++) {
        region[i] = ldc_word(shape, i);
        origin[i] = ldc_word(shape, first + i);
    }
    ldc_finding_say(finding, "%s %s the region %s at %s of %s, whose size is %s",
                    command->call.function->name, verb, ldc_item_text(region, 3),
                    ldc_item_text(origin, 3), ldc_object_text(access->memory),
                    ldc_item_text(access->memory->image.size, 3));
}

static void describe_bytes(LdcFinding *finding, const char *function, const char *verb,
                           const LdcMemory *memory, LdcRange range)
{
    if (range.end == UINT64_MAX)
        ldc_finding_say(finding, "%s %s %s from byte %" PRIu64 " to beyond 2^64; it holds %s",
                        function, verb, ldc_object_text(memory), range.begin,
                        ldc_size_text(ldc_memory_size(memory)));
    else
        ldc_finding_say(finding, "%s %s %s of %s, which holds %" PRIu64 " bytes", function, verb,
                        ldc_range_text(range), ldc_object_text(memory), ldc_memory_size(memory));
}

static const LdcMemory *pinned_of(const LdcAccess *access)
{
    const LdcCall *call = &access->command->call;
    return ldc_transfer_find_pinned(call, access->direction == LDC_READ
                                              ? call->record->as.transfer.source_offset
                                              : call->record->as.transfer.target_offset);
}

static void on_enqueued(void *report, LdcCommand *command)
{
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        LdcCause cause = {
            .rule = &ldc_rule_transfer_out_of_bounds, .command = command, .detail = i};
        LdcFinding *finding = access->is_out_of_bounds ? ldc_report_add(report, &cause) : NULL;
        if (!finding)
            continue;
        const LdcMemory *memory = access->memory ? access->memory : pinned_of(access);
        const char *verb = command->kind == LDC_COMMAND_MAP ? "maps" : ldc_verb(access->direction);
        LdcRange bounds = access->region.bounds;
        uint64_t base = access->memory ? memory->range.begin : memory->object.handle;
        if (memory->kind == LDC_MEMORY_IMAGE)
            describe_pixels(finding, access, verb);
        else
            describe_bytes(finding, command->call.function->name, verb, memory,
                           (LdcRange){bounds.begin - base,
                                      bounds.end == UINT64_MAX ? UINT64_MAX : bounds.end - base});
        ldc_finding_remark_creation(finding, memory);
    }
}

static void on_called(void *report, const LdcCall *call)
{
    enum { PARENT = 0, ORIGIN = 5, SIZE = 6 };
    if (call->function->role != LDC_ROLE_SUB_BUFFER || call->record->kind != LDC_RECORD_CALL)
        return;
    LdcWords arguments = call->record->as.call.arguments;
    const LdcMemory *parent =
        ldc_process_find(call->process, ldc_word(arguments, PARENT), LDC_OBJECT_MEMORY);
    LdcRange range = {.begin = ldc_word(arguments, ORIGIN)};
    if (__builtin_add_overflow(range.begin, ldc_word(arguments, SIZE), &range.end))
        range.end = UINT64_MAX;
    if (!ldc_process_trusts(call->process, parent) || parent->object.is_retired ||
        parent->kind != LDC_MEMORY_BUFFER || ldc_range_is_empty(range) ||
        range.end <= ldc_memory_size(parent))
        return;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_transfer_out_of_bounds, .call = call});
    if (finding) {
        describe_bytes(finding, call->function->name, "asks for", parent, range);
        ldc_finding_remark_creation(finding, parent);
    }
}

static const LdcObserver observer = {.enqueued = on_enqueued, .called = on_called};

const LdcRule ldc_rule_transfer_out_of_bounds = {"transfer-out-of-bounds", LDC_ERROR, &observer};
