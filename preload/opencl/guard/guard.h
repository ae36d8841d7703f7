// Checks the guard zones of each launch's buffers, for --guard.
#pragma once

#include "preload/opencl/sampling/chain.h"

extern const struct rider guards_rider;
