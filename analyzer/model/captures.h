// What the trace has told of a launch that was chosen for capture.
#pragma once

#include "analyzer/intake/records.h"

#include <glib.h>

// An argument's bytes at one moment.
typedef struct {
    uint64_t size, received; // from the start, without a gap
    LdcCaptureKind fault;    // LDC_CAPTURE_BEGUN for none
    GString *kept;           // for a view that wants them all at once; else NULL
} LdcContents;

typedef struct {
    LdcContents contents[2]; // LDC_BEFORE and LDC_AFTER
    bool is_described;
    uint64_t numbers[3]; // an image's type; a sampler's normalizing, addressing and filter
} LdcCapturedArgument;

typedef struct {
    LdcCaptureKind state; // begun, over the limit, or unchained
    uint64_t bytes, limit;
    const char *prefix; // interned
    bool is_disturbed;
    bool has_output;
    size_t argument_count;
    LdcCapturedArgument arguments[];
} LdcCapture;

void ldc_capture_drop_kept(LdcCapture *capture);
void ldc_capture_free(LdcCapture *capture);

static inline bool ldc_contents_is_whole(const LdcContents *contents)
{
    return contents->size && contents->received == contents->size;
}
