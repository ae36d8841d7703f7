// How a mended copy of a trace says from when on it lacks events.
#pragma once

#include <babeltrace2/babeltrace.h>

#include "analyzer/intake/records.h"

// An entry of the trace's environment, in cycles of its clock.
#define LDC_DAMAGED_SINCE "ldchecker_damaged_since"

// NULL for a stream of a trace without that entry. The caller fills in the `source`.
LdcRecord *ldc_damage_record_of(const bt_stream *stream);
