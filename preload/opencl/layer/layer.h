// What passes between the shim and the small library that a loader opens as a layer.
#pragma once

#include "tracepoints/opencl.h"

#define LAYER_FILE "libldchecker-layer.so"
#define LAYER_SHIM_FILE "libldchecker-preload.so"

// Tells the shim which functions lie below the layer, and returns the shim's own. Returns NULL if
// the shim is already a layer of another loader. With NULL for `below`, all later calls fail.
const cl_icd_dispatch *ldchecker_attach_layer(const cl_icd_dispatch *below);
