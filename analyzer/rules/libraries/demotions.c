// Counts a library's findings in each process, and judges them when the process has ended.
#include "analyzer/rules/libraries/demotions.h"

#include "analyzer/rules/libraries/recovery.h"
#include "analyzer/rules/report.h"

typedef struct {
    LdcCause cause;
    LdcCall call; // that `cause` points to
    uint64_t count;
    bool has_failed;
} Demotion;

// Of one process.
typedef struct {
    GHashTable *demotions; // by the serial of their finding
    LdcRecovery *recovery;
} Account;

struct LdcDemotions {
    LdcReport *report;
    GHashTable *accounts; // by process
    LdcCommand *refused;  // the latest, whose finding comes with its call; may be NULL
};

static void account_free(void *data)
{
    Account *account = data;
    ldc_recovery_free(account->recovery);
    g_hash_table_unref(account->demotions);
    g_free(account);
}

static Account *account_of(LdcDemotions *demotions, LdcProcess *process)
{
    Account *account = g_hash_table_lookup(demotions->accounts, process);
    if (!account) {
        account = g_new(Account, 1);
        *account = (Account){g_hash_table_new_full(NULL, NULL, NULL, g_free), ldc_recovery_new()};
        g_hash_table_insert(demotions->accounts, process, account);
    }
    return account;
}

// NULL where the finding is the program's.
static Demotion *add(LdcDemotions *demotions, const LdcCause *cause)
{
    LdcFinding *finding = ldc_report_find(demotions->report, cause);
    const LdcCall *call = cause->call;
    if (!ldc_libraries_own_call(demotions->report->libraries, call->location)) {
        finding->severity = cause->rule->severity;
        return NULL;
    }
    if (finding->count == 1)
        finding->severity = LDC_NOTE;
    Account *account = account_of(demotions, call->process);
    Demotion *demotion = g_hash_table_lookup(account->demotions, LDC_KEY(finding->serial));
    if (!demotion) {
        demotion = g_new(Demotion, 1);
        *demotion = (Demotion){.cause = *cause, .call = *call};
        demotion->cause.call = &demotion->call;
        g_hash_table_insert(account->demotions, LDC_KEY(finding->serial), demotion);
    }
    demotion->count++;
    return demotion;
}

void ldc_demote_if_rare(LdcDemotions *demotions, const LdcCause *cause)
{
    add(demotions, cause);
}

void ldc_demote_if_handled(LdcDemotions *demotions, const LdcCause *cause)
{
    Demotion *demotion = add(demotions, cause);
    if (!demotion || demotion->count > LDC_FEW)
        return;
    demotion->has_failed = true;
    const LdcCall *call = cause->call;
    const LdcCommand *refused = demotions->refused;
    bool is_command = refused && refused->call.process == call->process &&
                      refused->call.tid == call->tid && refused->call.seq == call->seq;
    ldc_recovery_add(account_of(demotions, call->process)->recovery, call,
                     is_command ? refused : NULL, demotion);
}

// NULL until a library of the process has a finding.
static LdcRecovery *recovery_of(const LdcDemotions *demotions, const LdcProcess *process)
{
    const Account *account = g_hash_table_size(demotions->accounts)
                                 ? g_hash_table_lookup(demotions->accounts, process)
                                 : NULL;
    return account ? account->recovery : NULL;
}

static void on_called(void *demotions, const LdcCall *call)
{
    LdcRecovery *recovery = recovery_of(demotions, call->process);
    if (recovery)
        ldc_recovery_take_call(recovery, call);
}

static void on_enqueued(void *data, LdcCommand *command)
{
    LdcDemotions *demotions = data;
    LdcRecovery *recovery = recovery_of(demotions, command->call.process);
    if (command->call.status != 0) {
        ldc_command_drop(demotions->refused);
        demotions->refused = ldc_command_hold(command);
    } else if (recovery) {
        ldc_recovery_take_command(recovery, command);
    }
}

static void on_object_released(void *demotions, const LdcCall *call, LdcObject *object)
{
    LdcRecovery *recovery = recovery_of(demotions, call->process);
    if (recovery)
        ldc_recovery_take_release(recovery, object);
}

static void withdraw(const LdcDemotions *demotions, const Demotion *demotion)
{
    // Lost events may have taken the finding with them.
    LdcFinding *finding = ldc_report_find(demotions->report, &demotion->cause);
    if (finding)
        finding->severity = finding->rule->severity;
}

static void on_process_ended(void *data, LdcProcess *process)
{
    LdcDemotions *demotions = data;
    g_clear_pointer(&demotions->refused, ldc_command_drop);
    const Account *account = g_hash_table_lookup(demotions->accounts, process);
    if (!account)
        return;
    g_autoptr(GPtrArray) unhandled = ldc_recovery_list_unhandled(account->recovery);
    for (guint i = 0; i < unhandled->len; i++)
        withdraw(demotions, unhandled->pdata[i]);
    GHashTableIter all;
    g_hash_table_iter_init(&all, account->demotions);
    for (const Demotion *demotion; g_hash_table_iter_next(&all, NULL, (void **)&demotion);) {
        // A failure may be what a process crashed of.
        if (demotion->count > LDC_FEW || (demotion->has_failed && !process->has_end) ||
            !ldc_libraries_own_call(demotions->report->libraries, demotion->call.location))
            withdraw(demotions, demotion);
    }
    g_hash_table_remove(demotions->accounts, process);
}

LdcDemotions *ldc_demotions_new(LdcModel *model, LdcReport *report)
{
    static const LdcObserver observer = {.called = on_called,
                                         .enqueued = on_enqueued,
                                         .object_released = on_object_released,
                                         .process_ended = on_process_ended};
    LdcDemotions *demotions = g_new(LdcDemotions, 1);
    *demotions =
        (LdcDemotions){report, g_hash_table_new_full(NULL, NULL, NULL, account_free), NULL};
    ldc_model_subscribe(model, &observer, demotions);
    return demotions;
}

void ldc_demotions_free(LdcDemotions *demotions)
{
    g_hash_table_unref(demotions->accounts);
    ldc_command_drop(demotions->refused);
    g_free(demotions);
}
