// Finds handlers, and writes the events of a call that has none of its own.
#include "preload/cuda/call.h"

#include "preload/core/stacks.h"
#include "preload/process/session.h"

#include <string.h>

const struct handler *handlers_find(const struct handler *table, const char *name)
{
    for (const struct handler *row = table; row->name; row++) {
        size_t length = strcspn(row->name, "*");
        if (strncmp(name, row->name, length + !row->name[length]) == 0)
            return row;
    }
    return NULL;
}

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

void cuda_record_blindness(void)
{
    session_count_call();
    EMIT(extension, .function = TRACE_FUNCTION_cuUnknown, .name = "");
}

void cuda_record_missed(const char *reason)
{
    session_count_call();
    EMIT(missed, .reason = reason);
}
