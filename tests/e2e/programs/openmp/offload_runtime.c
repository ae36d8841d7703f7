// A fake OpenMP runtime, for what LLVM's does not offer on a processor: a device whose memory is
// not the host's, callbacks without their _emi forms, and buffer records.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <omp-tools.h>
#include <string.h>

enum { DEVICE = 0, HOST = 1 };

#define CALL(name, ...) ((ompt_callback_##name##_t)callbacks[ompt_callback_##name])(__VA_ARGS__)

static ompt_callback_t callbacks[64];
static ompt_callback_buffer_request_t request;
static ompt_callback_buffer_complete_t complete;

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback)
{
    if (event >= ompt_callback_target_emi)
        return ompt_set_never;
    callbacks[event] = callback;
    return ompt_set_always;
}

static ompt_set_result_t set_trace_ompt(ompt_device_t *device, unsigned enable, unsigned type)
{
    (void)device, (void)enable, (void)type;
    return ompt_set_always;
}

static int start_trace(ompt_device_t *device, ompt_callback_buffer_request_t on_request,
                       ompt_callback_buffer_complete_t on_complete)
{
    (void)device;
    request = on_request;
    complete = on_complete;
    return 1;
}

static int flush_trace(ompt_device_t *device)
{
    (void)device;
    const ompt_record_ompt_t records[] = {
        {ompt_callback_target, 10, 0, 1,
         .record.target = {.kind = ompt_target, .endpoint = ompt_scope_begin}},
        {ompt_callback_target_data_op, 20, 0, 1,
         .record.target_data_op = {.optype = ompt_target_data_transfer_to_device,
                                   .bytes = 4,
                                   .end_time = 25}},
        {ompt_callback_target_submit, 30, 0, 1, .record.target_kernel = {0, 8, 6, 90}},
    };
    ompt_buffer_t *buffer;
    size_t size;
    request(DEVICE, &buffer, &size);
    if (size < sizeof records)
        return 0;
    memcpy(buffer, records, sizeof records);
    complete(DEVICE, buffer, sizeof records, 0, 1);
    return 1;
}

static int stop_trace(ompt_device_t *device)
{
    (void)device;
    return 1;
}

static ompt_record_ompt_t *get_record_ompt(ompt_buffer_t *buffer, ompt_buffer_cursor_t cursor)
{
    return (ompt_record_ompt_t *)buffer + cursor;
}

static int advance_buffer_cursor(ompt_device_t *device, ompt_buffer_t *buffer, size_t size,
                                 ompt_buffer_cursor_t cursor, ompt_buffer_cursor_t *next)
{
    (void)device, (void)buffer;
    *next = cursor + 1;
    return *next < size / sizeof(ompt_record_ompt_t);
}

static ompt_interface_fn_t look_up(const char *name)
{
#define OFFER(function)                       \
    if (strcmp(name, "ompt_" #function) == 0) \
    return (ompt_interface_fn_t)(function)
    OFFER(set_callback);
    OFFER(set_trace_ompt);
    OFFER(start_trace);
    OFFER(flush_trace);
    OFFER(stop_trace);
    OFFER(get_record_ompt);
    OFFER(advance_buffer_cursor);
    return NULL;
}

int main(void)
{
    ompt_start_tool_result_t *(*start)(unsigned, const char *) =
        dlsym(RTLD_DEFAULT, "ompt_start_tool");
    ompt_start_tool_result_t *tool = start ? start(202011, "fake") : NULL;
    if (!tool || !tool->initialize(look_up, HOST, &tool->tool_data))
        return 1;
    unsigned char bytes[4] = {1, 2, 3, 4};
    void *memory = (void *)0x1000; // to read it would crash
    CALL(device_initialize, DEVICE, "fake", NULL, look_up, NULL);
    CALL(device_load, DEVICE, NULL, -1, NULL, 512, NULL, NULL, 7);
    CALL(target, ompt_target, ompt_scope_begin, DEVICE, NULL, 1, NULL);
    CALL(target_data_op, 1, 1, ompt_target_data_alloc, bytes, HOST, memory, DEVICE, 4, NULL);
    CALL(target_data_op, 1, 2, ompt_target_data_transfer_to_device, bytes, HOST, memory, DEVICE, 4,
         NULL);
    CALL(target_submit, 1, 3, 8);
    CALL(target_data_op, 1, 4, ompt_target_data_transfer_from_device, memory, DEVICE, bytes, HOST,
         4, NULL);
    memset(bytes, 9, sizeof bytes);
    CALL(target_data_op, 1, 5, ompt_target_data_delete, memory, DEVICE, NULL, -1, 0, NULL);
    CALL(target, ompt_target, ompt_scope_end, DEVICE, NULL, 1, NULL);
    CALL(device_unload, DEVICE, 7);
    CALL(device_finalize, DEVICE);
    return 0;
}
