// What the trace needs of a module's image: a fat binary, a cubin, or PTX.
#pragma once

#include "preload/core/builds.h"

enum { MAX_PTX_BYTES = 4 << 20, MAX_IMAGE_BYTES = 48 << 20 };

// 0 for an image that is no cubin.
size_t images_measure_cubin(const void *image);

// Adds to the build the whole image, or else only the part with the PTX that the code on a device
// of that architecture is made from. Adds nothing where there is none, or it is too large.
void images_add(struct build *build, const void *image, int architecture, bool is_whole);
