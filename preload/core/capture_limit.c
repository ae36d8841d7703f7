// Keeps the account of captured bytes.
#include "preload/core/capture_limit.h"

#include "preload/core/recorder.h"
#include "preload/core/settings.h"

bool capture_limit_admits(uint32_t seq, uint64_t bytes)
{
    static _Atomic uint64_t bytes_spent;
    uint64_t spent = bytes_spent;
    bool fits;
    do
        fits = bytes <= settings.capture_limit - spent;
    while (fits && !atomic_compare_exchange_weak(&bytes_spent, &spent, spent + bytes));
    const uint64_t numbers[] = {bytes, settings.capture_limit};
    EMIT(capture, .call_tid = recorder_thread()->writer.tid, .call = seq,
         .kind = fits ? TRACE_capture_begun : TRACE_capture_over_limit,
         .numbers = {numbers, LENGTH(numbers)}, .prefix = fits ? settings.capture_prefix : "");
    return fits;
}
