// The rule on one memory that is bound to two parameters which must not share it.
#include "analyzer/model/text.h"
#include "analyzer/rules/conflicts.h"

static void check_pair(LdcReport *report, const LdcAccess *write, const LdcAccess *other)
{
    const LdcLaunch *launch = &write->command->launch;
    const LdcParameter *written = &launch->parameters[write->parameter],
                       *aliased = &launch->parameters[other->parameter];
    bool is_image = written->kind == LDC_PARAMETER_IMAGE;
    // Only parameters that differ in their access may not share an image.
    if (is_image && written->image_readable && aliased->image_writable)
        return;
    LdcConflict conflict = {0};
    if (is_image ? other->memory != write->memory || other->direction != LDC_READ
                 : !ldc_conflict_prove(report, write, other, &conflict))
        return;
    uint64_t low = MIN(write->parameter, other->parameter),
             high = MAX(write->parameter, other->parameter);
    LdcFinding *finding = ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_aliased_arguments,
                                                             .command = write->command,
                                                             .detail = low << 32 | high});
    if (!finding)
        return;
    g_autofree char *bytes = ldc_conflict_describe(&conflict, write);
    ldc_finding_say(finding, "kernel '%s' writes %s through '%s'%s, and %s it through '%s'",
                    launch->name, bytes, written->name, is_image ? "" : ", which is restrict",
                    ldc_verb(other->direction), aliased->name);
    if (!is_image)
        ldc_finding_set_witness(finding, &conflict.witnesses[0]);
    if (!ldc_command_api(write->command)->bind_arguments)
        ldc_finding_remark(finding, launch->arguments[other->parameter].binding->location,
                           "'%s' was set here", aliased->name);
    ldc_finding_fix(finding, is_image ? "write to a second image"
                                      : "pass memory that does not overlap, or drop 'restrict'");
}

static void on_enqueued(void *report, LdcCommand *command)
{
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < command->access_count; i++) {
        const LdcAccess *write = &command->accesses[i];
        if (!write->is_valid || write->direction != LDC_WRITE)
            continue;
        const LdcParameter *parameter = &command->launch.parameters[write->parameter];
        if (!parameter->is_restrict && parameter->kind != LDC_PARAMETER_IMAGE)
            continue;
        for (size_t j = 0; j < command->access_count; j++) {
            const LdcAccess *other = &command->accesses[j];
            if (other->parameter != write->parameter &&
                other->memory->storage == write->memory->storage)
                check_pair(report, write, other);
        }
    }
}

static const LdcObserver observer = {.enqueued = on_enqueued};

const LdcRule ldc_rule_aliased_arguments = {"aliased-arguments", LDC_ERROR, &observer};
