// Which functions of extensions the shim follows. That depends on the revision that a driver has.
#pragma once

#include "preload/opencl/extension.h"

// Sets `enter` and `missing_word` from the name and the platform.
void revisions_choose_entry(struct extension *extension);
