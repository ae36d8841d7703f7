// A read, write, copy or fill, in one form for buffers, rectangles, images and shared virtual
// memory.
#pragma once

#include "preload/opencl/calls/commands.h"

// One end of a transfer: an offset in a memory object, or an address.
struct transfer_end {
    cl_mem memory;
    uintptr_t offset;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

struct transfer {
    struct command command;
    enum trace_transfer_kind kind;
    struct transfer_end source, target;
    size_t size;          // of a plain transfer
    const size_t *region; // of a rectangle or image transfer
    const void *pattern;
    size_t pattern_size;

    struct host_transfer host; // the first contiguous bytes on the host's side
};

enum {
    SHAPE_WORDS = 13,  // the region, then each end's origin and pitches
    MAX_PATTERN = 128, // the driver refuses a longer one
};

// The fields of the transfer's event, without its call and its sample. They point into `shape`.
struct trace_transfer transfers_describe(const struct transfer *transfer,
                                         size_t shape[SHAPE_WORDS]);
