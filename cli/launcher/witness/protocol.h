// What ldchecker asks of signal-witness, on its standard input.
#pragma once

#include <sys/types.h>

typedef struct {
    // Either: was this signal pending? It is dropped, and the answer is one byte.
    int signal;
    // Or: until the next request, send ldchecker a SIGCONT if this process is no longer stopped.
    pid_t stopped;
} LdcWitnessRequest;
