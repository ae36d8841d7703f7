// Rules on objects that are used or released after their last release.
#include "analyzer/model/handlers/launches.h"
#include "analyzer/model/text.h"
#include "analyzer/rules/races.h"
#include "analyzer/rules/report.h"

static void on_released_used(void *report, const LdcCall *call, const LdcObject *object)
{
    const LdcRecord *record = call->record;
    bool is_release =
        record->kind == LDC_RECORD_RELEASE ||
        (record->kind == LDC_RECORD_COMMAND && record->as.command.kind == LDC_PLAIN_FREE &&
         object->kind == LDC_OBJECT_MEMORY);
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = is_release ? &ldc_rule_double_release
                                                              : &ldc_rule_use_after_release,
                                           .call = call,
                                           .detail = object->kind});
    if (finding)
        LDC_WORDING(call->function->api, explain_released)(finding, call, object);
}

// Without the parameter's type, the bytes may be a number that looks like a handle.
static bool takes_handle(const LdcParameter *parameters, size_t index, const LdcBinding *binding)
{
    return binding->kind == LDC_ARGUMENT_SVM ||
           (parameters && parameters[index].kind != LDC_PARAMETER_VALUE);
}

static void on_argument_set(void *report, const LdcCall *call, LdcKernel *kernel, size_t index,
                            const LdcBinding *binding)
{
    if (!binding->is_dangling || !ldc_process_trusts(call->process, kernel))
        return;
    ldc_kernel_analyze(kernel, call);
    if (takes_handle(kernel->parameters, index, binding))
        on_released_used(report, call, binding->object);
}

// A raw address, or one within a struct, does harm only where the kernel follows it.
static bool may_be_left_alone(const LdcLaunch *launch, size_t index)
{
    const LdcObject *object = launch->arguments[index].binding->object;
    if (index < launch->argument_count - launch->member_count &&
        !(object->kind == LDC_OBJECT_MEMORY && ((const LdcMemory *)object)->has_raw_address))
        return false;
    for (LdcDirection direction = LDC_READ; launch->footprints && direction <= LDC_WRITE;
         direction++) {
        LdcWitness witness;
        if (ldc_invocation_find_access(&launch->invocation, index, direction, LDC_EXTENT_ANY,
                                       &witness) == LDC_SEARCH_FOUND &&
            witness.certain)
            return false;
    }
    return true;
}

static void on_enqueued(void *report, LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    if (command->kind != LDC_COMMAND_LAUNCH || !launch->is_sure ||
        ldc_command_api(command)->has_raw_pointers)
        return;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcBinding *binding = launch->arguments[i].binding;
        if (!launch->arguments[i].is_released || binding->is_dangling ||
            !takes_handle(launch->parameters, i, binding) || may_be_left_alone(launch, i))
            continue;
        LdcFinding *finding = ldc_report_add(
            report,
            &(LdcCause){.rule = &ldc_rule_use_after_release, .command = command, .detail = i});
        if (!finding)
            continue;
        ldc_finding_say(finding, "argument %s of kernel '%s' is %s, whose last reference is gone",
                        ldc_parameter_text(launch->parameters, i), launch->name,
                        ldc_object_text(binding->object));
        ldc_finding_remark(finding, binding->location, "the argument was set here");
        ldc_finding_remark_life(finding, binding->object);
        const LdcMemory *memory = launch->arguments[i].memory;
        ldc_finding_fix(
            finding,
            command->call.is_node
                ? "release it after the last run: a recorded launch does not retain its arguments"
            : memory && memory->kind == LDC_MEMORY_SVM ? "free it once the launch is complete"
                                                       : "release it after the launch is enqueued: "
                                                         "setting an argument does not retain it");
    }
}

// Unlike a release, a free of shared memory need not wait for the commands that use it.
static void check_unfinished_use(LdcReport *report, const LdcCall *call, const LdcMemory *memory)
{
    const LdcPending *pending = ldc_races_pending(memory->storage);
    for (size_t i = pending ? pending->count : 0; i-- > 0;) {
        const LdcCommand *user = pending->entries[i].access->command;
        if (user->order_epoch != call->process->order_epoch || ldc_stamp_is_complete(&user->stamp))
            continue;
        LdcFinding *finding =
            ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_use_after_release, .call = call});
        if (finding) {
            ldc_finding_say(finding, "%s frees %s, which %s may still use", call->function->name,
                            ldc_object_text(memory), ldc_command_text(user));
            ldc_finding_remark(finding, user->call.location, "that command was enqueued here");
            ldc_finding_fix(finding, "%s", LDC_WORDING(memory->object.api, early_free_fix));
        }
        return;
    }
}

static void on_object_released(void *report, const LdcCall *call, LdcObject *object)
{
    const LdcMemory *memory = (const LdcMemory *)object;
    if (object->kind == LDC_OBJECT_MEMORY && memory->kind == LDC_MEMORY_SVM &&
        !object->api->orders_frees && call->record->kind == LDC_RECORD_RELEASE &&
        ldc_process_trusts(call->process, object))
        check_unfinished_use(report, call, memory);
}

static const LdcObserver observer = {.released_used = on_released_used,
                                     .argument_set = on_argument_set,
                                     .enqueued = on_enqueued,
                                     .object_released = on_object_released};

const LdcRule ldc_rule_use_after_release = {"use-after-release", LDC_ERROR, &observer};
const LdcRule ldc_rule_double_release = {"double-release", LDC_ERROR, NULL};
