// The streaming model of a trace: records go in, and observers hear what the program did.
#pragma once

#include "analyzer/intake/feeder.h"
#include "analyzer/model/process.h"

typedef struct LdcModel LdcModel;

// What the recorder saw, which the trace cannot show. Each text may be NULL.
typedef struct {
    const char *ending;        // how the program ended
    const char *fault;         // why the recording is not whole, a reason on each line
    const char *recorded_rank; // where the others ran unrecorded
    uint64_t processes;        // that made a traced call; 0 where unknown
    uint64_t unrecorded;       // processes that escaped the recording, or outlived it
    bool is_running;           // the recording goes on
} LdcRecordingFacts;

// Counts of what the trace holds, and of what it lacks.
typedef struct {
    uint64_t events, calls, lost_events, extension_calls;
    uint64_t unfollowed_calls; // of functions that the model does not follow, or of graphs
    const char *unadapted;     // why a PyTorch is not followed; interned, or NULL
    const char *missed;        // why some calls are not recorded; interned, or NULL
    uint64_t processes;
    uint64_t unended; // processes that left no end marker
    uint64_t joined;  // processes whose earlier calls are not in the trace
    bool has_losses;  // also where their number is unknown
    bool is_coarse;   // a limit made the order less exact
    LdcRecordingFacts recording;
} LdcTotals;

// `helpers` is the folder of the kernel analysis's executable.
LdcModel *ldc_model_new(LdcSymbols *symbols, const char *helpers);
void ldc_model_free(LdcModel *model);

void ldc_model_subscribe(LdcModel *model, const LdcObserver *observer, void *data);

// Takes over the record. Records come in the order of their times.
void ldc_model_feed(LdcModel *model, LdcRecord *record);

// For a live trace, which has no more events before `time`: stops waiting for the outcome of old
// calls, and tells the observers.
void ldc_model_advance(LdcModel *model, int64_t time);

// Has the model wait for every outcome all the same, so that it ends as it would on a whole trace.
void ldc_model_await_outcomes(LdcModel *model);

// Starts the thread that feeds and advances the model. See feeder.h.
LdcFeeder *ldc_model_start_feeder(LdcModel *model);

void ldc_model_note_recording(LdcModel *model, const LdcRecordingFacts *facts);
bool ldc_model_is_running(const LdcModel *model); // by those facts

// `show` is called before each launch that is simulated on its inputs, which may take long.
void ldc_model_show_simulations(LdcModel *model, void (*show)(void));

// Ends all processes.
const LdcTotals *ldc_model_finish(LdcModel *model);

static inline bool ldc_totals_is_complete(const LdcTotals *totals)
{
    return !totals->has_losses && !totals->unended && !totals->missed && !totals->recording.fault &&
           totals->processes >= totals->recording.processes;
}
