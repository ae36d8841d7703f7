// A temporary file for what would not fit in memory. Several threads may use it at once.
#pragma once

#include "analyzer/model/ranges.h"

// All zeros is one that is not made yet.
typedef struct {
    GMutex lock;
    bool is_open;
    int descriptor;
    uint64_t size, reservations;
    GError *error; // the first failure, after which the contents mean nothing
} LdcSpill;

void ldc_spill_clear(LdcSpill *spill);

// Returns where `size` bytes may be written.
uint64_t ldc_spill_reserve(LdcSpill *spill, uint64_t size);

// Ends a reservation. Call it once for each, with the part of it that was written.
void ldc_spill_release(LdcSpill *spill, LdcRange written);

bool ldc_spill_write(LdcSpill *spill, uint64_t position, const void *bytes, size_t size);
bool ldc_spill_read(LdcSpill *spill, uint64_t position, void *bytes, size_t size);

// False, with the error, if anything has failed.
bool ldc_spill_check(const LdcSpill *spill, GError **error);
