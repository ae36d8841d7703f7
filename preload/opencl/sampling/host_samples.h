// Samples the host memory of non-blocking transfers, in the call that first tells the program that
// they are complete. Before that call the bytes are not there yet, and after it the program may
// free the memory.
#pragma once

void host_samples_attach(void);
