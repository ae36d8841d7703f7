// Copies to, from and between devices. Their samples come from the host's end alone.
#include "preload/core/peek.h"
#include "preload/openmp/offload.h"

// The copy that this thread has begun.
static _Thread_local struct operation copy;

struct end {
    uint64_t handle, offset;
};

static struct end on_device(const void *address)
{
    uintptr_t start = mappings_find(WORD(address));
    return (struct end){start, start ? WORD(address) - start : 0};
}

static void note_upload(struct target *target, const struct data_operation *data)
{
    const struct construct *construct = construct_current();
    uint32_t index = construct_find_item(construct, WORD(data->source), 1);
    if (index < construct->count && index < 64 && (uint64_t)construct->sizes[index] == data->size)
        target->uploaded |= UINT64_C(1) << index;
    // The runtime sets a pointer inside a mapped object. No rule is to hold that against the
    // program.
    if (data->size == sizeof(void *) && !construct_holds(construct, WORD(data->source), data->size))
        mappings_expose(WORD(data->target));
}

void transfers_take(struct target *target, const struct data_operation *data)
{
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    size_t sampled = peek_sample_size(data->size);
    bool is_upload = data->kind == ompt_target_data_transfer_to_device;
    struct device *device = devices_find(is_upload ? data->target_device : data->source_device);
    // The runtime reports a copy between devices as one from a device.
    bool is_download =
        !is_upload && !mappings_find(WORD(data->target)) && !devices_find(data->target_device);
    bool is_done_at_end = device && device->is_host && data->endpoint != ompt_scope_beginend;
    bool is_late = is_download && !is_done_at_end && target && !construct_current()->is_deferred;

    if (data->endpoint & ompt_scope_begin) {
        const void *host = is_upload ? data->source : data->target;
        operation_begin(&copy,
                        is_upload ? TRACE_FUNCTION_target_data_to_device
                                  : TRACE_FUNCTION_target_data_from_device,
                        data->site);
        if (target && (is_upload || is_download))
            mappings_discover(device, WORD(is_upload ? data->target : data->source), WORD(host),
                              data->site);
        if (target && is_upload)
            note_upload(target, data);
        struct end from = is_upload ? (struct end){0, WORD(host)} : on_device(data->source),
                   to = is_download ? (struct end){0, WORD(host)} : on_device(data->target);
        EMIT_CALL(&copy, transfer, .queue = WORD(device),
                  .kind = is_upload     ? TRACE_transfer_write
                          : is_download ? TRACE_transfer_read
                                        : TRACE_transfer_copy,
                  .blocking = !is_late, .source = from.handle, .source_offset = from.offset,
                  .target = to.handle, .target_offset = to.offset, .size = data->size,
                  .sample = peek(words, host, is_upload ? sampled : 0));
    }
    if (!(data->endpoint & ompt_scope_end) || !copy.recorded)
        return;
    if (is_done_at_end)
        operation_write_times(&copy);
    if (!is_late) {
        EMIT(returned, .call = copy.seq,
             .sample = peek(words, data->target, is_download && is_done_at_end ? sampled : 0));
        return;
    }
    target->has_unfinished = true;
    if (target->late_count < MAX_LATE_SAMPLES)
        target->late[target->late_count++] =
            (struct late_sample){copy.seq, 0, TRACE_moment_completion, data->target, sampled};
    regions_note_download(target, WORD(data->target), data->size);
}
