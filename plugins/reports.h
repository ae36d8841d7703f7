// The files in a trace folder that cover the whole of a run under --keep.
#pragma once

#define LDC_CHECK_REPORT "ldchecker-check"
#define LDC_STATS_REPORT "ldchecker-stats"
