// Enough of a trace's metadata to find its events, in CTF 1.8 or in CTF 2.
#pragma once

#include "cli/salvage/layouts.h"
#include "cli/salvage/seal.h"

typedef struct LdcMetadataFormat LdcMetadataFormat;

typedef struct {
    const LdcMetadataFormat *format;
    GString *text;      // the declarations that are whole
    bool is_damaged;    // others were left out
    bool is_understood; // it has only forms that a 64-bit LTTng-UST writes for integers and texts
    uint8_t uuid[16];   // these four only if it is understood
    uint64_t clock_offset; // from 1970 to the clock's 0, in nanoseconds
    uint64_t pid;          // 0 where processes share buffers
    LdcLayouts layouts;
} LdcMetadata;

typedef enum {
    LDC_DECLARATION_UNDERSTOOD,
    LDC_DECLARATION_FOREIGN, // Babeltrace2 may be able to read it
    LDC_DECLARATION_BROKEN,
} LdcDeclarationStatus;

struct LdcMetadataFormat {
    unsigned mip_version; // the least with which Babeltrace2 reads the format
    // The length of the first declaration in `text`, or 0 if it does not end there.
    size_t (*measure)(const char *text, size_t size);
    LdcDeclarationStatus (*understand)(LdcMetadata *metadata, const char *declaration);
    // Gives the trace's environment one more entry.
    void (*add_entry)(GString *text, const char *name, uint64_t value);
};

LdcMetadata ldc_metadata_read(const LdcTraceFile *file);
void ldc_metadata_clear(LdcMetadata *metadata);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcMetadata, ldc_metadata_clear)

// The rows of the two formats.
extern const LdcMetadataFormat ldc_ctf1_metadata, ldc_ctf2_metadata;

// Each declaration of CTF 2 is a JSON text that begins with this byte (RFC 7464).
#define LDC_RECORD_SEPARATOR '\x1e'
