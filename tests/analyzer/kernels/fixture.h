// Compiles kernels for the tests, and asks about their launches in few words.
#pragma once

#include "analyzer/kernels/kernels.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST_ARGUMENTS = 12 };

extern const LdcTarget test_target;

typedef struct {
    LdcInvocation invocation;
    LdcArgumentValue arguments[MOST_ARGUMENTS];
    uint8_t bytes[MOST_ARGUMENTS][128];
} Launch;

// The fixture owns the programs and launches until release_fixture, a cmocka teardown.
LdcCode *analyze_units(const LdcUnit *units, size_t count, const LdcTarget *target, GError **error);
LdcCode *analyze(const char *source, const char *options);
int release_fixture(void **state);

// A launch in one dimension; `local` may be 0. Arguments are unknown until they are set.
Launch *launch_kernel(LdcCode *code, const char *name, uint64_t global, uint64_t local);

// The same for a kernel named k.
Launch *launch_source(const char *source, uint64_t global, uint64_t local);

void set_bytes(Launch *launch, size_t parameter, const void *bytes, size_t size);
void set_int(Launch *launch, size_t parameter, int32_t value);
void set_float(Launch *launch, size_t parameter, float value);

// These give text, valid until the next call, so that a failure shows the whole answer.

// As "reads 0..40, writes any", "nothing" or "lost".
const char *footprint(const Launch *launch, size_t parameter);

// As "none", "unknown", "item 7,0,0 at 28..32" or "maybe item 0,0,0 at any".
const char *find(const Launch *launch, size_t parameter, LdcDirection direction, LdcExtent within);
const char *find_first_read(const Launch *launch, size_t parameter, LdcExtent within);

// Each store's line and where its NaN can come from, as "3: passes, 4: makes constant".
const char *stores_to(const Launch *launch, size_t parameter, LdcExtent within);

static inline LdcExtent past(int64_t size)
{
    return (LdcExtent){size, INT64_MAX};
}

#define BEFORE_START ((LdcExtent){INT64_MIN, 0})
