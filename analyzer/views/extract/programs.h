// Writes the sources and headers of a build as files that compile on any machine.
#pragma once

#include "analyzer/model/builds.h"
#include "analyzer/views/extract/folder.h"

// Returns the manifest's `program`; NULL, with nothing written, where the trace lacks the build.
// `build` may be NULL.
json_object *ldc_program_write(LdcDraft *draft, const LdcBuild *build);
