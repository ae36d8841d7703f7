// One cause is one finding, with a count.
#include "analyzer/rules/report.h"

#include <string.h>

typedef struct {
    const void *rule, *label, *kernel, *operator_name, *other;
    uint64_t detail;
    const void *script; // and its line: where in a package the call was made
    uint64_t script_line;
    uint32_t test, is_paused;
} Key;

static guint hash_key(const void *data)
{
    const Key *key = data;
    uint64_t sum = (uintptr_t)key->rule + 31 * (uintptr_t)key->label +
                   961 * (uintptr_t)key->kernel + 29791 * (uintptr_t)key->other + key->detail +
                   923521 * (uint64_t)key->test;
    return (guint)(sum ^ sum >> 32);
}

static gboolean is_same_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(Key)) == 0;
}

static void tell_pair(const LdcReport *report, const LdcFinding *finding, const LdcCause *cause)
{
    if (report->on_pair && cause->earlier && !finding->scope.is_paused)
        report->on_pair(report->pair_data, finding, cause->earlier, cause->command);
}

static Key key_of(const LdcCause *cause)
{
    const LdcCommand *command = cause->command;
    const LdcCall *call = command ? &command->call : cause->call;
    bool is_launch = command && command->kind == LDC_COMMAND_LAUNCH;
    // Of the launches at a site that is no stack, only a kernel's first has a backtrace. So
    // launches are told apart by their sites.
    const char *label =
        ldc_location_label(is_launch ? ldc_location_site(call->location) : call->location);
    const LdcStackFrame *script =
        ldc_location_is_in_script(call->location) ? ldc_location_caller(call->location) : NULL;
    return (Key){.rule = cause->rule,
                 .label = label,
                 .kernel = is_launch ? command->launch.name : NULL,
                 .operator_name = is_launch ? command->launch.operator_name : NULL,
                 .other = cause->other,
                 .detail = cause->detail,
                 .script = script ? script->module : NULL,
                 .script_line = script ? script->offset : 0,
                 .test = call->scope.test,
                 .is_paused = call->scope.is_paused};
}

LdcFinding *ldc_report_find(const LdcReport *report, const LdcCause *cause)
{
    Key key = key_of(cause);
    return g_hash_table_lookup(report->causes, &key);
}

LdcFinding *ldc_report_add(LdcReport *report, const LdcCause *cause)
{
    const LdcCommand *command = cause->command;
    const LdcCall *call = command ? &command->call : cause->call;
    bool is_launch = command && command->kind == LDC_COMMAND_LAUNCH;
    Key key = key_of(cause);
    report->is_call_explained |= cause->rule->severity == LDC_ERROR;
    if (is_launch && cause->rule->severity == LDC_ERROR)
        ((LdcCommand *)command)->launch.has_error = true;
    LdcFinding *finding = g_hash_table_lookup(report->causes, &key);
    if (finding) {
        ldc_finding_repeat(finding, call->process);
        tell_pair(report, finding, cause);
        return NULL;
    }
    finding = ldc_finding_new(cause->rule, call->process, call->location);
    finding->scope = call->scope;
    finding->call_time = call->time;
    finding->kernel = key.kernel;
    finding->serial = report->findings_made++;
    finding->command = command ? command->serial : 0;
    finding->earlier = cause->earlier ? cause->earlier->serial : 0;
    tell_pair(report, finding, cause);
    finding->operator_name = is_launch ? command->launch.operator_name : NULL;
    if (is_launch && call->status == 0)
        finding->first = g_strdup_printf("%" G_GUINT64_FORMAT "@%s", command->launch.number,
                                         key.kernel ? finding->kernel : "?");
    if (call->is_node && call->node_location)
        ldc_finding_remark(finding, call->node_location, "the %s's node was made here",
                           LDC_WORDING(call->function->api, list));
    report->latest = MAX(report->latest, finding->time);
    g_hash_table_insert(report->causes, g_memdup2(&key, sizeof key), finding);
    g_ptr_array_add(call->scope.is_paused ? report->left_out : report->findings, finding);
    return finding;
}

static void on_enqueued(void *data, LdcCommand *command)
{
    LdcReport *report = data;
    if (command->kind == LDC_COMMAND_LAUNCH && command->call.status == 0)
        ldc_coverage_add(&report->coverage, command);
}

static void on_called(void *data, const LdcCall *call)
{
    LdcReport *report = data;
    report->paused_calls += call->scope.is_paused;
    report->is_call_explained = false;
}

typedef struct {
    const LdcProcess *process;
    int64_t since;
} Doubt;

static gboolean is_in_doubt(void *key, void *value, void *data)
{
    (void)key;
    const LdcFinding *finding = value;
    const Doubt *doubt = data;
    return finding->process == doubt->process && finding->time > doubt->since;
}

// What was found while another thread's events were going missing may not be true.
static void on_doubted(void *data, LdcProcess *process, int64_t since)
{
    LdcReport *report = data;
    Doubt doubt = {process, since};
    if (report->latest <= since ||
        !g_hash_table_foreach_remove(report->causes, is_in_doubt, &doubt))
        return;
    for (guint i = report->findings->len; i-- > 0;) {
        if (is_in_doubt(NULL, report->findings->pdata[i], &doubt))
            g_ptr_array_remove_index(report->findings, i);
    }
}

const LdcObserver ldc_report_observer = {
    .enqueued = on_enqueued, .called = on_called, .doubted = on_doubted};

void ldc_report_init(LdcReport *report)
{
    *report = (LdcReport){
        .findings = g_ptr_array_new_with_free_func(ldc_finding_free),
        .left_out = g_ptr_array_new_with_free_func(ldc_finding_free),
        .causes = g_hash_table_new_full(hash_key, is_same_key, g_free, NULL),
        .latest = INT64_MIN,
    };
    ldc_coverage_init(&report->coverage);
}

void ldc_report_clear(LdcReport *report)
{
    g_hash_table_unref(report->causes);
    g_ptr_array_unref(report->findings);
    g_ptr_array_unref(report->left_out);
    ldc_coverage_clear(&report->coverage);
}
