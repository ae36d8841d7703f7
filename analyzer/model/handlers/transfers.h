// Turns the records of transfers, maps and unmaps into commands.
#pragma once

#include "analyzer/model/process.h"

// The words of a transfer's `shape`: the region, then each end's origin and pitches.
enum {
    LDC_SHAPE_SOURCE = 3,
    LDC_SHAPE_TARGET = 8,
    LDC_SHAPE_ROW_PITCH = 3,
    LDC_SHAPE_SLICE_PITCH = 4
};

// The pinned allocation that bounds a transfer's host memory at `address`, or NULL.
const LdcMemory *ldc_transfer_find_pinned(const LdcCall *call, uint64_t address);

void ldc_take_transfer(const LdcCall *call);
void ldc_take_map(const LdcCall *call);
void ldc_take_unmap(const LdcCall *call);
