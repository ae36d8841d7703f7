// Captures: the whole of every argument, before and after the chosen launches.
#pragma once

#include "preload/opencl/sampling/chain.h"

extern const struct rider captures_rider;
