// What the formats of `show` print: the entries of the human trace.
#pragma once

#include "analyzer/values/print.h"
#include "analyzer/views/view.h"

typedef enum {
    LDC_ENTRY_CREATED,
    LDC_ENTRY_RELEASED,
    LDC_ENTRY_COMMAND,
    LDC_ENTRY_FAILURE,
    LDC_ENTRY_CALL,
    LDC_ENTRY_GRAPH, // the launch of one
} LdcEntryKind;

typedef struct {
    LdcEntryKind kind;
    size_t node_count;   // of a graph; 0 where its nodes are not known
    LdcCall call;        // of a creation, only the process and location
    LdcMemory *memory;   // what is created, released, or moved by a transfer; else NULL
    LdcCommand *command; // or NULL
    GBytes *contents;    // of a creation; or NULL
    int64_t time;
    bool is_early;      // printed before the trace could show whether the command finished
    bool is_full;       // captured bytes stand in place of samples
    bool has_addresses; // the text tells host addresses too

    // Of a call.
    GString *text, *result;
    bool has_returned;
    const LdcThread *open_in; // while it may get more results
} LdcEntry;

typedef struct {
    void (*print)(LdcOutput *output, const LdcEntry *entry, bool names_only);
    // Comes before the first entry of another process. May be NULL.
    void (*announce)(LdcOutput *output, const LdcProcess *process);
    void (*remark)(LdcOutput *output, const char *text);
} LdcShowFormat;

extern const LdcShowFormat ldc_show_text, ldc_show_json;

// Another view, which gets the entries in their order in place of a format.
typedef struct {
    bool (*awaits)(void *data, const LdcEntry *entry); // more than `show` waits for
    void (*take)(void *data, const LdcEntry *entry);
    void *data;
} LdcShowTaker;

// The result is for ldc_show_view.free().
void *ldc_show_open_for(LdcModel *model, LdcShowTaker taker);

// These add pieces of the text format to the output's line. A value lacks its memory's name.
void ldc_show_append_grid(LdcOutput *output, const LdcGrid *grid);
void ldc_show_append_declaration(LdcOutput *output, const LdcLaunch *launch, size_t index);
void ldc_show_append_value(LdcOutput *output, const LdcCommand *command, size_t index,
                           LdcMoment moment);
void ldc_show_append_caveats(LdcOutput *output, const LdcEntry *entry);  // of a launch
void ldc_show_append_sentence(LdcOutput *output, const LdcEntry *entry); // of anything else

// "create", "write", "launch" and so on.
const char *ldc_entry_type(const LdcEntry *entry);

// The access of a transfer, map or unmap that is on the entry's memory.
const LdcAccess *ldc_entry_access(const LdcEntry *entry);

// The host memory of the entry: behind a buffer, at the other end of a transfer, or mapped. Else 0.
uint64_t ldc_entry_address(const LdcEntry *entry);

// Each returns false where there is no sample.
bool ldc_entry_values(const LdcEntry *entry, LdcValues *values);
bool ldc_argument_values(const LdcLaunch *launch, size_t index, LdcMoment moment,
                         LdcValues *values);

// All the bytes of an argument that is memory. Returns false unless the view has kept them.
bool ldc_argument_contents(const LdcLaunch *launch, size_t index, LdcMoment moment,
                           LdcValues *values);

// Cuts the first elements off values that are too many to format at once. False at the end.
bool ldc_values_take_some(LdcValues *rest, LdcValues *some);

// Under --full, why an argument of a launch that was chosen for capture is not whole; else NULL.
const char *ldc_entry_capture_gap(const LdcEntry *entry, size_t index, LdcMoment moment);

// Under --full, what is wrong with the launch's capture as a whole, for the caller to free; or
// NULL.
char *ldc_entry_capture_caveat(const LdcEntry *entry);

// One value alone, or else an array.
json_object *ldc_value_to_json(const LdcValues *value);

// Each gives NULL where the argument has no digest.
char *ldc_digest_text(const LdcLaunch *launch, size_t index, LdcMoment moment);
json_object *ldc_digest_to_json(const LdcLaunch *launch, size_t index, LdcMoment moment);

// What stands in a launch's argument.
typedef enum {
    LDC_SHOWN_UNSET,
    LDC_SHOWN_UNKNOWN,
    LDC_SHOWN_NULL,
    LDC_SHOWN_LOCAL,
    LDC_SHOWN_MEMORY,
    LDC_SHOWN_HANDLE, // of a sampler, or of an object that the trace does not describe
    LDC_SHOWN_VALUE,
} LdcShown;

// Fills in `value` for LDC_SHOWN_VALUE.
LdcShown ldc_argument_shown(const LdcLaunch *launch, size_t index, LdcValues *value);
