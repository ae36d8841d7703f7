// Checksums of a trace's files. CTF has none, and a changed number would pass for a misuse.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Hidden, so that Babeltrace2 does not take it for a stream.
#define LDC_SEAL_NAME ".checksums"

// LTTng pads its packets to whole pages, so no block holds parts of two.
enum { LDC_BLOCK_BYTES = 4096 };

// A file of a trace, mapped. One that cannot be read is empty.
typedef struct {
    GMappedFile *mapping;
    const uint8_t *bytes;
    size_t size;
    GVariant *sums; // NULL without a seal
    uint64_t sealed_size;
} LdcTraceFile;

// The names of the streams that are in the folder, sorted. A stream's rotated files are in order.
GPtrArray *ldc_stream_names(const char *trace);

bool ldc_seal_write(const char *trace, GError **error);

bool ldc_seal_exists(const char *trace);

// Whether there is one, and no file has been added or has grown since.
bool ldc_seal_is_current(const char *trace);

// Takes a file that is deleted on purpose out of the seal, if there is one.
void ldc_seal_remove_file(const char *trace, const char *name);

// A dictionary by file name. NULL if there is no seal, or if it is damaged itself.
GVariant *ldc_seal_read(const char *trace);

// `seal` may be NULL.
LdcTraceFile ldc_trace_file_open(const char *trace, const char *name, GVariant *seal);
void ldc_trace_file_close(LdcTraceFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcTraceFile, ldc_trace_file_close)

// How many of the `wanted` bytes at `offset` are there, and not known to have changed.
size_t ldc_trace_file_sound(const LdcTraceFile *file, size_t offset, size_t wanted);
