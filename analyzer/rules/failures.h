// What the rule on failed calls shares with the one on leaks.
#pragma once

#include "analyzer/model/process.h"

// Whether a fault on the device makes every call of the interface fail at present.
bool ldc_has_sticky_error(const LdcProcess *process, const LdcApi *api);
