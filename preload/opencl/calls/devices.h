// Devices: their versions and extensions, which sources test, and their limits.
#pragma once

#include "tracepoints/opencl.h"

// Describes a valid device, the first time that it is met.
void devices_note(cl_device_id handle);
