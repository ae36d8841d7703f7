// The events that any call may have.
#include "preload/opencl/calls/call.h"

#include "preload/opencl/entry/failures.h"

_Thread_local bool call_inside, call_is_own;

void call_record(struct call *call, struct trace_list arguments)
{
    if (!call->recorded)
        EMIT_CALL(call, call, .arguments = arguments);
}

void call_write_backtrace(const struct call *call)
{
    if (call->recorded && call->site)
        sites_write_backtrace(call->site);
}

void call_fail(struct call *call, struct trace_list arguments, struct trace_list waits)
{
    ISOLATED;
    call_record(call, arguments);
    call_write_backtrace(call);
    call->has_return = false;
    if (!call->recorded)
        return;
    details_describe(call, arguments, waits);
    EMIT(failed, .call = call->seq, .status = call->status, .arguments = arguments);
}

void call_return(struct call *call, struct trace_bytes sample)
{
    call->has_return = false;
    if (call->recorded)
        EMIT(returned, .call = call->seq, .event = call->returned.event,
             .result = call->returned.result, .sample = sample);
}
