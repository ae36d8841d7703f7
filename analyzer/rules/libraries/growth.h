// Tells a library's leak, which grows with the run, from its cache or pool, which does not.
#pragma once

#include "analyzer/model/process.h"

// `objects` are live ones of a process that has ended. Returns the set of those that
// come from a place whose objects pile up.
GHashTable *ldc_find_growth(const LdcProcess *process, const GPtrArray *objects);
