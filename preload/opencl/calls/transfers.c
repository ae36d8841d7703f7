// Reads, writes, copies and fills, of buffers, rectangles, images and shared virtual memory.
#include "preload/opencl/calls/transfers.h"

#include "preload/core/peek.h"
#include "preload/opencl/calls/svm.h"
#include "preload/opencl/wrappers.h"

#include <string.h>

typedef uint64_t sample_words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];

static void write_end(size_t *words, const struct transfer_end *end)
{
    if (end->origin)
        memcpy(words, end->origin, 3 * sizeof *words);
    words[3] = end->row_pitch;
    words[4] = end->slice_pitch;
}

static struct trace_list write_shape(size_t words[SHAPE_WORDS], const struct transfer *transfer)
{
    if (!transfer->region)
        return (struct trace_list){0};
    memset(words, 0, SHAPE_WORDS * sizeof *words);
    memcpy(words, transfer->region, 3 * sizeof *words);
    write_end(words + 3, &transfer->source);
    write_end(words + 8, &transfer->target);
    return (struct trace_list){words, SHAPE_WORDS};
}

struct trace_transfer transfers_describe(const struct transfer *transfer, size_t shape[SHAPE_WORDS])
{
    const struct command *command = &transfer->command;
    return (struct trace_transfer){COMMAND_FIELDS(command),
                                   .kind = transfer->kind,
                                   .blocking = command->blocking,
                                   .source = WORD(transfer->source.memory),
                                   .source_offset = transfer->source.offset,
                                   .target = WORD(transfer->target.memory),
                                   .target_offset = transfer->target.offset,
                                   .size = transfer->size,
                                   .shape = write_shape(shape, transfer)};
}

static bool find_end(const struct transfer_end *end, struct memory *memory)
{
    return end->memory ? memory_find(end->memory, memory)
                       : svm_find((const void *)end->offset, memory);
}

static void locate_host_bytes(struct transfer *transfer, const struct transfer_end *host,
                              const struct memory *device)
{
    const size_t *region = transfer->region, *origin = host->origin;
    uintptr_t address = host->offset;
    if (region && origin) {
        size_t row = host->row_pitch ? host->row_pitch : region[0];
        size_t slice = host->slice_pitch ? host->slice_pitch : row * region[1];
        address += origin[0] + origin[1] * row + origin[2] * slice;
    }
    size_t unit = device->kind == TRACE_memory_image ? device->image[IMAGE_ELEMENT_SIZE] : 1;
    transfer->host.memory = host->offset ? (const void *)address : NULL;
    transfer->host.size = region ? region[0] * unit : transfer->size;
}

static void begin(struct transfer *transfer, uint64_t *words)
{
    HOOKS_RUN(transfer_begins, transfer);
    struct memory source, target;
    bool knows_target =
        transfer->kind != TRACE_transfer_read && find_end(&transfer->target, &target);
    struct trace_bytes sample = {0};
    if (!recorder_is_on()) {
        // Nothing to sample.
    } else if (transfer->kind == TRACE_transfer_fill) {
        sample = peek(words, transfer->pattern, transfer->pattern_size);
    } else if (transfer->kind == TRACE_transfer_write && knows_target) {
        locate_host_bytes(transfer, &transfer->source, &target);
        // A rectangle's first byte is only as valid as its origin and pitches.
        sample = (transfer->source.origin ? peek_checked : peek)(
            words, transfer->host.memory, peek_sample_size(transfer->host.size));
        transfer->host.is_write = true;
        transfer->host.written = sample;
    } else if (transfer->kind == TRACE_transfer_read && find_end(&transfer->source, &source)) {
        locate_host_bytes(transfer, &transfer->target, &source);
        HOOKS_RUN(download_begins, transfer);
    }

    size_t shape[SHAPE_WORDS];
    struct command *command = &transfer->command;
    struct trace_transfer fields = transfers_describe(transfer, shape);
    fields.function = command->call->function;
    fields.site = WORD(command->call->site);
    fields.sample = sample;
    EMIT_CALL_FIELDS(command->call, transfer, fields);
    const struct changed_bytes changed = {transfer->target.memory, transfer->target.offset,
                                          transfer->size};
    command->changed = knows_target && changed.memory && !transfer->region ? &changed : NULL;
    if (transfer->kind == TRACE_transfer_read)
        command_begin(command, WRITES_NOTHING);
    else
        command_begin(command, knows_target ? target.number : WRITES_ANYTHING);
    command->changed = NULL;
}

