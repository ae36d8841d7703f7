// Finds the call of each activity record by its correlation id.
#include "preload/cuda/activity.h"

#include "preload/core/budget.h"
#include "preload/core/debug.h"
#include "preload/process/lookups.h"

#include <stdlib.h>

enum { BUFFER_BYTES = 256 << 10, MAX_EXPECTED = 1 << 18 };

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};

static struct expected {
    _Atomic uint32_t correlation;
    uint32_t tid, seq;
    uint64_t queued;
} * expected;

static atomic_bool is_on;

static CUpti_SubscriberHandle subscriber;

// The call that the thread is about to make.
static _Thread_local struct {
    bool is_set;
    uint32_t seq;
} next_call;

void activity_expect(const struct cuda_call *call)
{
    next_call.is_set = is_on && call->recorded;
    next_call.seq = call->seq;
}

// Only CUPTI's callback tells a call's correlation id.
static void on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const void *data)
{
    (void)unused, (void)domain, (void)id;
    uint32_t correlation = ((const CUpti_CallbackData *)data)->correlationId;
    if (!next_call.is_set)
        return;
    next_call.is_set = false;
    struct expected *entry = &expected[correlation % MAX_EXPECTED];
    entry->tid = recorder_thread()->writer.tid;
    entry->seq = next_call.seq;
    entry->queued = budget_now();
    entry->correlation = correlation;
}

static void write_times(uint32_t correlation, uint64_t start, uint64_t end)
{
    struct expected *entry = &expected[correlation % MAX_EXPECTED];
    if (start && end >= start &&
        atomic_compare_exchange_strong(&entry->correlation, &correlation, 0))
        EMIT(executed, .call_tid = entry->tid, .call = entry->seq,
             .queued = entry->queued < start ? entry->queued : start, .start = start, .end = end);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

// Later versions of these records only add fields.
#define TAKE(type)                                                                    \
    write_times(((const type *)record)->correlationId, ((const type *)record)->start, \
                ((const type *)record)->end)

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used)
{
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (used && cuda.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            TAKE(CUpti_ActivityKernel9);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            TAKE(CUpti_ActivityMemcpy5);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
            TAKE(CUpti_ActivityMemcpyPtoP4);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
            TAKE(CUpti_ActivityMemset4);
    }
    free(buffer);
}

void activity_start(void)
{
    const char *trouble = driver_load_cupti(lookups_find);
    if (!trouble && cuda.cuptiSubscribe(&subscriber, on_call, NULL) != CUPTI_SUCCESS)
        trouble = "another tool holds CUPTI";
    if (trouble) {
        debug_say(DEBUG_WARNINGS, "no times on the device: %s", trouble);
        return;
    }
    expected = calloc(MAX_EXPECTED, sizeof *expected);
    is_on = expected &&
            cuda.cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS &&
            cuda.cuptiActivityRegisterTimestampCallback(budget_now) == CUPTI_SUCCESS &&
            cuda.cuptiActivityRegisterCallbacks(give_buffer, take_buffer) == CUPTI_SUCCESS;
    for (size_t i = 0; is_on && i < LENGTH(kinds); i++)
        cuda.cuptiActivityEnable(kinds[i]);
}

void activity_flush(void)
{
    if (is_on)
        cuda.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void activity_stop(void)
{
    activity_flush();
    if (!atomic_exchange(&is_on, false))
        return;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        cuda.cuptiActivityDisable(kinds[i]);
    cuda.cuptiUnsubscribe(subscriber);
}
