// Padded buffers on PoCL's CPU devices, whose memory the shim must be able to name.
#pragma once

#include "preload/opencl/calls/call.h"

bool zones_pocl_drives(cl_device_id device);

// `host`, if not NULL, has the `size` bytes between the zones; `contents` gets their address.
cl_mem zones_pocl_new_padded(cl_context context, size_t size, const void *host, char **contents);
