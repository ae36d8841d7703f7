// All that a comparison needs of one launch, in one block that points to nothing of the model's.
// The sample of a transfer has a summary too, as if of a launch with that one argument.
#pragma once

#include "analyzer/model/process.h"
#include "analyzer/views/diff/excerpts.h"
#include "analyzer/views/diff/numbers.h"

// The usual size of a sample, and the largest.
enum { LDC_FIRST_BYTES = 32, LDC_MAX_SAMPLE_BYTES = 4096 };

// A command that wrote memory. Its strings are interned.
typedef struct {
    const char *name; // of a kernel or a function; NULL where no command is known
    uint64_t number;  // of a launch, else 0
    const char *site;
} LdcWriter;

// What was known of an argument's memory when its launch became ready. Ranges count from where
// the argument points.
typedef struct {
    LdcRange extents[2];   // by LdcDirection: all that the launch may touch
    bool reaches_below[2]; // likewise: it may also touch bytes below where the argument points
    uint64_t sure_end;     // up to here, what it reads has surely been written
    uint64_t written_end;  // up to here, it may have been written
    uint64_t valued_size;  // the bytes from 0 to here have surely been written
    uint64_t uploads;      // of a download: a hash of the samples that the memory was given
    bool is_filled;        // the launch writes all of its extent
    bool skips_padding;    // it stores to no padding
    bool may_rewrite;      // what it may write may hold values already
    LdcWriter first_writer, writer; // of the first bytes that it reads, and of any
} LdcHistory;

typedef enum {
    LDC_HOLDS_NOTHING, // unset, unknown, or a handle of something that is not memory
    LDC_HOLDS_VALUE,
    LDC_HOLDS_MEMORY,
    LDC_HOLDS_NULL,
    LDC_HOLDS_LOCAL,
} LdcHolding;

// Bytes within the summary.
typedef struct {
    uint32_t offset, size;
} LdcBlockSpan;

typedef struct {
    const char *name; // interned, or NULL
    LdcHolding holds;
    bool is_typed;
    bool is_input;     // the launch is known to use what it may read
    bool is_disturbed; // another thread's command may have come between the launch and its capture
    bool may_hold_addresses; // of the host's, which differ from run to run
    bool has_digest[2], has_statistics[2];
    LdcMakeup makeup;
    uint8_t float_size;     // of what the statistics count
    uint64_t buffer;        // the N of "buffer #N", where it holds memory
    uint64_t size;          // of local memory; of the whole of a lone download
    size_t element_size;    // where typed
    LdcExcerpt excerpts[2]; // LDC_BEFORE and LDC_AFTER; a value is the first
    LdcBlockSpan marks;     // of one element, where typed; of a large one, only its start
    LdcHistory history;
    struct {
        uint64_t size, hash;
        LdcStatistics statistics;
    } digests[2];
} LdcArgumentSummary;

typedef enum {
    LDC_SUMMARY_LAUNCH,
    LDC_SUMMARY_UPLOAD,        // of bytes that the launch is the first to read
    LDC_SUMMARY_DOWNLOAD,      // of bytes that the launch was the last to write
    LDC_SUMMARY_LONE_DOWNLOAD, // of bytes that no launch is known to have written
} LdcSummaryKind;

// The position of a launch in its run, by which it finds its partner.
typedef struct {
    uint64_t position; // among the run's launches, in the order of their calls
    uint32_t turn;     // which of the rank's processes that launch this kernel made it
    bool is_shared;    // threads or processes launch the kernel in no fixed order
} LdcStanding;

typedef struct {
    size_t size; // of the whole block
    LdcSummaryKind kind;
    const char *kernel, *site; // interned; `kernel` is NULL where unknown
    const char *operator_name; // interned, or NULL
    uint64_t number;
    size_t parameter; // that a transfer's argument stands for
    LdcStanding standing;
    uint64_t pid;
    int64_t time;
    int32_t rank;
    bool is_sure;     // no lost event can have changed its arguments
    bool is_analyzed; // its extents come from the kernel's code, or from its operator
    LdcGrid grid;
    size_t argument_count;
    LdcArgumentSummary arguments[];
} LdcSummary;

// `histories` has one for each argument. So has `captures`, for each moment, unless it is NULL; the
// summary takes those over.
LdcSummary *ldc_summary_new(const LdcCommand *command, LdcStanding standing,
                            const LdcHistory *histories, LdcExcerpt (*captures)[2]);

// These make the summary of a transfer, without its bytes so far. The first is for bytes of one
// argument of a launch, and the second for a download that no launch is known to have written.
LdcSummary *ldc_summary_of_argument(const LdcCommand *command, size_t index, LdcStanding standing);
LdcSummary *ldc_summary_of_download(const LdcCommand *command, uint64_t number,
                                    LdcStanding standing);

// Adds the bytes of `range` to such a summary. The result replaces `summary`, as with realloc().
LdcSummary *ldc_summary_add_sample(LdcSummary *summary, LdcRange range, const void *bytes);

// Also releases the summary's captures. A copy does not own its captures, and is freed with
// g_free().
void ldc_summary_free(LdcSummary *summary);

static inline const uint8_t *ldc_summary_bytes(const LdcSummary *summary, LdcBlockSpan span)
{
    return (const uint8_t *)summary + span.offset;
}

static inline LdcSummary *ldc_summary_copy(const LdcSummary *summary)
{
    return summary ? g_memdup2(summary, summary->size) : NULL;
}

static inline bool ldc_summary_is_transfer(const LdcSummary *summary)
{
    return summary->kind != LDC_SUMMARY_LAUNCH;
}
