// The rank that an MPI launcher gave this process. The shim and the command must agree on it.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define TRACE_RANK_VARIABLE "LDCHECKER_RANK"

enum { TRACE_NO_RANK = -1 };

// TRACE_NO_RANK for NULL, and for anything but a number.
static inline int32_t trace_parse_rank(const char *text)
{
    if (!text || *text < '0' || *text > '9')
        return TRACE_NO_RANK;
    char *end;
    long long rank = strtoll(text, &end, 10);
    return *end || rank > INT32_MAX ? TRACE_NO_RANK : (int32_t)rank;
}

static inline int32_t trace_launcher_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        int32_t rank = trace_parse_rank(getenv(variables[i]));
        if (rank != TRACE_NO_RANK)
            return rank;
    }
    // Slurm comes last, as the others may run inside it. It numbers a batch script too, which is
    // no rank.
    if (getenv("SLURM_JOB_ID") && !getenv("SLURM_STEP_ID"))
        return TRACE_NO_RANK;
    return trace_parse_rank(getenv("SLURM_PROCID"));
}
