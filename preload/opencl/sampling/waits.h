// Makes the trace show how far the sampled launches have come while the program waits for them.
#pragma once

void waits_attach(void);
