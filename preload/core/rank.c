// Takes the rank from the launcher's variables, or else asks the program's own MPI library.
#include "preload/core/rank.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/status.h"
#include "tracepoints/launcher.h"

// Weak references, where wrappers would make a program that looks for MPI believe it is there.
// The profiling names keep these calls out of the counts of the user's own MPI tools.
#define IF_LINKED __attribute__((weak, visibility("default")))
extern int mpi_initialized(int *flag) __asm__("PMPI_Initialized") IF_LINKED;
extern int mpi_finalized(int *flag) __asm__("PMPI_Finalized") IF_LINKED;
extern int mpi_comm_rank(uintptr_t communicator, int *rank) __asm__("PMPI_Comm_rank") IF_LINKED;
extern char open_mpi_world __asm__("ompi_mpi_comm_world") IF_LINKED;
extern char mpich_mark __asm__("MPIR_Dup_fn") IF_LINKED;

enum { MPICH_WORLD = 0x44000000 };

static atomic_bool is_described;

static int32_t ask_library(void)
{
    uintptr_t world = &open_mpi_world ? (uintptr_t)&open_mpi_world : &mpich_mark ? MPICH_WORLD : 0;
    if (!world || !mpi_initialized || !mpi_finalized || !mpi_comm_rank)
        return TRACE_NO_RANK;
    int has_begun = 0, has_ended = 1, rank;
    mpi_initialized(&has_begun);
    mpi_finalized(&has_ended);
    return has_begun && !has_ended && mpi_comm_rank(world, &rank) == 0 ? rank : TRACE_NO_RANK;
}

// The first answer stands: the program may change its environment, and MPI_Finalize ends asking.
static int32_t own_rank(void)
{
    static _Atomic int32_t rank = TRACE_NO_RANK;
    static atomic_bool has_read_variables;
    if (!atomic_exchange(&has_read_variables, true))
        rank = trace_launcher_rank();
    int32_t asked = rank == TRACE_NO_RANK ? ask_library() : TRACE_NO_RANK;
    if (asked != TRACE_NO_RANK)
        rank = asked;
    return rank;
}

bool rank_is_left_out(void)
{
    int32_t wanted = trace_parse_rank(getenv(TRACE_RANK_VARIABLE));
    int32_t rank = wanted == TRACE_NO_RANK ? TRACE_NO_RANK : trace_launcher_rank();
    if (wanted != TRACE_NO_RANK && rank == TRACE_NO_RANK)
        rank = ask_library();
    return rank != TRACE_NO_RANK && rank != wanted;
}

void rank_describe(void)
{
    atomic_store(&is_described, false);
    rank_look_again();
}

void rank_look_again(void)
{
    int32_t rank = own_rank();
    if (rank != TRACE_NO_RANK && !atomic_exchange(&is_described, true))
        EMIT(rank, .rank = (uint32_t)rank);
}

// Where one `record` runs the launcher, the ranks of other hosts are out of its reach.
__attribute__((constructor)) static void count_remote_ranks(void)
{
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"}, {"PMI_SIZE", "MPI_LOCALNRANKS"}};
    ISOLATED;
    for (size_t i = 0; status_page() && i < LENGTH(variables); i++) {
        int32_t all = trace_parse_rank(getenv(variables[i][0]));
        int32_t local = trace_parse_rank(getenv(variables[i][1]));
        if (local > 0 && all > local)
            status_page()->remote_ranks = (uint32_t)(all - local);
    }
}
