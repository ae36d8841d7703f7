// The rules. Each is defined in the file of its subject, and has a row here.
#pragma once

#include "analyzer/model/observer.h"

typedef enum { LDC_ERROR, LDC_WARNING, LDC_NOTE } LdcSeverity;

typedef struct {
    const char *name;
    LdcSeverity severity;
    // Its data is the LdcReport. NULL where another rule's observer serves both, or none can.
    const LdcObserver *observer;
} LdcRule;

// clang-format off
#define LDC_RULES(RULE) \
    RULE(kernel_writes_read_only) \
    RULE(kernel_reads_write_only) \
    RULE(host_access_violation) \
    RULE(transfer_out_of_bounds) \
    RULE(kernel_out_of_bounds) \
    RULE(use_after_release) \
    RULE(double_release) \
    RULE(arg_unset) \
    RULE(arg_size_mismatch) \
    RULE(uninitialized_read) \
    RULE(race) \
    RULE(use_while_mapped) \
    RULE(host_memory_in_flight) \
    RULE(use_after_unmap) \
    RULE(stale_data) \
    RULE(aliased_arguments) \
    RULE(kernel_race) \
    RULE(barrier_divergence) \
    RULE(misaligned_access) \
    RULE(index_overflow) \
    RULE(kernel_fault) \
    RULE(nan_produced) \
    RULE(leak) \
    RULE(missing_flush) \
    RULE(arg_set_twice) \
    RULE(integer_as_float) \
    RULE(redundant_transfer) \
    RULE(unused_buffer) \
    RULE(host_writes_write_only) \
    RULE(host_reads_read_only) \
    RULE(build_failure) \
    RULE(api_error)
// clang-format on

#define LDC_DECLARE_RULE(name) extern const LdcRule ldc_rule_##name;
LDC_RULES(LDC_DECLARE_RULE)

// Ends with NULL.
extern const LdcRule *const ldc_rules[];

const char *ldc_severity_name(LdcSeverity severity);