static cl_int end(struct transfer *transfer, uint64_t *words)
{
    struct command *command = &transfer->command;
    struct host_transfer *host = &transfer->host;
    if (command->call->status != CL_SUCCESS || !host->memory)
        return command_end(command);

    if (!command->blocking) {
        host->event = command->event ? *command->event : NULL;
        command->deferred = host;
    }
    command_end(command);
    HOOKS_RUN(transfer_enqueued, transfer);
    if (command->blocking && !host->is_write)
        call_return(command->call, peek(words, host->memory, peek_sample_size(host->size)));
    return CL_SUCCESS;
}

// The body of a wrapper: `forward` is the call to the driver, the rest describes the transfer.
#define TRANSFER(forward, is_blocking, ...)                                       \
    sample_words words;                                                           \
    struct transfer transfer = {.command = COMMAND_OF(is_blocking), __VA_ARGS__}; \
    begin(&transfer, words);                                                      \
    forward;                                                                      \
    return end(&transfer, words)

cl_int wrap_clEnqueueReadBuffer(struct call *call, cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_read, size_t offset, size_t size, void *ptr,
                                ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueReadBuffer(call, command_queue, buffer, blocking_read, offset, size,
                                         ptr, ENQUEUE_ARGUMENTS),
             blocking_read, .kind = TRACE_transfer_read, .size = size,
             .source = {.memory = buffer, .offset = offset}, .target = {.offset = WORD(ptr)});
}

cl_int wrap_clEnqueueWriteBuffer(struct call *call, cl_command_queue command_queue, cl_mem buffer,
                                 cl_bool blocking_write, size_t offset, size_t size,
                                 const void *ptr, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueWriteBuffer(call, command_queue, buffer, blocking_write, offset, size,
                                          ptr, ENQUEUE_ARGUMENTS),
             blocking_write, .kind = TRACE_transfer_write, .size = size,
             .source = {.offset = WORD(ptr)}, .target = {.memory = buffer, .offset = offset});
}

cl_int wrap_clEnqueueCopyBuffer(struct call *call, cl_command_queue command_queue,
                                cl_mem src_buffer, cl_mem dst_buffer, size_t src_offset,
                                size_t dst_offset, size_t size, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueCopyBuffer(call, command_queue, src_buffer, dst_buffer, src_offset,
                                         dst_offset, size, ENQUEUE_ARGUMENTS),
             CL_FALSE, .kind = TRACE_transfer_copy, .size = size,
             .source = {.memory = src_buffer, .offset = src_offset},
             .target = {.memory = dst_buffer, .offset = dst_offset});
}

cl_int wrap_clEnqueueFillBuffer(struct call *call, cl_command_queue command_queue, cl_mem buffer,
                                const void *pattern, size_t pattern_size, size_t offset,
                                size_t size, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueFillBuffer(call, command_queue, buffer, pattern, pattern_size, offset,
                                         size, ENQUEUE_ARGUMENTS),
             CL_FALSE, .kind = TRACE_transfer_fill, .size = size, .pattern = pattern,
             .pattern_size = pattern_size <= MAX_PATTERN ? pattern_size : 0,
             .target = {.memory = buffer, .offset = offset});
}

cl_int wrap_clEnqueueReadBufferRect(struct call *call, cl_command_queue command_queue,
                                    cl_mem buffer, cl_bool blocking_read,
                                    const size_t *buffer_origin, const size_t *host_origin,
                                    const size_t *region, size_t buffer_row_pitch,
                                    size_t buffer_slice_pitch, size_t host_row_pitch,
                                    size_t host_slice_pitch, void *ptr, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueReadBufferRect(call, command_queue, buffer, blocking_read,
                                             buffer_origin, host_origin, region, buffer_row_pitch,
                                             buffer_slice_pitch, host_row_pitch, host_slice_pitch,
                                             ptr, ENQUEUE_ARGUMENTS),
             blocking_read, .kind = TRACE_transfer_read, .region = region,
             .source = {buffer, 0, buffer_origin, buffer_row_pitch, buffer_slice_pitch},
             .target = {NULL, WORD(ptr), host_origin, host_row_pitch, host_slice_pitch});
}

