// OpenCL forbids some uses of one buffer even where they share no byte. Most drivers allow them.
#pragma once

#include "analyzer/rules/report.h"

// Notes an access beside the bytes of a live map for writing.
void ldc_whole_buffers_check_map(LdcReport *report, const LdcAccess *mapped,
                                 const LdcAccess *access);

// Notes an access to a buffer with no order to one to its sub-buffer, or the reverse.
void ldc_whole_buffers_check_order(LdcReport *report, const LdcAccess *access);
