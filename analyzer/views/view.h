// A view: something that observes a model and writes what it sees.
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/views/output.h"

typedef struct {
    bool is_given;
    uint64_t value;
} LdcNumber;

// Each view takes the options that it has a use for. NULL is the default.
typedef struct {
    const char *format;
    const char *kernel;                   // a filter
    const char *suppress, *suppress_text; // a file of suppressions, or what one holds
    const char *folder, *program_of;
    const char *expectations, *expectations_name; // what a file of them holds; NULL to generate one
    LdcNumber buffer, last;
    bool names_only, calls, notes, full, coverage;
} LdcViewOptions;

typedef struct {
    // Subscribes the new view to the model.
    void *(*open)(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                  GError **error);
    // The model has finished. Returns what has failed: a count, or for `check` conditions.h's bits.
    uint64_t (*finish)(void *view, const LdcTotals *totals);
    // Before the model is freed.
    void (*free)(void *view);
} LdcViewClass;

extern const LdcViewClass ldc_show_view, ldc_check_view, ldc_live_view, ldc_extract_view,
    ldc_stats_view, ldc_perfetto_view, ldc_html_view, ldc_dot_view, ldc_tasks_view, ldc_expect_view;

// The index of `format` among `names`, which end with NULL; 0 for no format; -1 with an error.
int ldc_view_choose_format(const char *format, const char *const *names, GError **error);

// Sentences on what the trace lacks, one a string.
GPtrArray *ldc_view_describe_gaps(const LdcTotals *totals);

// {"file": ..., "line": ...}, or null without debug information.
json_object *ldc_location_to_json(const LdcLocation *location);
