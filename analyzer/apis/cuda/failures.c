// A refused call is at fault itself. After a fault on the device every call fails, and then the
// launches that had not finished are named.
#include "analyzer/apis/cuda/failures.h"

#include "analyzer/model/text.h"

#include <inttypes.h>

enum { MAX_SUSPECTS = 6, MAX_BLOCK = 1024 };

typedef struct {
    int32_t status;
    LdcFailureKind kind;
    const char *meaning;
} Status;

static const Status *find_status(int32_t status)
{
    static const Status statuses[] = {
        {1, LDC_FAILURE_REFUSAL, "an argument has a value that this function does not take"},
        {2, LDC_FAILURE_REFUSAL, "there is not enough free memory"},
        {9, LDC_FAILURE_REFUSAL, "the device does not support this grid, block or shared memory"},
        {34, LDC_FAILURE_ANSWER, "only the stub of the driver's library was found"},
        {35, LDC_FAILURE_ANSWER, "the driver is missing, or older than the runtime"},
        {100, LDC_FAILURE_ANSWER, "there is no CUDA device"},
        {101, LDC_FAILURE_REFUSAL, "there is no such device"},
        {209, LDC_FAILURE_REFUSAL, "the program has no code for this device's architecture"},
        {214, LDC_FAILURE_STICKY, "the device's memory has an error that could not be corrected"},
        {222, LDC_FAILURE_REFUSAL, "the PTX is newer than the driver"},
        {226, LDC_FAILURE_STICKY, "the device had a fault, which it contained"},
        {400, LDC_FAILURE_REFUSAL, "a stream, event or other handle is not valid"},
        {700, LDC_FAILURE_STICKY, "a kernel used an address that is not valid"},
        {701, LDC_FAILURE_REFUSAL,
         "the block needs more registers or other resources than the device has"},
        {702, LDC_FAILURE_STICKY, "a kernel ran longer than the device allows"},
        {704, LDC_FAILURE_ANSWER, "access to the peer is enabled already"},
        {710, LDC_FAILURE_STICKY, "an assertion in a kernel failed"},
        {714, LDC_FAILURE_STICKY, "a kernel overflowed or damaged its stack"},
        {715, LDC_FAILURE_STICKY, "a kernel met an illegal instruction"},
        {716, LDC_FAILURE_STICKY, "a kernel used an address that is not aligned"},
        {717, LDC_FAILURE_STICKY, "a kernel used an address of the wrong address space"},
        {718, LDC_FAILURE_STICKY, "a kernel jumped to an address that is not valid"},
        {719, LDC_FAILURE_STICKY, "a kernel stopped with an exception"},
        {721, LDC_FAILURE_STICKY, "a kernel ended without freeing its tensor memory"},
        {900, LDC_FAILURE_REFUSAL, "this is not allowed while a stream is being captured"},
        {901, LDC_FAILURE_REFUSAL, "an earlier error has spoiled the stream's capture"},
        {0},
    };
    const Status *row = statuses;
    while (row->status && row->status != status)
        row++;
    return row;
}

static bool is_earlier(const LdcCommand *command, const LdcRecord *settled)
{
    return command->call.tid == settled->as.sample.call_tid &&
           command->call.seq == settled->as.sample.call;
}

// The shim collects its samples within a failing wait, so those records are still queued behind it.
static bool is_over(const LdcCommand *command, const LdcRecord *call)
{
    for (const LdcRecord *record = call;
         command->awaits_samples && record && record != call->failure; record = record->next) {
        if (record->kind == LDC_RECORD_SETTLED && record->as.sample.finished &&
            is_earlier(command, record))
            return true;
    }
    return ldc_command_is_finished(command);
}

// The launches that were not seen to finish, the oldest first.
static GPtrArray *list_suspects(const LdcCall *call)
{
    GPtrArray *suspects = g_ptr_array_new();
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, call->process->threads);
    for (void *data; g_hash_table_iter_next(&threads, NULL, &data);) {
        const LdcThread *thread = data;
        // A stream has finished all that lies before a finished command.
        g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
        for (guint i = thread->in_flight->len; i-- > thread->first_in_flight;) {
            LdcCommand *command = thread->in_flight->pdata[i];
            if (g_hash_table_contains(passed, command->stamp.lane))
                continue;
            if (is_over(command, call->record))
                g_hash_table_add(passed, command->stamp.lane);
            else if (command->kind == LDC_COMMAND_LAUNCH || command->is_graph)
                g_ptr_array_add(suspects, command);
        }
    }
    g_ptr_array_sort(suspects, ldc_command_compare_times);
    return suspects;
}

static void name_suspect(LdcFinding *finding, const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    g_autoptr(GString) hints = g_string_new(NULL);
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < launch->argument_count; i++) {
        bool is_null = launch->invocation.arguments[i].is_null;
        if (is_null || launch->arguments[i].is_released)
            g_string_append_printf(hints, "; its argument %s is %s",
                                   ldc_parameter_text(launch->parameters, i),
                                   is_null ? "NULL" : "freed memory");
    }
    ldc_finding_remark(finding, command->call.location, "%s may have caused it%s",
                       ldc_command_text(command), hints->str);
}

static void name_suspects(LdcFinding *finding, const LdcCall *call)
{
    g_autoptr(GPtrArray) suspects = list_suspects(call);
    for (guint i = 0; i < MIN(suspects->len, MAX_SUSPECTS); i++)
        name_suspect(finding, suspects->pdata[i]);
    if (suspects->len > MAX_SUSPECTS) {
        const LdcCommand *last = suspects->pdata[suspects->len - 1];
        ldc_finding_remark(finding, last->call.location, "and so may %u more, up to %s",
                           suspects->len - MAX_SUSPECTS, ldc_command_text(last));
    }
    ldc_finding_fix(finding, "look at the launches before this call, which only reports the fault; "
                             "with CUDA_LAUNCH_BLOCKING=1 the faulty launch fails itself");
}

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
    return find_status(call->status)->kind;
}

void ldc_cuda_explain_failure(LdcFinding *finding, const LdcCall *call)
{
    const Status *status = find_status(call->status);
    g_autofree char *sizes =
        status->kind == LDC_FAILURE_REFUSAL ? explain_sizes(call->record) : NULL;
    const char *reason = sizes ? sizes : status->meaning;
    g_autofree char *what = finding->kernel
                                ? g_strdup_printf("the launch of kernel '%s'", finding->kernel)
                                : g_strdup(call->function->name);
    ldc_finding_say(finding, "%s failed with %s%s%s", what, ldc_status_text(call),
                    reason ? ": " : "", reason ? reason : "");
    if (status->kind == LDC_FAILURE_STICKY)
        name_suspects(finding, call);
}
