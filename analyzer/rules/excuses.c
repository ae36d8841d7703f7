// Counts a library's findings in each process, and judges them when the process has ended.
#include "analyzer/rules/excuses.h"

#include "analyzer/rules/recovery.h"
#include "analyzer/rules/report.h"

typedef struct {
    LdcCause cause;
    LdcCall call; // that `cause` points to
    uint64_t count;
    bool has_failed;
} Excuse;

// Of one process.
typedef struct {
    GHashTable *excuses; // by the serial of their finding
    LdcRecovery *recovery;
} Account;

struct LdcExcuses {
    LdcReport *report;
    GHashTable *accounts; // by process
    LdcCommand *refused;  // the latest, whose finding comes with its call; may be NULL
};

static void account_free(void *data)
{
    Account *account = data;
    ldc_recovery_free(account->recovery);
    g_hash_table_unref(account->excuses);
    g_free(account);
}

static Account *account_of(LdcExcuses *excuses, LdcProcess *process)
{
    Account *account = g_hash_table_lookup(excuses->accounts, process);
    if (!account) {
        account = g_new(Account, 1);
        *account = (Account){g_hash_table_new_full(NULL, NULL, NULL, g_free), ldc_recovery_new()};
        g_hash_table_insert(excuses->accounts, process, account);
    }
    return account;
}

// NULL where the finding is the program's.
static Excuse *add(LdcExcuses *excuses, const LdcCause *cause)
{
    LdcFinding *finding = ldc_report_find(excuses->report, cause);
    const LdcCall *call = cause->call;
    if (!ldc_libraries_own_call(excuses->report->libraries, call->location)) {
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
    add(excuses, cause);
}

void ldc_excuse_failure(LdcExcuses *excuses, const LdcCause *cause)
{
    Excuse *excuse = add(excuses, cause);
    if (!excuse || excuse->count > LDC_FEW)
        return;
    excuse->has_failed = true;
    const LdcCall *call = cause->call;
    const LdcCommand *refused = excuses->refused;
    bool is_command = refused && refused->call.process == call->process &&
                      refused->call.tid == call->tid && refused->call.seq == call->seq;
    ldc_recovery_add(account_of(excuses, call->process)->recovery, call,
                     is_command ? refused : NULL, excuse);
}

// NULL until a library of the process has a finding.
static LdcRecovery *recovery_of(const LdcExcuses *excuses, const LdcProcess *process)
{
    const Account *account = g_hash_table_size(excuses->accounts)
                                 ? g_hash_table_lookup(excuses->accounts, process)
                                 : NULL;
    return account ? account->recovery : NULL;
}

static void on_called(void *excuses, const LdcCall *call)
{
    LdcRecovery *recovery = recovery_of(excuses, call->process);
    if (recovery)
        ldc_recovery_take_call(recovery, call);
}

static void on_enqueued(void *data, LdcCommand *command)
{
    LdcExcuses *excuses = data;
    LdcRecovery *recovery = recovery_of(excuses, command->call.process);
    if (command->call.status != 0) {
        ldc_command_drop(excuses->refused);
        excuses->refused = ldc_command_hold(command);
    } else if (recovery) {
        ldc_recovery_take_command(recovery, command);
    }
}

static void on_object_released(void *excuses, const LdcCall *call, LdcObject *object)
{
    LdcRecovery *recovery = recovery_of(excuses, call->process);
    if (recovery)
        ldc_recovery_take_release(recovery, object);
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
    g_clear_pointer(&excuses->refused, ldc_command_drop);
    const Account *account = g_hash_table_lookup(excuses->accounts, process);
    if (!account)
        return;
    g_autoptr(GPtrArray) unhandled = ldc_recovery_list_unhandled(account->recovery);
    for (guint i = 0; i < unhandled->len; i++)
        withdraw(excuses, unhandled->pdata[i]);
    GHashTableIter all;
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
    static const LdcObserver observer = {.called = on_called,
                                         .enqueued = on_enqueued,
                                         .object_released = on_object_released,
                                         .process_ended = on_process_ended};
    LdcExcuses *excuses = g_new(LdcExcuses, 1);
    *excuses = (LdcExcuses){report, g_hash_table_new_full(NULL, NULL, NULL, account_free), NULL};
    ldc_model_subscribe(model, &observer, excuses);
    return excuses;
}

void ldc_excuses_free(LdcExcuses *excuses)
{
    g_hash_table_unref(excuses->accounts);
    ldc_command_drop(excuses->refused);
    g_free(excuses);
}
