// The table of the interfaces that a trace can hold.
#pragma once

#include "tracepoints/cuda_functions.h"
#include "tracepoints/opencl_functions.h"
#include "tracepoints/openmp_functions.h"

// A row has the name of the interface's folders in preload/ and analyzer/apis/; F(name, ...) for
// each of its functions; and the same for those that the enumeration `function` labels. CUDA's are
// so many that they have an enumeration of their own. The first row is the analyzer's base
// interface.
// clang-format off
#define TRACE_INTERFACES(ROW, F) \
    ROW(opencl, OPENCL_FUNCTIONS(F, ), OPENCL_FUNCTIONS(F, )) \
    ROW(cuda, CUDA_FUNCTIONS(F), ) \
    ROW(openmp, OPENMP_FUNCTIONS(F, ), OPENMP_FUNCTIONS(F, ))
// clang-format on
