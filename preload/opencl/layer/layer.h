// What passes between the shim and the small library that a loader opens as a layer.
#pragma once

#include "tracepoints/opencl.h"

#define LAYER_FILE "libldchecker-layer.so"
#define LAYER_SHIM_FILE "libldchecker-preload.so"

// Gives the shim's table, or NULL where it has another loader's. NULL takes `below` away for good.
const cl_icd_dispatch *ldchecker_attach_layer(const cl_icd_dispatch *below);
