// What the rule on overruns shares with the guard zones, which report under the same rule.
#pragma once

#include "analyzer/rules/report.h"

// The bytes that a pointer argument may reach, counted from it. False where they are unknown.
bool ldc_bounds_find_room(const LdcCommand *command, size_t index, LdcExtent *room);

// "buffer #0 holds 64 ints", for a launch whose parameters are known.
char *ldc_bounds_describe_room(const LdcLaunch *launch, size_t index, uint64_t bytes);

// Whether the kernel's code alone proves an overrun through this argument.
bool ldc_bounds_is_reported(const LdcCommand *command, size_t index, LdcFootprint footprint);

// Reports an access outside the room of this argument.
void ldc_bounds_report(LdcReport *report, const LdcCommand *command, size_t index,
                       LdcDirection direction, const LdcWitness *witness);

// Whether the argument is a bare address, which may be meant for another allocation than it lies
// in.
bool ldc_bounds_is_raw(const LdcCommand *command, size_t index);
