// Rules on builds and calls that the driver refused.
#include "analyzer/rules/failures.h"

#include "analyzer/rules/report.h"

#include <string.h>

// The first error of a compiler's log, or else its first line; "" for an empty one.
static char *first_error(const char *log)
{
    enum { MAX_LENGTH = 300 };
    // The names that drivers give the program's own source, some of them new at each build.
    static const char source[] =
        "^(?:\\S*/tempfile\\S*|<kernel>|<source>|\\S*/CompileSource|\\d+):(\\d+):\\d+"
        "(?: <Spelling=.*?>)?";
    g_autofree char *valid = g_utf8_make_valid(log, -1);
    g_autoptr(GRegex) error = g_regex_new("^(?:(.*?: )(?:fatal )?)??error(?: *|\\(s\\)): *(.*)",
                                          G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *line = g_regex_match(error, valid, 0, &match)
                                ? g_match_info_expand_references(match, "\\1\\2", NULL)
                                : g_strndup(g_strchug(valid), strcspn(g_strchug(valid), "\n"));
    g_autoptr(GRegex) place = g_regex_new(source, 0, 0, NULL);
    g_autofree char *plain = g_regex_replace(place, g_strstrip(line), -1, 0, "line \\1", 0, NULL);
    return g_utf8_substring(plain, 0, MIN(g_utf8_strlen(plain, -1), MAX_LENGTH));
}

// A build knows only its site, while the call that made it may have a backtrace.
static const LdcLocation *locate_build(const LdcProcess *process, const LdcBuild *build)
{
    const LdcLocation *site = ldc_build_location(build);
    for (size_t i = 0; i <= MIN(process->thread->depth, LDC_MAX_CALL_DEPTH - 1); i++) {
        const LdcLocation *location = process->thread->calls[i].location;
        if (ldc_location_site(location) == site)
            return location;
    }
    return site;
}

static void on_build_failed(void *data, LdcProcess *process, int64_t time, const LdcBuild *build)
{
    LdcReport *report = data;
    const char *log = ldc_build_text(build, LDC_TEXT_LOG);
    const char *options = ldc_build_text(build, LDC_TEXT_OPTIONS);
    g_autofree char *error = first_error(log);
    LdcCall call = {.process = process,
                    .location = locate_build(process, build),
                    .time = time,
                    .scope = ldc_scopes_current(process)};
    LdcCause cause = {.rule = &ldc_rule_build_failure, .call = &call, .detail = g_str_hash(error)};
    LdcFinding *finding = ldc_report_add(report, &cause);
    ldc_demote_if_handled(report->demotions, &cause);
    // This record comes between calls, so it does not explain the next call's failure.
    report->is_call_explained = false;
    if (!finding)
        return;
    ldc_finding_say(finding, "the program does not build: %s",
                    *error ? error : "the driver gave no log");
    finding->log = *log ? g_strdup(log) : NULL;
    if (*options)
        ldc_finding_remark(finding, ldc_location_site(call.location), "the options were '%s'",
                           options);
}

// The records between a call and its failure are still queued behind it.
static bool has_log_to_come(const LdcRecord *call)
{
    for (const LdcRecord *record = call; record && record != call->failure; record = record->next) {
        if (record->kind == LDC_RECORD_BUILD_FAILED)
            return true;
    }
    return false;
}

static const char *kernel_name(const LdcCall *call)
{
    const LdcRecord *record = call->record;
    uint64_t handle = record->kind == LDC_RECORD_LAUNCH     ? record->as.launch.kernel
                      : record->kind == LDC_RECORD_ARGUMENT ? record->as.argument.kernel
                                                            : 0;
    const LdcKernel *kernel = ldc_process_find(call->process, handle, LDC_OBJECT_KERNEL);
    return ldc_process_trusts(call->process, kernel) ? kernel->name : NULL;
}

// Of one process.
typedef struct {
    const LdcApi *api; // NULL while there is none
    int32_t status;
} StickyError;

static const LdcStateClass sticky_class = {.size = sizeof(StickyError)};

static StickyError *find_sticky_error(const LdcProcess *process, const LdcApi *api)
{
    StickyError *sticky = ldc_states_find(&process->states, &sticky_class);
    return sticky && sticky->api == api ? sticky : NULL;
}

bool ldc_has_sticky_error(const LdcProcess *process, const LdcApi *api)
{
    return find_sticky_error(process, api) != NULL;
}

static void report_failure(LdcReport *report, const LdcCall *call, LdcFailureKind kind)
{
    const char *kernel = kernel_name(call);
    LdcCause cause = {
        .rule = kind == LDC_FAILURE_BUILD ? &ldc_rule_build_failure : &ldc_rule_api_error,
        .call = call,
        .detail = (uint64_t)g_str_hash(call->function->name) << 32 | (uint32_t)call->status,
        .other = kernel,
    };
    LdcFinding *finding = ldc_report_add(report, &cause);
    bool is_answer = kind == LDC_FAILURE_ANSWER ||
                     (kind != LDC_FAILURE_STICKY && ldc_function_is_query(call->function));
    if (!is_answer && kind != LDC_FAILURE_STICKY)
        ldc_demote_if_handled(report->demotions, &cause);
    if (!finding)
        return;
    finding->kernel = kernel;
    if (is_answer)
        finding->severity = LDC_NOTE;
    LDC_WORDING(call->function->api, explain_failure)(finding, call);
}

// A sticky error is reported once, also where another rule has explained the call.
static void on_called(void *data, const LdcCall *call)
{
    if (call->status == 0 && call->function->role != LDC_ROLE_RESET)
        return;
    LdcReport *report = data;
    const LdcApi *api = call->function->api;
    StickyError *sticky = find_sticky_error(call->process, api);
    if (call->status == 0 && sticky)
        sticky->api = NULL;
    if (call->status == 0 || (sticky && sticky->status == call->status))
        return;
    LdcFailureKind kind = LDC_WORDING(api, classify_failure)(call);
    if (kind == LDC_FAILURE_STICKY) {
        sticky = ldc_states_get(&call->process->states, &sticky_class);
        *sticky = (StickyError){api, call->status};
        if (api->wording.is_told_otherwise && api->wording.is_told_otherwise(call))
            return;
    } else if (report->is_call_explained ||
               (kind == LDC_FAILURE_BUILD && has_log_to_come(call->record))) {
        return;
    }
    report_failure(report, call, kind);
}

static const LdcObserver builds = {.build_failed = on_build_failed}, calls = {.called = on_called};

const LdcRule ldc_rule_build_failure = {"build-failure", LDC_ERROR, &builds};
const LdcRule ldc_rule_kernel_fault = {"kernel-fault", LDC_ERROR, NULL};
const LdcRule ldc_rule_api_error = {"api-error", LDC_WARNING, &calls};
