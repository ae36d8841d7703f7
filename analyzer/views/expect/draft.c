// Lists the calls of a short run on one thread in order, and counts those of any other run.
#include "analyzer/views/expect/draft.h"

#include "analyzer/views/expect/report.h"
#include "analyzer/views/show/calls.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_LISTED = 200, LONGEST_FIELD = 300 };

// Events that are alike in what is counted of them.
typedef struct {
    LdcCallText pattern;
    const char *example, *thread; // the fields and the thread of the first
    uint64_t count;
    const LdcVaryingCall *variation; // or NULL
    bool is_per_thread; // several of a runtime's threads have it, so their number decides
} Kind;

struct LdcScriptDraft {
    GPtrArray *listed; // of lines; NULL once the run is not one to list
    const char *thread;
    GPtrArray *kinds;    // in the order of their first events
    GHashTable *by_text; // of Kind
    bool has_left_out;
    GStringChunk *texts;
};

LdcScriptDraft *ldc_script_draft_new(void)
{
    LdcScriptDraft *draft = g_new(LdcScriptDraft, 1);
    *draft =
        (LdcScriptDraft){.listed = g_ptr_array_new_with_free_func(g_free),
                         .kinds = g_ptr_array_new_with_free_func(g_free),
                         .by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .texts = g_string_chunk_new(4096)};
    return draft;
}

void ldc_script_draft_free(LdcScriptDraft *draft)
{
    g_clear_pointer(&draft->listed, g_ptr_array_unref);
    g_ptr_array_unref(draft->kinds);
    g_hash_table_unref(draft->by_text);
    g_string_chunk_free(draft->texts);
    g_free(draft);
}

static bool has(LdcSlice text, const char *part)
{
    return memmem(text.start, text.length, part, strlen(part)) != NULL;
}

// Whether a field stays, given the call's function and the field's name and value.
typedef bool Choice(const char *function, const char *name, LdcSlice value);

static bool is_listed(const char *function, const char *name, LdcSlice value)
{
    (void)name;
    return g_str_equal(function, LDC_MARK_FUNCTION) || !has(value, "0x");
}

// The numbers of buffers and queues depend on which thread is first, so they are left out.
static bool is_counted(const char *function, const char *name, LdcSlice value)
{
    return g_str_equal(function, LDC_MARK_FUNCTION) || (!*name && has(value, "kernel '"));
}

// The flags say whether a task was deferred, which it is not in a team of one.
static bool is_counted_of_event(const char *function, const char *name, LdcSlice value)
{
    (void)function;
    return g_str_equal(name, "count") || (g_ascii_isalpha(*value.start) && !has(value, "0x") &&
                                          !has(value, "#") && !g_str_equal(name, "flags"));
}

static char *choose_fields(const char *function, const char *fields, Choice *stays)
{
    GString *out = g_string_new(NULL);
    for (LdcSlice rest = ldc_slice(fields), key, value;
         ldc_slice_take_field(&rest, &key, &value);) {
        g_autofree char *name = g_strndup(key.start, key.length);
        if (value.length && value.length <= LONGEST_FIELD && out->len < LDC_MAX_SCRIPT_LINE / 4 &&
            !has(value, "$") && *value.start != '?' && stays(function, name, value))
            g_string_append_printf(out, "%s%s%s%.*s", out->len ? ", " : "", name, *name ? "=" : "",
                                   (int)value.length, value.start);
    }
    return g_string_free(out, FALSE);
}

static void list(LdcScriptDraft *draft, const LdcTracedCall *event)
{
    const LdcCallText *text = &event->text;
    if (!draft->thread)
        draft->thread = g_string_chunk_insert(draft->texts, text->thread);
    if (!g_str_equal(draft->thread, text->thread) || draft->listed->len == MAX_LISTED) {
        g_clear_pointer(&draft->listed, g_ptr_array_unref);
        return;
    }
    // The words of an extension's call end with "...", and may be anything.
    g_autofree char *fields =
        choose_fields(text->function, text->fields,
                      g_str_has_suffix(text->fields, "...") ? is_counted : is_listed);
    g_autofree char *result = choose_fields(text->function, text->result, is_listed);
    g_ptr_array_add(draft->listed, g_strdup_printf("%s(%s)%s%s", text->function, fields,
                                                   *result ? " = " : "", result));
}

// The row of the interface's table that fits the call, or NULL.
static const LdcVaryingCall *find_variation(const LdcTracedCall *event)
{
    for (const LdcVaryingCall *row = event->api->varying_calls; row && (row->function || row->text);
         row++) {
        if ((!row->function || g_str_equal(row->function, event->text.function)) &&
            (!row->text || strstr(event->text.fields, row->text)))
            return row;
    }
    return NULL;
}

