// What the rule on races shares with the one on lifetimes.
#pragma once

#include "analyzer/rules/pending.h"

// The storage's accesses that the host has not waited for; NULL where it never had one.
const LdcPending *ldc_races_pending(const LdcStorage *storage);
