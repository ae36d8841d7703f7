// Words the finding for an overwritten guard zone.
#pragma once

#include "analyzer/rules/report.h"

typedef struct {
    const LdcCommand *command; // after which the zones were checked
    const LdcMemory *memory;
    int64_t first, last; // overwritten bytes, counted from the start of the storage
} LdcHit;

// `writer` wrote them through its argument `index`.
void ldc_hit_attribute(LdcReport *report, const LdcHit *hit, const LdcCommand *writer,
                       size_t index);

// No one launch can be named. `suspects` has two places, each of which may be NULL.
void ldc_hit_report(LdcReport *report, const LdcHit *hit, LdcCommand *const *suspects);
