// A refused call is at fault itself. For a fault on the device, see faults.h.
#include "analyzer/apis/cuda/failures.h"

#include "analyzer/apis/cuda/faults.h"
#include "analyzer/apis/cuda/statuses.h"
#include "analyzer/model/text.h"

#include <inttypes.h>

enum { MAX_BLOCK = 1024 };

// For the caller to free; NULL unless the launch's sizes alone explain its refusal.
static char *explain_sizes(const LdcRecord *record)
{
    uint64_t threads = 1;
    for (size_t i = 0; record->kind == LDC_RECORD_LAUNCH && i < record->as.launch.local.count;
         i++) {
        if (!ldc_word(record->as.launch.global, i))
            return g_strdup("the grid or the block has a size of 0");
        if (__builtin_mul_overflow(threads, record->as.launch.local.items[i], &threads))
            return NULL;
    }
    return threads > MAX_BLOCK ? g_strdup_printf("a block of %" PRIu64 " threads is above the "
                                                 "limit of %d",
                                                 threads, MAX_BLOCK)
                               : NULL;
}

LdcFailureKind ldc_cuda_classify_failure(const LdcCall *call)
{
    return ldc_cuda_find_meaning(call->status)->kind;
}

void ldc_cuda_explain_failure(LdcFinding *finding, const LdcCall *call)
{
    const LdcCudaMeaning *status = ldc_cuda_find_meaning(call->status);
    g_autofree char *sizes =
        status->kind == LDC_FAILURE_REFUSAL ? explain_sizes(call->record) : NULL;
    const char *reason = sizes ? sizes : status->meaning;
    g_autofree char *what = finding->kernel
                                ? g_strdup_printf("the launch of kernel '%s'", finding->kernel)
                                : g_strdup(call->function->name);
    ldc_finding_say(finding, "%s failed with %s%s%s", what, ldc_status_text(call),
                    reason ? ": " : "", reason ? reason : "");
    if (status->kind == LDC_FAILURE_STICKY)
        ldc_cuda_name_suspects(finding, call);
}
