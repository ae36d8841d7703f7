// This process's rank in an MPI job.
#pragma once

#include <stdbool.h>

// Whether LDCHECKER_RANK names another rank. A process whose rank is not known is recorded.
bool rank_is_left_out(void);

// Writes the rank, if it is known. Follows each description of the process.
void rank_describe(void);

// Writes the rank if it has become known only since then, as it does at MPI_Init. Too slow for
// every call.
void rank_look_again(void);
