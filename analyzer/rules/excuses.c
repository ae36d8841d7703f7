// A process has recovered from a failed command or argument once the library succeeds with the same
// kernel or memory. It has recovered from any other failure once it goes on with its work.
#include "analyzer/rules/excuses.h"

#include "analyzer/rules/report.h"

#include <string.h>

// What must succeed after a failure. All zeros is any work at all.
typedef struct {
    const char *library;
    uint64_t kind, subject;
} Attempt;

typedef struct {
    LdcCause cause;
    LdcCall call; // that `cause` points to
    uint64_t count;
    bool has_failed;
} Excuse;

// Of one process.
typedef struct {
    GHashTable *excuses;  // by the serial of their finding
    GHashTable *failures; // an Attempt to the set of Excuse that wait for it to succeed
} Account;

struct LdcExcuses {
    LdcReport *report;
    GHashTable *accounts; // by process
};

static guint hash_attempt(const void *attempt)
{
    return g_int64_hash(&((const Attempt *)attempt)->subject);
}

static gboolean is_same_attempt(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(Attempt)) == 0;
}

static void account_free(void *data)
{
    Account *account = data;
    g_hash_table_unref(account->failures);
    g_hash_table_unref(account->excuses);
    g_free(account);
}

static Account *account_of(LdcExcuses *excuses, LdcProcess *process)
{
    Account *account = g_hash_table_lookup(excuses->accounts, process);
    if (!account) {
        account = g_new(Account, 1);
        *account = (Account){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             g_hash_table_new_full(hash_attempt, is_same_attempt, g_free,
                                                   (GDestroyNotify)g_hash_table_unref)};
        g_hash_table_insert(excuses->accounts, process, account);
    }
    return account;
}

// NULL where the finding is the program's.
static Excuse *add(LdcExcuses *excuses, const LdcCause *cause, bool is_excusable)
{
    LdcFinding *finding = ldc_report_find(excuses->report, cause);
    const LdcCall *call = cause->call;
    if (!is_excusable || !ldc_libraries_own_call(excuses->report->libraries, call->location)) {
        finding->severity = cause->rule->severity;
        return NULL;
    }
    if (finding->count == 1)
        finding->severity = LDC_NOTE;
    Account *account = account_of(excuses, call->process);
    Excuse *excuse = g_hash_table_lookup(account->excuses, LDC_KEY(finding->serial));
    if (!excuse) {
        excuse = g_new(Excuse, 1);
        *excuse = (Excuse){.cause = *cause, .call = *call};
        excuse->cause.call = &excuse->call;
        g_hash_table_insert(account->excuses, LDC_KEY(finding->serial), excuse);
    }
    excuse->count++;
    return excuse;
}

void ldc_excuse_few(LdcExcuses *excuses, const LdcCause *cause)
{
    add(excuses, cause, true);
}

// False for a call that no library makes just to see whether it works, such as a release or a wait.
static bool find_attempt(const LdcCall *call, Attempt *attempt)
{
    const LdcRecord *record = call->record;
    LdcRecordKind kind = record ? record->kind : LDC_RECORD_CALL;
    uint64_t subject;
    if (kind == LDC_RECORD_LAUNCH) {
        // The next attempt may have a kernel of its own, from another build.
        const LdcKernel *kernel =
            ldc_process_find(call->process, record->as.launch.kernel, LDC_OBJECT_KERNEL);
        subject = kernel ? (uintptr_t)kernel->name : 0;
    } else if (kind == LDC_RECORD_ARGUMENT) {
        subject = record->as.argument.kernel + record->as.argument.index;
    } else if (kind == LDC_RECORD_TRANSFER) {
        subject =
            record->as.transfer.target ? record->as.transfer.target : record->as.transfer.source;
    } else if (kind == LDC_RECORD_MAP) {
        kind = LDC_RECORD_TRANSFER;
        subject = record->as.map.memory;
    } else {
        *attempt = (Attempt){0};
        return kind == LDC_RECORD_CALL || kind == LDC_RECORD_EXTENSION ||
               (kind == LDC_RECORD_COMMAND && record->as.command.kind == LDC_PLAIN_ALLOCATE);
    }
    *attempt = (Attempt){ldc_location_library(call->location), kind, subject};
    return true;
}

