// Counts a library's findings in each process. When the process ends, they may get their level
// back.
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
} ProcessDemotions;

struct LdcDemotions {
    LdcReport *report;
    GHashTable *processes; // by process
    LdcCommand *refused;   // the latest, whose finding comes with its call; may be NULL
};

static void process_free(void *data)
{
    ProcessDemotions *of_process = data;
    ldc_recovery_free(of_process->recovery);
    g_hash_table_unref(of_process->demotions);
    g_free(of_process);
}

static ProcessDemotions *demotions_of(LdcDemotions *demotions, LdcProcess *process)
{
    ProcessDemotions *of_process = g_hash_table_lookup(demotions->processes, process);
    if (!of_process) {
        of_process = g_new(ProcessDemotions, 1);
        *of_process =
            (ProcessDemotions){g_hash_table_new_full(NULL, NULL, NULL, g_free), ldc_recovery_new()};
        g_hash_table_insert(demotions->processes, process, of_process);
    }
    return of_process;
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
    ProcessDemotions *of_process = demotions_of(demotions, call->process);
    Demotion *demotion = g_hash_table_lookup(of_process->demotions, LDC_KEY(finding->serial));
    if (!demotion) {
        demotion = g_new(Demotion, 1);
        *demotion = (Demotion){.cause = *cause, .call = *call};
        demotion->cause.call = &demotion->call;
        g_hash_table_insert(of_process->demotions, LDC_KEY(finding->serial), demotion);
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
    ldc_recovery_add(demotions_of(demotions, call->process)->recovery, call,
                     is_command ? refused : NULL, demotion);
}

// NULL until a library of the process has a finding.
static LdcRecovery *recovery_of(const LdcDemotions *demotions, const LdcProcess *process)
{
    const ProcessDemotions *of_process = g_hash_table_size(demotions->processes)
                                             ? g_hash_table_lookup(demotions->processes, process)
                                             : NULL;
    return of_process ? of_process->recovery : NULL;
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

static void restore_level(const LdcDemotions *demotions, const Demotion *demotion)
{
    // The finding may have been withdrawn because events were lost.
    LdcFinding *finding = ldc_report_find(demotions->report, &demotion->cause);
    if (finding)
        finding->severity = finding->rule->severity;
}

static void on_process_ended(void *data, LdcProcess *process)
{
    LdcDemotions *demotions = data;
    g_clear_pointer(&demotions->refused, ldc_command_drop);
    const ProcessDemotions *of_process = g_hash_table_lookup(demotions->processes, process);
    if (!of_process)
        return;
    g_autoptr(GPtrArray) unhandled = ldc_recovery_list_unhandled(of_process->recovery);
    for (guint i = 0; i < unhandled->len; i++)
        restore_level(demotions, unhandled->pdata[i]);
    GHashTableIter all;
    g_hash_table_iter_init(&all, of_process->demotions);
    for (const Demotion *demotion; g_hash_table_iter_next(&all, NULL, (void **)&demotion);) {
        // A process that did not exit may have crashed because of the failure.
        if (demotion->count > LDC_FEW || (demotion->has_failed && !process->has_end) ||
            !ldc_libraries_own_call(demotions->report->libraries, demotion->call.location))
            restore_level(demotions, demotion);
    }
    g_hash_table_remove(demotions->processes, process);
}

LdcDemotions *ldc_demotions_new(LdcModel *model, LdcReport *report)
{
    static const LdcObserver observer = {.called = on_called,
                                         .enqueued = on_enqueued,
                                         .object_released = on_object_released,
                                         .process_ended = on_process_ended};
    LdcDemotions *demotions = g_new(LdcDemotions, 1);
    *demotions =
        (LdcDemotions){report, g_hash_table_new_full(NULL, NULL, NULL, process_free), NULL};
    ldc_model_subscribe(model, &observer, demotions);
    return demotions;
}

void ldc_demotions_free(LdcDemotions *demotions)
{
    g_hash_table_unref(demotions->processes);
    ldc_command_drop(demotions->refused);
    g_free(demotions);
}
