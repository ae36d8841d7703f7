// Finds the explanation of a failed call in the tables.
#include "analyzer/apis/opencl/failures.h"

bool ldc_failure_say(LdcFailure *failure, const char *fix, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    failure->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    failure->fix = fix;
    return true;
}

static size_t index_of(const LdcFailure *failure, const char *name)
{
    const LdcFunctionParameter *parameters = failure->call->function->parameters;
    for (size_t i = 0; parameters[i].name; i++) {
        if (g_str_equal(parameters[i].name, name))
            return i;
    }
    return SIZE_MAX;
}

bool ldc_failure_has(const LdcFailure *failure, const char *name)
{
    return index_of(failure, name) < failure->record->failure->as.outcome.arguments.count;
}

uint64_t ldc_failure_argument(const LdcFailure *failure, const char *name)
{
    return ldc_word(failure->record->failure->as.outcome.arguments, index_of(failure, name));
}

const void *ldc_failure_object(const LdcFailure *failure, uint64_t handle, LdcObjectKind kind)
{
    const LdcProcess *process = failure->call->process;
    const LdcObject *object = ldc_process_find(process, handle, kind);
    return ldc_process_trusts(process, object) && !object->is_retired ? object : NULL;
}

const LdcDevice *ldc_failure_device(const LdcFailure *failure)
{
    const LdcQueue *queue = ldc_failure_object(failure, failure->record->queue, LDC_OBJECT_QUEUE);
    return queue ? queue->device : NULL;
}

static bool applies(const LdcExplanation *row, const LdcCall *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(row->statuses); i++) {
        if (row->statuses[i] == call->status)
            return g_pattern_match_simple(row->functions, call->function->name);
    }
    return false;
}

static bool find_reason(LdcFailure *failure)
{
    static const LdcExplanation *const tables[] = {
        ldc_opencl_launch_explanations, ldc_opencl_kernel_explanations,
        ldc_opencl_memory_explanations, ldc_opencl_transfer_explanations,
        ldc_opencl_argument_explanations};
    // The first table reads fields that only a launch's record has.
    for (size_t i = failure->record->kind != LDC_RECORD_LAUNCH; i < G_N_ELEMENTS(tables); i++) {
        for (const LdcExplanation *row = tables[i]; row->explain; row++) {
            if (applies(row, failure->call) && row->explain(failure))
                return true;
        }
    }
    return false;
}

void ldc_opencl_explain_failure(LdcFinding *finding, const LdcCall *call)
{
    const LdcRecord *record = call->record, *details = record->details;
    LdcFailure failure = {.call = call,
                          .record = record,
                          .numbers = details ? details->as.details.numbers : (LdcWords){0},
                          .text = details ? details->as.details.text : "",
                          .choices = details ? details->as.details.choices : ""};
    const char *reason =
        find_reason(&failure) ? failure.reason : ldc_opencl_status_meaning(call->status);
    ldc_finding_say(finding, "%s failed with %s%s%s",
                    record->kind == LDC_RECORD_EXTENSION ? record->as.call.name
                                                         : call->function->name,
                    ldc_status_text(call), reason ? ": " : "", reason ? reason : "");
    finding->fix = g_strdup(failure.fix);
    if (failure.reason && failure.memory)
        ldc_finding_remark_creation(finding, failure.memory);
    g_free(failure.reason);
}

LdcFailureKind ldc_opencl_classify_failure(const LdcCall *call)
{
    switch (call->status) {
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_LINK_PROGRAM_FAILURE:
        return LDC_FAILURE_BUILD;
    case CL_DEVICE_NOT_FOUND:
    case CL_PLATFORM_NOT_FOUND_KHR:
        return LDC_FAILURE_ANSWER;
    default:
        return LDC_FAILURE_REFUSAL;
    }
}
