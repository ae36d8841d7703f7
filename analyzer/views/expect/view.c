// Takes the entries of `show --calls` to a file of expectations, or to the draft of one.
#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "analyzer/views/expect/draft.h"
#include "analyzer/views/expect/report.h"
#include "analyzer/views/expect/spelling.h"
#include "analyzer/views/show/calls.h"

#include <inttypes.h>
#include <string.h>

// A thread's latest call, which may still get results.
typedef struct {
    LdcEntry *entry;
    uint64_t pid, serial;
} Latest;

typedef struct {
    LdcOutput *output;
    LdcScript *script; // with `events`; or else there is a draft
    LdcEvents *events;
    LdcScriptDraft *draft;
    LdcCallLog *calls;
    GHashTable *latest; // by LdcThread
    uint64_t serial;
    GString *text;
} Expect;

static void latest_free(void *data)
{
    Latest *latest = data;
    g_string_free(latest->entry->text, TRUE);
    g_string_free(latest->entry->result, TRUE);
    g_free(latest->entry);
    g_free(latest);
}

// Returns where it begins. Escaped, as a line that is pasted from `show` has it.
static size_t append_part(GString *text, const char *part)
{
    size_t start = g_string_append_c(text, '\0')->len;
    ldc_append_escaped(text, part ? part : "");
    return start;
}

static void hand_over(void *thread, void *value, void *data)
{
    (void)thread;
    Expect *expect = data;
    const Latest *latest = value;
    const LdcEntry *entry = latest->entry;
    const LdcCall *call = &entry->call;
    char *name = entry->text->str, *bracket = strchr(name, '(');
    *bracket = name[entry->text->len - 1] = '\0';
    GString *text = expect->text;
    g_string_printf(text, "%" PRIu32, call->tid);
    const char *outcome = ldc_entry_result(entry);
    size_t function = append_part(text, name), fields = append_part(text, bracket + 1);
    size_t result = append_part(text, outcome);
    size_t site = append_part(text, call->location ? ldc_location_label(call->location) : NULL);
    const LdcApi *api = call->function->api;
    const LdcTracedCall event = {
        .text = {text->str, g_intern_string(text->str + function), text->str + fields,
                 outcome ? text->str + result : NULL, text->str + site},
        .pid = latest->pid,
        .time = call->time,
        .serial = latest->serial,
        .api = api,
        .is_query = ldc_function_is_query(call->function) ||
                    (api->is_query_extension && api->is_query_extension(name))};
    if (expect->draft)
        ldc_script_draft_add(expect->draft, &event);
    else
        ldc_events_add(expect->events, &event);
}

static void take_entry(void *data, LdcEntry *entry)
{
    Expect *expect = data;
    const LdcProcess *process = entry->call.process;
    Latest *previous = g_hash_table_lookup(expect->latest, process->thread);
    if (previous)
        hand_over(NULL, previous, expect);
    Latest *latest = g_new(Latest, 1);
    *latest = (Latest){entry, process->pid, expect->serial++};
    g_hash_table_insert(expect->latest, process->thread, latest);
}

static void *expect_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                         GError **error)
{
    const char *name = options->expectations_name ? options->expectations_name : "expectations";
    LdcScript *script =
        options->expectations ? ldc_script_parse(options->expectations, name, error) : NULL;
    if (options->expectations && !script)
        return NULL;
    if (script && !ldc_script_check_spelling(script, error)) {
        ldc_script_free(script);
        return NULL;
    }
    Expect *expect = g_new(Expect, 1);
    *expect = (Expect){.output = output,
                       .script = script,
                       .events = script ? ldc_events_new(script) : NULL,
                       .draft = script ? NULL : ldc_script_draft_new(),
                       .calls = ldc_call_log_new(model, take_entry, expect),
                       .latest = g_hash_table_new_full(NULL, NULL, NULL, latest_free),
                       .text = g_string_new(NULL)};
    return expect;
}

static uint64_t expect_finish(void *data, const LdcTotals *totals)
{
    Expect *expect = data;
    g_hash_table_foreach(expect->latest, hand_over, expect);
    if (expect->draft) {
        ldc_script_draft_print(expect->draft, expect->output, totals);
        return 0;
    }
    ldc_events_sort(expect->events);
    LdcSearchResult verdict = ldc_search(expect->events, LDC_MAX_RETRIES);
    uint64_t failures = ldc_expect_report(expect->output, expect->events, &verdict, totals);
    g_array_unref(verdict.misses);
    return failures;
}

static void expect_free(void *data)
{
    Expect *expect = data;
    ldc_call_log_free(expect->calls);
    g_hash_table_unref(expect->latest);
    g_clear_pointer(&expect->events, ldc_events_free);
    g_clear_pointer(&expect->script, ldc_script_free);
    g_clear_pointer(&expect->draft, ldc_script_draft_free);
    g_string_free(expect->text, TRUE);
    g_free(expect);
}

const LdcViewClass ldc_expect_view = {expect_open, expect_finish, expect_free};
