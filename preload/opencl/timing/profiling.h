// Attaches all that --timing does: profiling queues, the times of commands, and hashes of
// transfers.
#pragma once

void profiling_attach(void);