static void count(LdcScriptDraft *draft, const LdcTracedCall *event,
                  const LdcVaryingCall *variation)
{
    const LdcCallText *text = &event->text;
    g_autofree char *fields =
        choose_fields(text->function, text->fields,
                      event->api->reports_events ? is_counted_of_event : is_counted);
    g_autofree char *key = g_strconcat(text->function, "(", fields, NULL);
    Kind *kind = g_hash_table_lookup(draft->by_text, key);
    if (!kind && draft->kinds->len == LDC_MAX_EXPECTATIONS) {
        draft->has_left_out = true;
        return;
    }
    if (!kind) {
        kind = g_new(Kind, 1);
        *kind = (Kind){.pattern = {.function = text->function,
                                   .fields = g_string_chunk_insert(draft->texts, fields)},
                       .example = g_string_chunk_insert(draft->texts, text->fields),
                       .thread = g_string_chunk_insert(draft->texts, text->thread),
                       .variation = variation};
        g_ptr_array_add(draft->kinds, kind);
        g_hash_table_insert(draft->by_text, g_steal_pointer(&key), kind);
    }
    kind->count++;
    kind->is_per_thread |= event->api->reports_events && !g_str_equal(kind->thread, text->thread);
}

void ldc_script_draft_add(LdcScriptDraft *draft, const LdcTracedCall *event)
{
    // How often a program polls is a matter of timing.
    if (event->is_query || !*event->text.function)
        return;
    // A runtime's events come in no fixed order.
    if (event->api->reports_events)
        g_clear_pointer(&draft->listed, g_ptr_array_unref);
    const LdcVaryingCall *variation = find_variation(event);
    if (variation && variation->is_optional)
        return;
    if (draft->listed)
        list(draft, event);
    count(draft, event, variation);
}

static void print_line(LdcOutput *output, const char *text)
{
    ldc_output_text(output, text);
    ldc_output_end_line(output);
}

// A line that omits a field also counts the kinds that have it.
static uint64_t count_fitting(const LdcScriptDraft *draft, const LdcCallText *pattern)
{
    uint64_t total = 0;
    for (guint i = 0; i < draft->kinds->len; i++) {
        const Kind *kind = draft->kinds->pdata[i];
        if (kind->pattern.function == pattern->function &&
            !ldc_pattern_compare(pattern, &(LdcCallText){.fields = kind->example}, 0, NULL, 1))
            total += kind->count;
    }
    return total;
}

// Whether another run may have another number of the kind.
static bool varies_in_number(const LdcScriptDraft *draft, const Kind *kind)
{
    const LdcVaryingCall *row = kind->variation;
    if (kind->is_per_thread || !row)
        return kind->is_per_thread;
    return !row->if_function ||
           count_fitting(draft, &(LdcCallText){.function = g_intern_static_string(row->if_function),
                                               .fields = row->if_fields});
}

static void print_counts(const LdcScriptDraft *draft, LdcOutput *output, bool is_exact)
{
    if (is_exact)
        print_line(output, "strict");
    for (guint i = 0; i < draft->kinds->len; i++) {
        const Kind *kind = draft->kinds->pdata[i];
        const LdcCallText *pattern = &kind->pattern;
        bool varies = varies_in_number(draft, kind);
        ldc_output_format(
            output, "%s %" PRIu64 " %s(%s)", is_exact && !varies ? "exactly" : "at least",
            varies ? 1 : count_fitting(draft, pattern), pattern->function, pattern->fields);
        ldc_output_end_line(output);
    }
}

void ldc_script_draft_print(const LdcScriptDraft *draft, LdcOutput *output, const LdcTotals *totals)
{
    print_line(output, "# For `ldchecker expect`. Keep what matters, and delete the rest.");
    g_autoptr(GPtrArray) gaps = ldc_view_describe_gaps(totals);
    if (draft->has_left_out)
        g_ptr_array_add(gaps, g_strdup("there are more kinds of events than a file can hold"));
    for (guint i = 0; i < gaps->len; i++) {
        ldc_output_text(output, "# ");
        print_line(output, gaps->pdata[i]);
    }
    if (!draft->kinds->len)
        print_line(output, totals->calls ? "at least 1 *" : "never *");
    else if (!draft->listed)
        print_counts(draft, output, ldc_totals_has_all_calls(totals) && !draft->has_left_out);
    for (guint i = 0; draft->listed && i < draft->listed->len; i++)
        print_line(output, draft->listed->pdata[i]);
}
