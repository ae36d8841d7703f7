// The variables of driver.h.
#include "preload/opencl/driver.h"

const cl_icd_dispatch *driver_below_layer;
_Atomic(const cl_icd_dispatch *) driver_below_symbols;
_Thread_local bool call_inside, call_is_own;
