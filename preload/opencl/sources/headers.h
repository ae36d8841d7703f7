// Finds the files that a kernel source includes, so that the trace can be analyzed without them.
#pragma once

#include "preload/core/builds.h"

// Adds to the build's last unit the working directory and each file that its texts include, through
// the -I folders and -D macros of `options`. An include inside a false #if is taken too.
void headers_collect(struct build *build, const char *options);
