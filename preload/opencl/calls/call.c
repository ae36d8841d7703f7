// The events that any call may have, and the table of hooks.
#include "preload/opencl/calls/call.h"

struct hooks hooks;

void call_record(struct call *call, struct trace_list arguments)
{
    if (!call->recorded)
        EMIT_CALL(call, call, .arguments = arguments);
}

void call_write_backtrace(const struct call *call)
{
    if (call->recorded && call->site)
        callers_write_backtrace(call->site);
}

void call_return(struct call *call, struct trace_bytes sample)
{
    call->has_return = false;
    if (call->recorded)
        EMIT(returned, .call = call->seq, .event = call->returned.event,
             .result = call->returned.result, .sample = sample);
}
