// The MPI ranks that have a finding.
#pragma once

#include "analyzer/rules/findings.h"

#include <json.h>

// "rank 2" or "ranks 0-3, 7"; NULL outside an MPI job.
char *ldc_ranks_text(const LdcFinding *finding);

// An ascending array, which is empty outside an MPI job.
json_object *ldc_ranks_to_json(const LdcFinding *finding);
