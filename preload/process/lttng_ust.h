// Loads LTTng-UST, and keeps it from disturbing the program that it runs in.
#pragma once

#include "tracepoints/provider.h"

// Called once, before lttng_ust_load().
void lttng_ust_prepare(void);

// Returns once the process is registered with the session daemon; NULL where the provider cannot
// be loaded. Takes no lock of the shim's, as the caller may hold the dynamic linker's.
struct trace_provider *lttng_ust_load(void);

// Registers a forked child.
void lttng_ust_rejoin(const struct trace_provider *provider);
