// The folder that the ranks of an MPI job share, where each is recorded by an ldchecker of its own.
#pragma once

#include "cli/folder/folder.h"

#include <stdint.h>

// Takes `directory`/rank-N. Fails if that exists, or if `directory` holds anything but this job.
LdcFolder *ldc_job_claim_rank(const char *directory, int32_t rank, GError **error);

// The number of ranks in the job that this process is a rank of, or 0 if the launcher does not say.
int32_t ldc_job_size(void);
