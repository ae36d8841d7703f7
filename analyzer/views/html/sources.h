// The source texts in the report: the kernels' from the trace, and the host's from their files.
#pragma once

#include "analyzer/model/process.h"
#include "analyzer/views/output.h"

typedef struct LdcSources LdcSources;

LdcSources *ldc_sources_new(void);
void ldc_sources_free(LdcSources *sources);

// The index of the build's texts, or of why there are none. `build` may be NULL.
guint ldc_sources_add(LdcSources *sources, const LdcBuild *build);

// Writes a member of the report's object.
void ldc_sources_write(const LdcSources *sources, FILE *stream);

// The lines around a call, or why they are not shown. Null where the call's line is unknown.
json_object *ldc_host_lines_to_json(const LdcLocation *location, const LdcProcess *process);
