// Takes a process's oldest unfinished command, and its threads' last calls, as it is closed.
#include "analyzer/views/html/stops.h"

#include "analyzer/model/text.h"
#include "analyzer/views/html/sources.h"

enum { MAX_PROCESSES = 64, MAX_CALLS = 64 };

struct LdcStops {
    LdcLanes *lanes;
    json_object *array;
    // Of the process that is being closed. A launch is preferred to an older transfer.
    LdcCommand *oldest;
    uint64_t unfinished;
};

static bool is_preferred(const LdcCommand *command, const LdcCommand *other)
{
    bool is_launch = command->kind == LDC_COMMAND_LAUNCH;
    if (is_launch != (other->kind == LDC_COMMAND_LAUNCH))
        return is_launch;
    return command->serial < other->serial;
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcStops *stops = data;
    if (!ldc_command_is_cut_off(command) || command->is_queued)
        return;
    stops->unfinished++;
    if (stops->oldest && !is_preferred(command, stops->oldest))
        return;
    ldc_command_drop(stops->oldest);
    stops->oldest = ldc_command_hold(command);
}

static json_object *place_to_json(const LdcStops *stops, const LdcProcess *process,
                                  const char *name, const LdcLocation *location, int64_t time)
{
    json_object *object = json_object_new_object();
    ldc_json_add(object, "name", ldc_json_string(name));
    ldc_json_add(object, "site", ldc_json_string(ldc_location_label(location)));
    ldc_json_add(object, "lines", ldc_host_lines_to_json(location, process));
    ldc_json_add(object, "time", json_object_new_int64(ldc_lanes_time(stops->lanes, time)));
    return object;
}

static json_object *command_to_json(const LdcStops *stops, const LdcCommand *command)
{
    const LdcCall *call = &command->call;
    json_object *object =
        place_to_json(stops, call->process, ldc_command_text(command), call->location, call->time);
    ldc_json_add(object, "serial", json_object_new_uint64(command->serial));
    return object;
}

static bool is_open(const LdcLastCall *call)
{
    return call->can_block && !call->has_returned;
}

static json_object *call_to_json(const LdcStops *stops, const LdcProcess *process,
                                 const LdcLastCall *call)
{
    json_object *object =
        place_to_json(stops, process, call->function->name, call->location, call->time);
    ldc_json_add(object, "thread",
                 json_object_new_uint64(ldc_lanes_thread(stops->lanes, process, call->tid)));
    ldc_json_add(object, "open", json_object_new_boolean(is_open(call)));
    return object;
}

// Those that never returned; if there is none, the latest of all.
static json_object *calls_to_json(const LdcStops *stops, const LdcProcess *process)
{
    json_object *array = json_object_new_array();
    const LdcLastCall *latest = NULL;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (void *thread; g_hash_table_iter_next(&threads, NULL, &thread);) {
        const LdcLastCall *call = &((const LdcThread *)thread)->last;
        if (!call->function)
            continue;
        if (!latest || call->time > latest->time)
            latest = call;
        if (is_open(call) && json_object_array_length(array) < MAX_CALLS)
            json_object_array_add(array, call_to_json(stops, process, call));
    }
    if (latest && json_object_array_length(array) == 0)
        json_object_array_add(array, call_to_json(stops, process, latest));
    return array;
}

static void on_process_ended(void *data, LdcProcess *process)
{
    LdcStops *stops = data;
    if (!process->has_end && json_object_array_length(stops->array) < MAX_PROCESSES) {
        json_object *object = json_object_new_object();
        ldc_json_add(object, "process",
                     json_object_new_uint64(ldc_lanes_process(stops->lanes, process)));
        ldc_json_add(object, "unfinished", json_object_new_uint64(stops->unfinished));
        ldc_json_add(object, "command",
                     stops->oldest ? command_to_json(stops, stops->oldest) : NULL);
        ldc_json_add(object, "calls", calls_to_json(stops, process));
        json_object_array_add(stops->array, object);
    }
    g_clear_pointer(&stops->oldest, ldc_command_drop);
    stops->unfinished = 0;
}

LdcStops *ldc_stops_new(LdcModel *model, LdcLanes *lanes)
{
    static const LdcObserver observer = {.retired = on_retired, .process_ended = on_process_ended};
    LdcStops *stops = g_new(LdcStops, 1);
    *stops = (LdcStops){.lanes = lanes, .array = json_object_new_array()};
    ldc_model_subscribe(model, &observer, stops);
    return stops;
}

void ldc_stops_free(LdcStops *stops)
{
    ldc_command_drop(stops->oldest);
    json_object_put(stops->array);
    g_free(stops);
}

json_object *ldc_stops_to_json(const LdcStops *stops)
{
    return json_object_get(stops->array);
}
