// The bytes that a trace holds of an argument: a sample, which lies in a summary, or a capture,
// which lies in a temporary file.
#pragma once

#include "analyzer/model/digests.h"
#include "analyzer/views/diff/spill.h"

// All zeros is none.
typedef struct {
    LdcRange range;    // counted from where the argument points
    LdcSpill *spill;   // NULL where the bytes lie in the summary
    uint64_t position; // of the first, in either
} LdcExcerpt;

// Reads an excerpt through a window of bounded size.
typedef struct {
    LdcExcerpt excerpt;
    LdcRange window;
    const uint8_t *bytes; // of the window
    uint8_t *buffer;
} LdcReader;

enum { LDC_READER_WINDOW = 64 << 10 };

// `summary` holds the bytes of an excerpt that is in no file.
LdcReader ldc_reader_open(const LdcExcerpt *excerpt, const void *summary);
void ldc_reader_clear(LdcReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcReader, ldc_reader_clear)

// At most a window's worth of bytes, good until the next call. NULL unless the excerpt has them
// all.
const uint8_t *ldc_reader_get(LdcReader *reader, LdcRange range);

// Computes the digest of a whole capture, as the shim would have on the device.
LdcDigest ldc_excerpt_digest(const LdcExcerpt *capture);

// Frees the space that a capture takes in its temporary file.
void ldc_excerpt_release(const LdcExcerpt *excerpt);
