// Rules on kernel arguments that are missing, of the wrong size, or set in vain.
#include "analyzer/model/handlers/launches.h"
#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"

#include <inttypes.h>

enum { HANDLE_SIZE = 8 };

static LdcFinding *add_for_argument(LdcReport *report, const LdcRule *rule, const LdcCall *call,
                                    const LdcKernel *kernel, size_t index)
{
    LdcFinding *finding = ldc_report_add(
        report, &(LdcCause){.rule = rule, .call = call, .detail = index, .other = kernel->name});
    if (finding)
        finding->kernel = kernel->name;
    return finding;
}

static void check_size(LdcReport *report, const LdcCall *call, LdcKernel *kernel, size_t index,
                       const LdcBinding *binding)
{
    ldc_kernel_analyze(kernel, call);
    const LdcApi *api = call->function->api;
    // Other macros than the driver's could have given the parameter another type.
    const LdcParameter *parameter = kernel->unanalyzed ? NULL : &kernel->parameters[index];
    uint64_t expected = !parameter                               ? 0
                        : parameter->kind == LDC_PARAMETER_VALUE ? parameter->type->size
                                                                 : HANDLE_SIZE;
    bool is_wrong = parameter ? parameter->kind != LDC_PARAMETER_LOCAL && binding->size != expected
                              : call->status != 0 && binding->size != 0 &&
                                    call->status == api->argument_size_status;
    if (!is_wrong || binding->kind == LDC_ARGUMENT_SVM)
        return;
    LdcFinding *finding =
        add_for_argument(report, &ldc_rule_arg_size_mismatch, call, kernel, index);
    if (!finding)
        return;
    if (!parameter) {
        ldc_finding_say(finding,
                        "argument #%zu of kernel '%s' is set with %" PRIu64
                        " bytes, which is not its size",
                        index, kernel->name, binding->size);
        return;
    }
    ldc_finding_say(finding,
                    "argument '%s' of kernel '%s' is set with %" PRIu64
                    " bytes, but its type, %s, takes %" PRIu64,
                    parameter->name, kernel->name, binding->size, ldc_type_text(parameter),
                    expected);
    if (parameter->kind == LDC_PARAMETER_GLOBAL)
        ldc_finding_fix(finding, "%s", LDC_WORDING(api, handle_size_fix));
}

static void check_repetition(LdcReport *report, const LdcCall *call, const LdcKernel *kernel,
                             size_t index)
{
    const LdcBinding *old = kernel->bindings[index];
    if (call->status != 0 || !old || old->is_launched || !old->location ||
        old->trust_epoch != call->process->trust_epoch)
        return;
    LdcFinding *finding = add_for_argument(report, &ldc_rule_arg_set_twice, call, kernel, index);
    if (!finding)
        return;
    ldc_finding_say(finding,
                    "argument %s of kernel '%s' is set again before any launch has used it",
                    ldc_parameter_text(kernel->parameters, index), kernel->name);
    ldc_finding_remark(finding, old->location, "it was set here before");
}

static void on_argument_set(void *report, const LdcCall *call, LdcKernel *kernel, size_t index,
                            const LdcBinding *binding)
{
    if (!ldc_process_trusts(call->process, kernel))
        return;
    check_size(report, call, kernel, index, binding);
    check_repetition(report, call, kernel, index);
}

static void on_enqueued(void *report, LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    if (command->kind != LDC_COMMAND_LAUNCH || !launch->is_sure || command->call.process->is_blind)
        return;
    for (size_t i = 0; i < launch->argument_count; i++) {
        LdcCause cause = {.rule = &ldc_rule_arg_unset, .command = command, .detail = i};
        LdcFinding *finding = launch->arguments[i].binding ? NULL : ldc_report_add(report, &cause);
        if (!finding)
            continue;
        ldc_finding_say(finding, "kernel '%s' is launched without its argument %s", launch->name,
                        ldc_parameter_text(launch->parameters, i));
        ldc_finding_fix(finding, "call %s with index %zu before the launch",
                        LDC_WORDING(ldc_command_api(command), set_argument), i);
    }
}

static const LdcObserver observer = {.argument_set = on_argument_set, .enqueued = on_enqueued};

const LdcRule ldc_rule_arg_unset = {"arg-unset", LDC_ERROR, &observer};
const LdcRule ldc_rule_arg_size_mismatch = {"arg-size-mismatch", LDC_ERROR, NULL};
const LdcRule ldc_rule_arg_set_twice = {"arg-set-twice", LDC_NOTE, NULL};
