// The entries of the human trace as rows of numbers, which data.js reads.
#pragma once

#include "analyzer/views/html/lanes.h"
#include "analyzer/views/html/sources.h"
#include "analyzer/views/html/table.h"
#include "analyzer/views/show/show.h"

typedef struct {
    LdcLanes *lanes;
    LdcSources *sources;
    LdcTable shapes; // what an entry has in common with its repetitions
    LdcTable parts;  // arguments, and the memory of other entries
    // Values and digests. They repeat, as one launch's output is the next one's input.
    LdcTable states;
    LdcOutput scratch;
    uint64_t written, references; // rows, and the parts that they name
    uint64_t left_out, launches_left_out;
    GQueue latest; // copies of the last entries past the limits
    size_t latest_arguments;
} LdcRows;

void ldc_rows_init(LdcRows *rows, LdcLanes *lanes, LdcSources *sources, FILE *stream);
void ldc_rows_clear(LdcRows *rows);

// Writes the entry as an item of an array; past the limits, keeps it only while it is among the
// last.
void ldc_rows_add(LdcRows *rows, const LdcEntry *entry);

// Writes those last entries, as the array's last items.
void ldc_rows_finish(LdcRows *rows);

// After the array: writes the members of the report's object that the rows need.
void ldc_rows_write_tables(const LdcRows *rows);

// Adds a sentence on the entries that were left out, if any were.
void ldc_rows_add_caveat(const LdcRows *rows, GPtrArray *caveats);
