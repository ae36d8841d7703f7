// Rules on what a kernel does to memory that is CL_MEM_READ_ONLY or CL_MEM_WRITE_ONLY.
#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"

static const struct {
    const LdcRule *rule;
    uint64_t forbidding_flag;
    const char *flag_name, *does, *may;
} directions[] = {
    [LDC_READ] = {&ldc_rule_kernel_reads_write_only, LDC_MEMORY_WRITE_ONLY, "CL_MEM_WRITE_ONLY",
                  "reads", "may read"},
    [LDC_WRITE] = {&ldc_rule_kernel_writes_read_only, LDC_MEMORY_READ_ONLY, "CL_MEM_READ_ONLY",
                   "writes", "may write"},
};

static void check_access(LdcReport *report, const LdcAccess *access)
{
    const LdcLaunch *launch = &access->command->launch;
    const LdcMemory *memory = access->memory;
    LdcDirection direction = access->direction;
    LdcWitness witness;
    if (!(memory->flags & directions[direction].forbidding_flag) || !access->is_valid ||
        access->share ||
        !ldc_report_search(report, access, LDC_OPEN_ACCESS_FLAG,
                           ldc_invocation_find_access(&launch->invocation, access->parameter,
                                                      direction, LDC_EXTENT_ANY, &witness)))
        return;
    LdcFinding *finding = ldc_report_add(report, &(LdcCause){.rule = directions[direction].rule,
                                                             .command = access->command,
                                                             .detail = access->parameter});
    if (!finding)
        return;
    ldc_finding_say(finding, "kernel '%s' %s '%s', %s, which is %s", launch->name,
                    witness.certain ? directions[direction].does : directions[direction].may,
                    launch->parameters[access->parameter].name, ldc_object_text(memory),
                    directions[direction].flag_name);
    ldc_finding_set_witness(finding, &witness);
    ldc_finding_remark_creation(finding, memory);
    ldc_finding_fix(finding, "create the %s with CL_MEM_READ_WRITE",
                    memory->kind == LDC_MEMORY_IMAGE ? "image" : "buffer");
}

static void on_enqueued(void *report, LdcCommand *command)
{
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < command->access_count; i++) {
        if (command->accesses[i].memory->kind != LDC_MEMORY_PIPE)
            check_access(report, &command->accesses[i]);
    }
}

static const LdcObserver observer = {.enqueued = on_enqueued};

const LdcRule ldc_rule_kernel_writes_read_only = {"kernel-writes-read-only", LDC_ERROR, &observer};
const LdcRule ldc_rule_kernel_reads_write_only = {"kernel-reads-write-only", LDC_ERROR, NULL};
