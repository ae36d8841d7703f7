// Streams tracks, slices and counters in Perfetto's format. Events may come in any order of time.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct LdcTrackWriter LdcTrackWriter;

typedef uint64_t LdcTrack; // 0 is none

typedef enum {
    LDC_SLICE_WHOLE,
    LDC_SLICE_INSTANT,
    LDC_SLICE_ENDLESS,
} LdcSliceShape;

// The slices of one track must be apart, or one within the other.
typedef struct {
    LdcTrack track;
    const char *category, *name;
    LdcSliceShape shape;
    int64_t begin, end;
    uint64_t flow_out, flow_in; // an arrow joins two slices that have the same number; 0 is none
} LdcTrackSlice;

// Any text may hold any bytes, and is escaped.
LdcTrackWriter *ldc_writer_new(FILE *stream);

// Writes what is still buffered.
void ldc_writer_flush(LdcTrackWriter *writer);
void ldc_writer_free(LdcTrackWriter *writer);

// Adds a process, or with its `track` renames it.
LdcTrack ldc_writer_process(LdcTrackWriter *writer, LdcTrack track, int32_t pid, const char *name);
LdcTrack ldc_writer_thread(LdcTrackWriter *writer, int32_t pid, int64_t tid, const char *name);

// Perfetto draws tracks that have the same parent and name as one.
LdcTrack ldc_writer_track(LdcTrackWriter *writer, LdcTrack parent, const char *name);

LdcTrack ldc_writer_byte_counter(LdcTrackWriter *writer, LdcTrack parent, const char *name);
void ldc_writer_count(LdcTrackWriter *writer, LdcTrack counter, int64_t time, uint64_t value);

// These give the next slice an argument. A label is a text that recurs, and is stored once.
void ldc_writer_add_text(LdcTrackWriter *writer, const char *name, const char *text);
void ldc_writer_add_label(LdcTrackWriter *writer, const char *name, const char *label);
void ldc_writer_add_number(LdcTrackWriter *writer, const char *name, uint64_t number);

// The slice's further arguments stand under this heading. An empty group is left out.
void ldc_writer_begin_group(LdcTrackWriter *writer, const char *name);

void ldc_writer_slice(LdcTrackWriter *writer, const LdcTrackSlice *slice);
