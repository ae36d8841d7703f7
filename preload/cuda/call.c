// The events of a call that has none of its own.
#include "preload/cuda/call.h"

#include "preload/core/stacks.h"
#include "preload/process/session.h"

void cuda_call_record(struct cuda_call *call)
{
    if (call->recorded)
        return;
    if (!call->site)
        call->site = stacks_current();
    EMIT_CALL(call, call, .arguments = {0});
}

void cuda_call_record_opaque(struct cuda_call *call)
{
    EMIT_CALL(call, extension, .name = call->name, .arguments = {0});
    call->has_return = true;
}

void cuda_record_missed(const char *reason)
{
    session_count_call();
    EMIT(missed, .reason = reason);
}
