// A one-dimensional image that was made from a buffer is read through that buffer, as PoCL 3.1
// crashes in a copy from such an image.
#pragma once

#include "preload/opencl/sampling/chain.h"

// Returns the buffer behind such an image, and any other argument unchanged.
struct memory_argument buffer_images_unwrap(struct memory_argument argument);
