// The rule on reads of bytes that nothing has written.
#include "analyzer/model/text.h"
#include "analyzer/rules/conflicts.h"

// Of the unwritten runs within a launch's bounds, this many are searched.
enum { MAX_GAPS = 8 };

// PyTorch warms up a graph, and times kernels, on tensors that it leaves empty on purpose.
static bool is_dummy(const LdcMemory *memory)
{
    const LdcStackFrame *maker =
        memory->segment ? ldc_location_caller(memory->object.created) : NULL;
    const char *file = maker ? maker->frame.file : NULL;
    return file && (strstr(file, "/torch/cuda/") || strstr(file, "/torch/_inductor/"));
}

static LdcFinding *add(LdcReport *report, const LdcAccess *access, LdcRange bytes)
{
    const LdcCommand *command = access->command;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_uninitialized_read,
                                           .command = command,
                                           .detail = access->parameter,
                                           .other = is_dummy(access->memory) ? "dummy" : NULL});
    if (!finding)
        return NULL;
    g_autofree char *place = ldc_conflict_describe(&(LdcConflict){.bytes = bytes}, access);
    if (command->kind == LDC_COMMAND_LAUNCH)
        ldc_finding_say(finding, "%s '%s' reads '%s', %s, which nothing has written",
                        access->share ? "operator" : "kernel", ldc_launch_title(&command->launch),
                        command->launch.parameters[access->parameter].name, place);
    else
        ldc_finding_say(finding, "%s reads %s, where nothing has written%s",
                        ldc_command_text(command), place,
                        access->memory->kind == LDC_MEMORY_IMAGE ? " some of the pixels" : "");
    ldc_finding_remark_creation(finding, access->memory);
    if (is_dummy(access->memory)) {
        finding->severity = LDC_NOTE;
        return finding;
    }
    ldc_finding_fix(finding, "%s",
                    access->share
                        ? "make it with zeros() in place of empty(), or write all of it first"
                        : LDC_WORDING(ldc_command_api(command), unwritten_fix));
    return finding;
}

static bool is_written_through_another(const LdcAccess *read, LdcRange range)
{
    const LdcCommand *command = read->command;
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *other = &command->accesses[i];
        if (other->direction == LDC_WRITE && other->parameter != read->parameter &&
            other->memory->storage == read->memory->storage &&
            ldc_ranges_overlap(other->region.bounds, range))
            return true;
    }
    return false;
}

static void report_witness(LdcReport *report, const LdcAccess *access, LdcRange bytes,
                           const LdcWitness *witness)
{
    LdcFinding *finding = add(report, access, bytes);
    if (finding)
        ldc_finding_set_witness(finding, witness);
}

// Where the read may go anywhere, as in an image, it is of unwritten bytes only if all of them are.
static bool check_whole(LdcReport *report, const LdcAccess *access, const LdcRangeSet *written)
{
    LdcWitness witness;
    if (ldc_range_set_touches(written, access->memory->range) ||
        is_written_through_another(access, access->memory->range) ||
        ldc_invocation_find_first_read(&access->command->launch.invocation, access->parameter,
                                       LDC_EXTENT_ANY, &witness) != LDC_SEARCH_FOUND ||
        witness.extent.begin != INT64_MIN)
        return false;
    report_witness(report, access, (LdcRange){0}, &witness);
    return true;
}

static void check_launch(LdcReport *report, const LdcAccess *access, const LdcRangeSet *written)
{
    LdcRange rest = access->region.bounds;
    bool is_open = false;
    for (size_t gaps = 0;; gaps++) {
        LdcRange gap = ldc_range_set_first_gap(written, rest);
        if (ldc_range_is_empty(gap))
            break;
        rest.begin = gap.end;
        LdcWitness witness;
        LdcSearch search = gaps == MAX_GAPS || is_written_through_another(access, gap)
                               ? LDC_SEARCH_UNKNOWN
                               : ldc_invocation_find_first_read(
                                     &access->command->launch.invocation, access->parameter,
                                     ldc_access_to_extent(access, gap), &witness);
        if (search == LDC_SEARCH_FOUND) {
            report_witness(report, access, ldc_access_to_range(access, witness.extent), &witness);
            return;
        }
        is_open |= search == LDC_SEARCH_UNKNOWN;
        if (gaps == MAX_GAPS)
            break;
    }
    if (is_open && !check_whole(report, access, written))
        ldc_coverage_leave_open(&report->coverage, access->command, LDC_OPEN_FIRST_READ);
}

// An operator that reads only some elements reads unwritten ones if all are so.
static void check_operand(LdcReport *report, const LdcAccess *access, const LdcRangeSet *written)
{
    LdcRange gap = ldc_range_set_first_gap_in(written, &access->region);
    if (ldc_range_is_empty(gap))
        return;
    bool is_used = access->command->launch.operands[access->parameter].is_used;
    if (is_used && access->share == LDC_SHARE_ALL)
        add(report, access, gap);
    else if (is_used && access->share == LDC_SHARE_SOME &&
             !ldc_range_set_touches(written, access->region.bounds))
        add(report, access, (LdcRange){0});
    else
        ldc_coverage_leave_open(&report->coverage, access->command, LDC_OPEN_FIRST_READ);
}

static bool is_host_read(const LdcAccess *access)
{
    const LdcCommand *command = access->command;
    // Pinned memory is often mapped only to get its address.
    return command->kind == LDC_COMMAND_READ ||
           (command->kind == LDC_COMMAND_MAP &&
            (!(access->memory->flags & LDC_MEMORY_ALLOCATE_HOST) ||
             !ldc_range_is_empty(access->memory->storage->written.bounds)));
}

static void on_ready(void *report, LdcCommand *command)
{
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        const LdcRangeSet *written =
            access->memory && access->is_valid && access->direction == LDC_READ
                ? ldc_process_written(command->call.process, access->memory)
                : NULL;
        if (written && access->share) {
            check_operand(report, access, written);
        } else if (written && command->kind == LDC_COMMAND_LAUNCH) {
            check_launch(report, access, written);
        } else if (written && is_host_read(access)) {
            LdcRange gap = ldc_range_set_first_gap_in(written, &access->region);
            if (!ldc_range_is_empty(gap))
                add(report, access, gap);
        }
    }
}

static const LdcObserver observer = {.ready = on_ready};

const LdcRule ldc_rule_uninitialized_read = {"uninitialized-read", LDC_WARNING, &observer};
