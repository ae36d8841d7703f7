// Rules on what the host does to memory, given the flags that it was created with.
#include "analyzer/rules/report.h"
#include "analyzer/text.h"

static const struct {
    const LdcRule *note;
    uint64_t kernel_flag, map_flags;
    LdcCommandKind transfer;
    const char *verb, *flag_name, *consequence;
} directions[] = {
    [LDC_READ] = {&ldc_rule_host_reads_read_only, LDC_MEMORY_READ_ONLY, LDC_MAP_READ,
                  LDC_COMMAND_READ, "reads", "CL_MEM_READ_ONLY", "no kernel may have written it"},
    [LDC_WRITE] = {&ldc_rule_host_writes_write_only, LDC_MEMORY_WRITE_ONLY,
                   LDC_MAP_WRITE | LDC_MAP_OVERWRITE, LDC_COMMAND_WRITE, "writes",
                   "CL_MEM_WRITE_ONLY", "no kernel may read it"},
};

// The memory that the host reads, or writes, by this command; or NULL.
static const LdcMemory *memory_touched(const LdcCommand *command, LdcDirection direction)
{
    const LdcMemory *memory = NULL;
    if (command->kind == directions[direction].transfer)
        memory = command->accesses[direction].memory;
    else if (command->kind == LDC_COMMAND_MAP &&
             command->mapping.flags & directions[direction].map_flags)
        memory = command->accesses[0].memory;
    return ldc_process_trusts(command->call.process, memory) ? memory : NULL;
}

static void check_kernel_flag(LdcReport *report, const LdcCommand *command, const LdcMemory *memory,
                              LdcDirection direction)
{
    if (command->call.status != 0 || !(memory->flags & directions[direction].kernel_flag))
        return;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = directions[direction].note, .command = command});
    if (!finding)
        return;
    ldc_finding_say(finding, "the host %s %s, which is %s, so %s", directions[direction].verb,
                    ldc_object_text(memory), directions[direction].flag_name,
                    directions[direction].consequence);
    ldc_finding_remark_creation(finding, memory);
}

static void on_enqueued(void *report, LdcCommand *command)
{
    for (LdcDirection direction = LDC_READ; direction <= LDC_WRITE; direction++) {
        const LdcMemory *memory = memory_touched(command, direction);
        if (memory)
            check_kernel_flag(report, command, memory, direction);
    }
}

static const LdcObserver observer = {.enqueued = on_enqueued};

const LdcRule ldc_rule_host_writes_write_only = {"host-writes-write-only", LDC_NOTE, &observer};
const LdcRule ldc_rule_host_reads_read_only = {"host-reads-read-only", LDC_NOTE, NULL};
