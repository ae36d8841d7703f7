// The records that a device writes of its own work, into buffers that it asks the tool for.
#include "preload/openmp/offload.h"

#include <stdlib.h>

enum { BUFFER_BYTES = 16384 };

static struct tracer {
    ompt_device_t *device;
    ompt_get_record_ompt_t get;
    ompt_advance_buffer_cursor_t advance;
    ompt_flush_trace_t flush;
    ompt_stop_trace_t stop;
} tracers[MAX_DEVICES];

static void on_request(int number, ompt_buffer_t **buffer, size_t *size)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    EMIT_OMPT(buffer_request, NULL, (uint64_t)number, *size);
}

static void tell(const ompt_record_ompt_t *record)
{
    const ompt_record_target_t *target = &record->record.target;
    const ompt_record_target_data_op_t *data = &record->record.target_data_op;
    const ompt_record_target_kernel_t *kernel = &record->record.target_kernel;
    ompt_callbacks_t type = record->type;
    if (type == ompt_callback_target || type == ompt_callback_target_emi)
        EMIT_OMPT(buffer_record_target, target->codeptr_ra, target->kind, target->endpoint,
                  record->target_id, record->time);
    else if (type == ompt_callback_target_data_op || type == ompt_callback_target_data_op_emi)
        EMIT_OMPT(buffer_record_data, data->codeptr_ra, data->optype, data->bytes,
                  record->target_id, record->time, data->end_time);
    else if (type == ompt_callback_target_submit || type == ompt_callback_target_submit_emi)
        EMIT_OMPT(buffer_record_submit, NULL, kernel->requested_num_teams,
                  kernel->granted_num_teams, record->target_id, record->time, kernel->end_time);
}

static void on_complete(int number, ompt_buffer_t *buffer, size_t size, ompt_buffer_cursor_t cursor,
                        int is_ours)
{
    EMIT_OMPT(buffer_complete, NULL, (uint64_t)number, size);
    const struct tracer *tracer = number >= 0 && number < MAX_DEVICES ? &tracers[number] : NULL;
    for (bool has_more = tracer && tracer->get && size; has_more;) {
        const ompt_record_ompt_t *record = tracer->get(buffer, cursor);
        if (record)
            tell(record);
        has_more = tracer->advance(tracer->device, buffer, size, cursor, &cursor);
    }
    if (is_ours)
        free(buffer);
}

void records_start(int number, ompt_device_t *device, ompt_function_lookup_t lookup)
{
#define LOOK_UP(name) (ompt_##name##_t) lookup("ompt_" #name)
    ompt_set_trace_ompt_t enable = LOOK_UP(set_trace_ompt);
    ompt_start_trace_t start = LOOK_UP(start_trace);
    struct tracer tracer = {device, LOOK_UP(get_record_ompt), LOOK_UP(advance_buffer_cursor),
                            LOOK_UP(flush_trace), LOOK_UP(stop_trace)};
    if (!enable || !start || !tracer.get || !tracer.advance || !tracer.flush || !tracer.stop)
        return;
    tracers[number] = tracer;
    enable(device, true, 0); // every kind of record
    if (!start(device, on_request, on_complete))
        tracers[number].stop = NULL;
}

void records_stop(int number)
{
    struct tracer *tracer = &tracers[number];
    if (!tracer->stop)
        return;
    tracer->flush(tracer->device);
    tracer->stop(tracer->device);
    tracer->stop = NULL;
}
