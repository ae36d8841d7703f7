// Finds data that the host downloads, and then uploads to the same device as it came.
#include "analyzer/views/stats/distribution.h"
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_REMEMBERED = 32 };

typedef struct {
    LdcCommand *download; // held
    uint64_t hashes[2];   // of all the bytes that came down and went up; 0 where unknown
} Trip;

typedef struct {
    GQueue downloads;    // of Trip: the latest ones whose bytes the host may still hold
    GHashTable *uploads; // of Trip, by the upload whose hash and times may yet come
} State;

static void trip_free(void *trip)
{
    ldc_command_drop(((Trip *)trip)->download);
    g_free(trip);
}

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){.uploads = g_hash_table_new_full(NULL, NULL, NULL, trip_free)};
    return state;
}

static void state_free(void *data)
{
    State *state = data;
    g_queue_clear_full(&state->downloads, trip_free);
    g_hash_table_unref(state->uploads);
    g_free(state);
}

static int compare_places(const void *trip, const void *host)
{
    return memcmp(&ldc_waste_host_end(((const Trip *)trip)->download)->region,
                  &((const LdcAccess *)host)->region, sizeof(LdcRegion));
}

// Takes out the download to the same host memory, if there is one.
static Trip *take_download(State *state, const LdcAccess *host)
{
    GList *link = g_queue_find_custom(&state->downloads, host, compare_places);
    Trip *trip = link ? link->data : NULL;
    if (link)
        g_queue_delete_link(&state->downloads, link);
    return trip;
}

// Data may have to pass through the host on its way to another device or context.
static bool brings_back(const LdcCommand *upload, const LdcCommand *download)
{
    return upload->queue->device == download->queue->device &&
           upload->queue->context == download->queue->context && upload->sample &&
           download->sample && g_bytes_equal(upload->sample, download->sample);
}

static void on_ready(void *finder, LdcCommand *command)
{
    const LdcAccess *host = ldc_waste_host_end(command);
    if (!host)
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    Trip *trip = take_download(state, host);
    if (trip && command->kind == LDC_COMMAND_WRITE && !command->was_gated &&
        brings_back(command, trip->download))
        g_hash_table_insert(state->uploads, command, trip);
    else if (trip)
        trip_free(trip);
    if (command->kind != LDC_COMMAND_READ)
        return;
    g_queue_push_head(&state->downloads,
                      g_memdup2(&(Trip){.download = ldc_command_hold(command)}, sizeof(Trip)));
    if (state->downloads.length > MAX_REMEMBERED)
        trip_free(g_queue_pop_tail(&state->downloads));
}

static void on_returned(void *finder, LdcProcess *process, const LdcRecord *record)
{
    const LdcCommand *command = ldc_thread_call(process->thread)->command;
    if (!record->as.outcome.result || !command || !ldc_waste_host_end(command))
        return;
    const State *state = ldc_waste_state(finder, process);
    Trip *trip = g_hash_table_lookup(state->uploads, command);
    if (trip)
        trip->hashes[1] = record->as.outcome.result;
    for (const GList *link = state->downloads.head; !trip && link; link = link->next) {
        if (((const Trip *)link->data)->download == command)
            ((Trip *)link->data)->hashes[0] = record->as.outcome.result;
    }
}

static void on_source_changed(void *finder, LdcCommand *command, GBytes *bytes)
{
    (void)bytes;
    State *state = ldc_waste_state(finder, command->call.process);
    g_hash_table_remove(state->uploads, command);
}

static void on_doubted(void *finder, LdcProcess *process, int64_t since)
{
    (void)since;
    State *state = ldc_waste_state(finder, process);
    g_queue_clear_full(&state->downloads, trip_free);
    g_hash_table_remove_all(state->uploads);
}

// A first few bytes that are all alike, such as a border of zeros, say nothing of the rest.
static bool is_telling(GBytes *sample)
{
    enum { WIDEST_NUMBER = 8 };
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(sample, &size);
    return size > WIDEST_NUMBER && memcmp(bytes, bytes + WIDEST_NUMBER, size - WIDEST_NUMBER) != 0;
}

static void judge(LdcWasteFinder *finder, const LdcCommand *upload, const Trip *trip)
{
    uint64_t size = ldc_region_size(&ldc_waste_host_end(upload)->region);
    bool has_hashes = trip->hashes[0] && trip->hashes[1];
    bool is_certain = has_hashes || g_bytes_get_size(upload->sample) == size;
    if (has_hashes ? trip->hashes[0] != trip->hashes[1]
                   : !is_certain && !is_telling(upload->sample))
        return;
    LdcWaste *waste = ldc_waste_add(finder, &upload->call, is_certain);
    ldc_accumulate(&waste->bytes, size);
    waste->earlier = trip->download->call.location;
    // The host may have a use for the download.
    ldc_waste_add_run(waste, upload);
}

static void on_retired(void *finder, LdcCommand *command)
{
    if (command->kind != LDC_COMMAND_WRITE)
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    const Trip *trip = g_hash_table_lookup(state->uploads, command);
    if (trip)
        judge(finder, command, trip);
    g_hash_table_remove(state->uploads, command);
}

static char *describe(const LdcWaste *waste)
{
    g_autofree char *size = g_format_size_full(waste->bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf("%" PRIu64 " uploads (%s) %s just what the host had downloaded%s",
                           waste->count, size, waste->is_certain ? "are" : "may be",
                           waste->is_certain ? "" : ": only the first bytes were compared");
}

static const LdcObserver observer = {.ready = on_ready,
                                     .returned = on_returned,
                                     .source_changed = on_source_changed,
                                     .doubted = on_doubted,
                                     .retired = on_retired};

const LdcWasteClass ldc_waste_round_trip = {.name = "round-trip",
                                            .observer = &observer,
                                            .state_new = state_new,
                                            .state_free = state_free,
                                            .least_count = 4,
                                            .typical_cost = 5000,
                                            .describe = describe,
                                            .fix = "leave the data on the device, or copy it there",
                                            .at_earlier = "it is downloaded here"};