void ldc_excuse_failure(LdcExcuses *excuses, const LdcCause *cause)
{
    Attempt attempt;
    Excuse *excuse = add(excuses, cause, find_attempt(cause->call, &attempt));
    if (!excuse)
        return;
    excuse->has_failed = true;
    GHashTable *failures = account_of(excuses, cause->call->process)->failures;
    GHashTable *waiting = g_hash_table_lookup(failures, &attempt);
    if (!waiting) {
        waiting = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(failures, g_memdup2(&attempt, sizeof attempt), waiting);
    }
    g_hash_table_add(waiting, excuse);
}

static void note_success(const LdcExcuses *excuses, const LdcProcess *process, Attempt attempt)
{
    const Account *account = g_hash_table_lookup(excuses->accounts, process);
    if (account) {
        g_hash_table_remove(account->failures, &attempt);
        g_hash_table_remove(account->failures, &(Attempt){0});
    }
}

static void on_called(void *data, const LdcCall *call)
{
    LdcExcuses *excuses = data;
    Attempt attempt;
    if (call->status == 0 && g_hash_table_size(excuses->accounts) && find_attempt(call, &attempt) &&
        (attempt.kind || call->function->role == LDC_ROLE_BUILD))
        note_success(excuses, call->process, attempt);
}

// A process that gives up may still wait with a marker's event.
static void on_object_made(void *excuses, LdcProcess *process, const LdcObject *object)
{
    if (object->kind != LDC_OBJECT_EVENT && !object->is_restated)
        note_success(excuses, process, (Attempt){0});
}

static void withdraw(const LdcExcuses *excuses, const Excuse *excuse)
{
    // Lost events may have taken the finding with them.
    LdcFinding *finding = ldc_report_find(excuses->report, &excuse->cause);
    if (finding)
        finding->severity = finding->rule->severity;
}

static void on_process_ended(void *data, LdcProcess *process)
{
    LdcExcuses *excuses = data;
    const Account *account = g_hash_table_lookup(excuses->accounts, process);
    if (!account)
        return;
    GHashTableIter all, waiting;
    g_hash_table_iter_init(&all, account->failures);
    for (void *set; g_hash_table_iter_next(&all, NULL, &set);) {
        g_hash_table_iter_init(&waiting, set);
        for (void *excuse; g_hash_table_iter_next(&waiting, &excuse, NULL);)
            withdraw(excuses, excuse);
    }
    g_hash_table_iter_init(&all, account->excuses);
    for (const Excuse *excuse; g_hash_table_iter_next(&all, NULL, (void **)&excuse);) {
        // A failure may be what a process crashed of.
        if (excuse->count > LDC_FEW || (excuse->has_failed && !process->has_end) ||
            !ldc_libraries_own_call(excuses->report->libraries, excuse->call.location))
            withdraw(excuses, excuse);
    }
    g_hash_table_remove(excuses->accounts, process);
}

LdcExcuses *ldc_excuses_new(LdcModel *model, LdcReport *report)
{
    static const LdcObserver observer = {
        .called = on_called, .object_made = on_object_made, .process_ended = on_process_ended};
    LdcExcuses *excuses = g_new(LdcExcuses, 1);
    *excuses = (LdcExcuses){report, g_hash_table_new_full(NULL, NULL, NULL, account_free)};
    ldc_model_subscribe(model, &observer, excuses);
    return excuses;
}

void ldc_excuses_free(LdcExcuses *excuses)
{
    g_hash_table_unref(excuses->accounts);
    g_free(excuses);
}
