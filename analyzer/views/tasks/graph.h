// Rebuilds OpenMP's tasks and loop chunks, and the order between them, from the runtime's events.
#pragma once

#include "analyzer/apis/openmp/functions.h"
#include "analyzer/model/model.h"
#include "analyzer/views/graphs/work_graph.h"
#include "analyzer/views/stats/distribution.h"

// One OpenMP directive in the source, with the figures of all its runs.
typedef struct {
    const char *name; // static
    const LdcLocation *location;
    char *title;           // "task solve.c:20"
    LdcDistribution times; // of its tasks, its chunks, or its threads' parts

    // Of a loop, summed over its runs.
    const char *schedule; // NULL for other constructs
    uint64_t runs, iterations, threads;
    uint64_t slowest_thread;
    double mean_thread;
} LdcConstruct;

// A time in which one thread worked on one task or chunk without a break.
typedef struct {
    const LdcProcess *process;
    uint32_t tid;
    const LdcConstruct *construct;
    uint64_t task;
    int64_t begin, end;
} LdcStretch;

typedef void LdcStretchTaker(void *data, const LdcStretch *stretch);

// Its figures are whole once the model has finished.
typedef struct {
    uint64_t tasks, dependences, unfinished, regions;
    uint64_t serial;           // nanoseconds outside all constructs
    bool has_unknown_tasks;    // tasks whose creation is not in the trace
    bool has_bulk_dependences; // large sets of dependences were joined in bulk, so a pair may count
                               // twice
    bool has_doacross;
    GPtrArray *constructs; // of LdcConstruct, by first use

    LdcWorkGraph *work;
    LdcStretchTaker *take;
    void *taker;
    GHashTable *processes, *named; // `named`: by name, a table of constructs by label
} LdcTaskGraph;

// Both subscribe to the model. The first adds nodes and edges to `work`; the second makes none.
LdcTaskGraph *ldc_task_graph_new(LdcModel *model, LdcWorkGraph *work);
LdcTaskGraph *ldc_task_graph_new_for_stretches(LdcModel *model, LdcStretchTaker *take, void *data);
void ldc_task_graph_free(LdcTaskGraph *graph);

// Adds sentences on what the graph lacks.
void ldc_task_graph_add_caveats(const LdcTaskGraph *graph, GPtrArray *caveats);

// Whether the call is one of the events that the graph is made from.
static inline bool ldc_is_task_event(const LdcFunction *function)
{
    LdcOpenmpEvent event = ldc_openmp_event(function);
    return event >= LDC_OPENMP_thread_begin && event <= LDC_OPENMP_sync_end;
}
