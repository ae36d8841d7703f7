// What the rules on unordered commands share.
#pragma once

#include "analyzer/rules/findings.h"

// Names the earlier command, and the wait that would order the two.
void ldc_race_advise(LdcFinding *finding, const LdcCommand *earlier, const LdcCommand *later);
