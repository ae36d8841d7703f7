// Enough of a trace's metadata to tell where each event ends.
#pragma once

#include "cli/salvage/seal.h"

typedef struct {
    GString *text;         // the declarations that are whole
    bool is_damaged;       // others were left out
    bool is_understood;    // it has only forms that LTTng-UST writes for integers and texts
    uint8_t uuid[16];      // these four only if it is understood
    uint64_t clock_offset; // from 1970 to the clock's 0, in nanoseconds
    uint64_t pid;          // 0 where processes share buffers
    GHashTable *layouts;   // by stream class and event id
} LdcMetadata;

typedef struct {
    size_t size, header_size;
    uint32_t id;
    uint64_t time;
} LdcEventExtent;

LdcMetadata ldc_metadata_read(const LdcTraceFile *file);
void ldc_metadata_clear(LdcMetadata *metadata);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcMetadata, ldc_metadata_clear)

bool ldc_metadata_has_stream_class(const LdcMetadata *metadata, uint32_t stream_class);

// False unless `bytes` begin with a whole event. Most events hold only the low bits of their time,
// and take the rest from `clock`, the time of the event before.
bool ldc_metadata_measure(const LdcMetadata *metadata, uint32_t stream_class, const uint8_t *bytes,
                          size_t size, uint64_t clock, LdcEventExtent *event);