cl_int wrap_clEnqueueWriteBufferRect(struct call *call, cl_command_queue command_queue,
                                     cl_mem buffer, cl_bool blocking_write,
                                     const size_t *buffer_origin, const size_t *host_origin,
                                     const size_t *region, size_t buffer_row_pitch,
                                     size_t buffer_slice_pitch, size_t host_row_pitch,
                                     size_t host_slice_pitch, const void *ptr, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueWriteBufferRect(call, command_queue, buffer, blocking_write,
                                              buffer_origin, host_origin, region, buffer_row_pitch,
                                              buffer_slice_pitch, host_row_pitch, host_slice_pitch,
                                              ptr, ENQUEUE_ARGUMENTS),
             blocking_write, .kind = TRACE_transfer_write, .region = region,
             .source = {NULL, WORD(ptr), host_origin, host_row_pitch, host_slice_pitch},
             .target = {buffer, 0, buffer_origin, buffer_row_pitch, buffer_slice_pitch});
}

cl_int wrap_clEnqueueCopyBufferRect(struct call *call, cl_command_queue command_queue,
                                    cl_mem src_buffer, cl_mem dst_buffer, const size_t *src_origin,
                                    const size_t *dst_origin, const size_t *region,
                                    size_t src_row_pitch, size_t src_slice_pitch,
                                    size_t dst_row_pitch, size_t dst_slice_pitch,
                                    ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueCopyBufferRect(
                 call, command_queue, src_buffer, dst_buffer, src_origin, dst_origin, region,
                 src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch, ENQUEUE_ARGUMENTS),
             CL_FALSE, .kind = TRACE_transfer_copy, .region = region,
             .source = {src_buffer, 0, src_origin, src_row_pitch, src_slice_pitch},
             .target = {dst_buffer, 0, dst_origin, dst_row_pitch, dst_slice_pitch});
}

cl_int wrap_clEnqueueReadImage(struct call *call, cl_command_queue command_queue, cl_mem image,
                               cl_bool blocking_read, const size_t *origin, const size_t *region,
                               size_t row_pitch, size_t slice_pitch, void *ptr, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueReadImage(call, command_queue, image, blocking_read, origin, region,
                                        row_pitch, slice_pitch, ptr, ENQUEUE_ARGUMENTS),
             blocking_read, .kind = TRACE_transfer_read, .region = region,
             .source = {.memory = image, .origin = origin},
             .target = {NULL, WORD(ptr), NULL, row_pitch, slice_pitch});
}

cl_int wrap_clEnqueueWriteImage(struct call *call, cl_command_queue command_queue, cl_mem image,
                                cl_bool blocking_write, const size_t *origin, const size_t *region,
                                size_t input_row_pitch, size_t input_slice_pitch, const void *ptr,
                                ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueWriteImage(call, command_queue, image, blocking_write, origin, region,
                                         input_row_pitch, input_slice_pitch, ptr,
                                         ENQUEUE_ARGUMENTS),
             blocking_write, .kind = TRACE_transfer_write, .region = region,
             .source = {NULL, WORD(ptr), NULL, input_row_pitch, input_slice_pitch},
             .target = {.memory = image, .origin = origin});
}

// The colour is not what the image will hold, which depends on its format, so it is no sample.
cl_int wrap_clEnqueueFillImage(struct call *call, cl_command_queue command_queue, cl_mem image,
                               const void *fill_color, const size_t *origin, const size_t *region,
                               ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueFillImage(call, command_queue, image, fill_color, origin, region,
                                        ENQUEUE_ARGUMENTS),
             CL_FALSE, .kind = TRACE_transfer_fill, .region = region,
             .target = {.memory = image, .origin = origin});
}

cl_int wrap_clEnqueueCopyImage(struct call *call, cl_command_queue command_queue, cl_mem src_image,
                               cl_mem dst_image, const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueCopyImage(call, command_queue, src_image, dst_image, src_origin,
                                        dst_origin, region, ENQUEUE_ARGUMENTS),
             CL_FALSE, .kind = TRACE_transfer_copy, .region = region,
             .source = {.memory = src_image, .origin = src_origin},
             .target = {.memory = dst_image, .origin = dst_origin});
}

