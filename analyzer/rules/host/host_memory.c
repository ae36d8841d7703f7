// The rule on host memory that is used again while a transfer may still be using it.
#include "analyzer/model/text.h"
#include "analyzer/rules/pending.h"
#include "analyzer/rules/report.h"

#include <inttypes.h>

// With more buffers on host memory than this, a changed source is not looked into.
enum { MAX_HOST_BACKED = 4096 };

// A process's unfinished transfers, by their host memory.
static const LdcStateClass pending_class = {sizeof(LdcPending), ldc_pending_clear};

static LdcPending *pending_of(const LdcCommand *command)
{
    return ldc_states_get(&command->call.process->states, &pending_class);
}

static void on_unordered(const LdcAccess *earlier, const LdcAccess *later, void *report)
{
    LdcRange bytes = ldc_region_intersect(&earlier->region, &later->region);
    if (ldc_range_is_empty(bytes))
        return;
    LdcFinding *finding = ldc_report_add(
        report, &(LdcCause){.rule = &ldc_rule_host_memory_in_flight,
                            .command = later->command,
                            .earlier = earlier->command,
                            .other = ldc_location_label(earlier->command->call.location)});
    if (!finding)
        return;
    ldc_finding_say(
        finding, "%s %s the host memory at 0x%" PRIx64 ", which %s %s, and nothing orders the two",
        ldc_command_text(later->command), ldc_verb(later->direction), bytes.begin,
        ldc_command_text(earlier->command), ldc_verb(earlier->direction));
    LDC_WORDING(ldc_command_api(later->command), advise_order)
    (finding, earlier->command, later->command);
}

static bool is_behind_a_buffer(const LdcProcess *process, uint64_t address)
{
    if (g_hash_table_size(process->host_backed) > MAX_HOST_BACKED)
        return true;
    GHashTableIter all;
    g_hash_table_iter_init(&all, process->host_backed);
    for (void *memory; g_hash_table_iter_next(&all, &memory, NULL);) {
        if (address - ((const LdcMemory *)memory)->host < ldc_memory_size(memory))
            return true;
    }
    return false;
}

// Compares the source of an unfinished write with a later sample of the memory at `address`.
// `witness` is the command that took that sample, if another did.
static void compare(LdcReport *report, const LdcCommand *write, uint64_t address, GBytes *sample,
                    const LdcCommand *witness)
{
    const LdcProcess *process = write->call.process;
    // Behind a user event, the program decides when the write may start. A host function may fill
    // the source in its turn.
    if (!write->sample || process->has_host_functions || write->was_gated ||
        write->order_epoch != process->order_epoch || !write->accesses[0].is_valid ||
        ldc_stamp_is_complete(&write->stamp))
        return;
    uint64_t source = ldc_access_addresses(&write->accesses[0]).begin;
    LdcRange both =
        ldc_range_intersect((LdcRange){source, source + g_bytes_get_size(write->sample)},
                            (LdcRange){address, address + g_bytes_get_size(sample)});
    const uint8_t *then = g_bytes_get_data(write->sample, NULL),
                  *now = g_bytes_get_data(sample, NULL);
    while (both.begin < both.end && then[both.begin - source] == now[both.begin - address])
        both.begin++;
    if (ldc_range_is_empty(both) ||
        ldc_downloads_came_since(&process->downloads, write->downloads_before, both) ||
        is_behind_a_buffer(process, both.begin))
        return;

    LdcFinding *finding = ldc_report_add(
        report, &(LdcCause){.rule = &ldc_rule_host_memory_in_flight, .command = write});
    if (!finding)
        return;
    ldc_finding_say(finding,
                    "the source of %s changed at byte %" PRIu64
                    " before the write was known to be complete",
                    ldc_command_text(write), both.begin - source);
    if (witness)
        ldc_finding_remark(finding, witness->call.location,
                           "the new contents were seen by a later write, here");
    ldc_finding_fix(finding, "%s", LDC_WORDING(ldc_command_api(write), changed_source_fix));
}

static void on_source_changed(void *report, LdcCommand *write, GBytes *bytes)
{
    // Commands may change a source in shared memory. Their writes are known only for the host's.
    const LdcMemory *memory = write->accesses[0].memory;
    if (write->is_ordered &&
        (!memory || (memory->is_pinned && !write->call.process->has_indirect_access)))
        compare(report, write, ldc_access_addresses(&write->accesses[0]).begin, bytes, NULL);
}

static void compare_with_unfinished_writes(LdcReport *report, const LdcCommand *command)
{
    const LdcPending *pending = pending_of(command);
    LdcRange source = command->accesses[0].region.bounds;
    for (size_t i = 0; i < pending->count; i++) {
        const LdcAccess *access = pending->entries[i].access;
        if (ldc_ranges_overlap(pending->entries[i].bounds, source) &&
            access->command->kind == LDC_COMMAND_WRITE)
            compare(report, access->command, source.begin, command->sample, command);
    }
}

static void on_ready(void *data, LdcCommand *command)
{
    LdcReport *report = data;
    if (command->kind > LDC_COMMAND_COPY)
        return;
    if (command->kind == LDC_COMMAND_WRITE && command->sample && !command->was_gated &&
        command->accesses[0].is_valid)
        compare_with_unfinished_writes(report, command);
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        if (!access->memory && access->is_valid && !command->is_staged)
            report->uncompared +=
                !ldc_pending_add(pending_of(command), access, on_unordered, report);
    }
}

static const LdcObserver observer = {.ready = on_ready, .source_changed = on_source_changed};

const LdcRule ldc_rule_host_memory_in_flight = {"host-memory-in-flight", LDC_ERROR, &observer};
