// What the trace needs of a module's image: a fat binary, a cubin, or PTX.
#pragma once

#include "preload/core/builds.h"

// Adds to the build the whole image, or else only the PTX that a device of that architecture would
// be given. Adds nothing where there is none, or it is too large.
void images_add(struct build *build, const void *image, int architecture, bool is_whole);
