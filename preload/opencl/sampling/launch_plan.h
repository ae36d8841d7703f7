// Decides what to read around each launch, and enqueues the reads and the launch as one chain.
#pragma once

#include "preload/opencl/sampling/chain.h"

struct launch;

// A feature that adds commands of its own to the chain, as --guard and --capture do.
struct launch_feature {
    // `number` counts the launches of kernels with this name, from 1.
    bool (*wants)(const struct launch *launch, const char *kernel, uint64_t number);
    // Called before the launch is enqueued and, if the driver took it, again afterwards.
    void (*enqueue)(struct chain *chain);
    // Called instead where no commands can be added, so that the trace can say so.
    void (*skip)(const struct call *launch);
    // Called instead of all those while the program has paused checking. May be NULL.
    void (*pause)(const struct call *launch);
};

// Attaches sampling, unless --sample is `none`.
void launch_plan_attach(void);

// Adds a feature after those that are there. Also attaches sampling, which carries the features'
// results, even if it takes no samples.
void launch_plan_add_feature(const struct launch_feature *feature);
