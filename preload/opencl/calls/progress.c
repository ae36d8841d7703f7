// Writes one `settled` event when the watch begins, and one at the launch's end.
#include "preload/opencl/calls/progress.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"

static void CL_CALLBACK on_end(cl_event event, cl_int status, void *launch)
{
    (void)event;
    ISOLATED;
    if (status == CL_COMPLETE)
        EMIT(settled, .call_tid = (uint32_t)(WORD(launch) >> 32), .call = (uint32_t)WORD(launch),
             .finished = TRACE_SETTLED_FINISHED);
}

void progress_watch(cl_event event, uint32_t tid, uint32_t seq)
{
    if (DRIVER.clSetEventCallback(event, CL_COMPLETE, on_end,
                                  (void *)((uintptr_t)tid << 32 | seq)) == CL_SUCCESS)
        EMIT(settled, .call_tid = tid, .call = seq, .finished = TRACE_SETTLED_WATCHED);
}

bool progress_wait(cl_event event, uint32_t tid, uint32_t seq)
{
    EMIT(settled, .call_tid = tid, .call = seq, .finished = TRACE_SETTLED_WATCHED);
    if (DRIVER.clWaitForEvents(1, &event) != CL_SUCCESS)
        return false;
    EMIT(settled, .call_tid = tid, .call = seq, .finished = TRACE_SETTLED_FINISHED);
    return true;
}