cl_int wrap_clEnqueueCopyImageToBuffer(struct call *call, cl_command_queue command_queue,
                                       cl_mem src_image, cl_mem dst_buffer,
                                       const size_t *src_origin, const size_t *region,
                                       size_t dst_offset, ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueCopyImageToBuffer(call, command_queue, src_image, dst_buffer,
                                                src_origin, region, dst_offset, ENQUEUE_ARGUMENTS),
             CL_FALSE, .kind = TRACE_transfer_copy, .region = region,
             .source = {.memory = src_image, .origin = src_origin},
             .target = {.memory = dst_buffer, .offset = dst_offset});
}

cl_int wrap_clEnqueueCopyBufferToImage(struct call *call, cl_command_queue command_queue,
                                       cl_mem src_buffer, cl_mem dst_image, size_t src_offset,
                                       const size_t *dst_origin, const size_t *region,
                                       ENQUEUE_PARAMETERS)
{
    TRANSFER(forward_clEnqueueCopyBufferToImage(call, command_queue, src_buffer, dst_image,
                                                src_offset, dst_origin, region, ENQUEUE_ARGUMENTS),
             CL_FALSE, .kind = TRACE_transfer_copy, .region = region,
             .source = {.memory = src_buffer, .offset = src_offset},
             .target = {.memory = dst_image, .origin = dst_origin});
}

static bool is_on_device(const void *pointer)
{
    struct memory memory;
    return svm_find(pointer, &memory) && memory.usm != TRACE_MEMORY_USM_HOST;
}

static enum trace_transfer_kind kind_of_svm_copy(const void *target, const void *source)
{
    bool to_device = is_on_device(target), from_device = is_on_device(source);
    if (to_device == from_device)
        return TRACE_transfer_copy;
    return to_device ? TRACE_transfer_write : TRACE_transfer_read;
}

#define DEFINE_SVM_COPY(name, blocking)                                                     \
    cl_int wrap_##name(struct call *call, cl_command_queue command_queue, cl_bool blocking, \
                       void *dst_ptr, const void *src_ptr, size_t size, ENQUEUE_PARAMETERS) \
    {                                                                                       \
        TRANSFER(forward_##name(call, command_queue, blocking, dst_ptr, src_ptr, size,      \
                                ENQUEUE_ARGUMENTS),                                         \
                 blocking, .kind = kind_of_svm_copy(dst_ptr, src_ptr), .size = size,        \
                 .source = {.offset = WORD(src_ptr)}, .target = {.offset = WORD(dst_ptr)}); \
    }
DEFINE_SVM_COPY(clEnqueueSVMMemcpy, blocking_copy)
DEFINE_SVM_COPY(clEnqueueMemcpyINTEL, blocking)

#define DEFINE_SVM_FILL(name, pointer)                                                            \
    cl_int wrap_##name(struct call *call, cl_command_queue command_queue, void *(pointer),        \
                       const void *pattern, size_t pattern_size, size_t size, ENQUEUE_PARAMETERS) \
    {                                                                                             \
        TRANSFER(forward_##name(call, command_queue, pointer, pattern, pattern_size, size,        \
                                ENQUEUE_ARGUMENTS),                                               \
                 CL_FALSE, .kind = TRACE_transfer_fill, .size = size, .pattern = pattern,         \
                 .pattern_size = pattern_size <= MAX_PATTERN ? pattern_size : 0,                  \
                 .target = {.offset = WORD(pointer)});                                            \
    }
DEFINE_SVM_FILL(clEnqueueSVMMemFill, svm_ptr)
DEFINE_SVM_FILL(clEnqueueMemFillINTEL, dst_ptr)

cl_int wrap_clEnqueueMemsetINTEL(struct call *call, cl_command_queue command_queue, void *dst_ptr,
                                 cl_int value, size_t size, ENQUEUE_PARAMETERS)
{
    TRANSFER(
        forward_clEnqueueMemsetINTEL(call, command_queue, dst_ptr, value, size, ENQUEUE_ARGUMENTS),
        CL_FALSE, .kind = TRACE_transfer_fill, .size = size, .pattern = &(uint8_t){(uint8_t)value},
        .pattern_size = 1, .target = {.offset = WORD(dst_ptr)});
}
