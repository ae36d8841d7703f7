// Finds uploads of what the device holds already.
#include "analyzer/model/text.h"
#include "analyzer/views/stats/distribution.h"
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_REMEMBERED = 16 }; // uploads to separate parts of one storage

// Bytes that nothing has written since they came from the host. Reference-counted.
typedef struct Upload {
    LdcRegion region;
    GBytes *sample;
    uint64_t hash; // of them all; 0 where unknown
    const LdcLocation *location;
    // The upload that it replaced, if their samples are equal. Kept until its command is retired.
    struct Upload *earlier;
} Upload;

typedef struct {
    GHashTable *uploads; // a GPtrArray of Upload for each storage, by number
    GHashTable *open;    // the Upload of each command whose hash and times may yet come
} State;

static void upload_drop(void *upload);

static void upload_clear(void *data)
{
    Upload *upload = data;
    g_bytes_unref(upload->sample);
    g_clear_pointer(&upload->earlier, upload_drop);
}

static void upload_drop(void *upload)
{
    g_rc_box_release_full(upload, upload_clear);
}

static void upload_close(void *upload)
{
    g_clear_pointer(&((Upload *)upload)->earlier, upload_drop);
    upload_drop(upload);
}

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                     g_hash_table_new_full(NULL, NULL, NULL, upload_close)};
    return state;
}

static void state_free(void *data)
{
    State *state = data;
    g_hash_table_unref(state->uploads);
    g_hash_table_unref(state->open);
    g_free(state);
}

static GPtrArray *uploads_to(const State *state, const LdcMemory *memory)
{
    return g_hash_table_lookup(state->uploads, LDC_KEY(memory->storage->number));
}

static Upload *remember(State *state, const LdcMemory *memory, Upload upload)
{
    GPtrArray *uploads = uploads_to(state, memory);
    if (!uploads) {
        uploads = g_ptr_array_new_with_free_func(upload_drop);
        g_hash_table_insert(state->uploads, LDC_KEY(memory->storage->number), uploads);
    }
    if (uploads->len == MAX_REMEMBERED)
        g_ptr_array_remove_index(uploads, 0);
    g_bytes_ref(upload.sample);
    Upload *copy = g_rc_box_dup(sizeof upload, &upload);
    g_ptr_array_add(uploads, copy);
    return copy;
}

static void overwrite(State *state, const LdcAccess *access)
{
    GPtrArray *uploads = uploads_to(state, access->memory);
    for (guint i = uploads ? uploads->len : 0; i-- > 0;) {
        const Upload *upload = uploads->pdata[i];
        if (!access->is_valid || ldc_ranges_overlap(upload->region.bounds, access->region.bounds))
            g_ptr_array_remove_index(uploads, i);
    }
}

// Whether the trace shows every change of the memory.
static bool is_followed(const LdcProcess *process, const LdcMemory *memory)
{
    return memory->storage->views && !(memory->flags & LDC_MEMORY_USE_HOST) &&
           ldc_process_written(process, memory);
}

static bool is_comparable(const LdcCommand *command)
{
    // Behind a user event, the source may be filled only after it was sampled.
    if (command->kind != LDC_COMMAND_WRITE || !command->sample || command->was_gated)
        return false;
    const LdcAccess *target = &command->accesses[1];
    return target->is_valid && target->memory && is_followed(command->call.process, target->memory);
}

// Gives a new reference, or NULL.
static Upload *find_alike(const State *state, const LdcAccess *target, GBytes *sample)
{
    const GPtrArray *uploads = uploads_to(state, target->memory);
    for (guint i = 0; uploads && i < uploads->len; i++) {
        Upload *upload = uploads->pdata[i];
        if (memcmp(&upload->region, &target->region, sizeof upload->region) == 0 &&
            g_bytes_equal(upload->sample, sample))
            return g_rc_box_acquire(upload);
    }
    return NULL;
}

static void on_ready(void *finder, LdcCommand *command)
{
    State *state = ldc_waste_state(finder, command->call.process);
    if (is_comparable(command)) {
        const LdcAccess *target = &command->accesses[1];
        Upload upload = {.region = target->region,
                         .sample = command->sample,
                         .location = command->call.location,
                         .earlier = find_alike(state, target, command->sample)};
        overwrite(state, target);
        g_hash_table_insert(state->open, command,
                            g_rc_box_acquire(remember(state, target->memory, upload)));
        return;
    }
    for (size_t i = 0; i < command->access_count; i++) {
        if (command->accesses[i].memory && command->accesses[i].direction == LDC_WRITE)
            overwrite(state, &command->accesses[i]);
    }
}

static void on_returned(void *finder, LdcProcess *process, const LdcRecord *record)
{
    if (!record->as.outcome.result)
        return;
    const State *state = ldc_waste_state(finder, process);
    Upload *upload = g_hash_table_lookup(state->open, ldc_thread_call(process->thread)->command);
    if (upload)
        upload->hash = record->as.outcome.result;
}

static void on_doubted(void *finder, LdcProcess *process, int64_t since)
{
    (void)since;
    g_hash_table_remove_all(((State *)ldc_waste_state(finder, process))->open);
}

static void on_enqueued(void *finder, LdcCommand *command)
{
    bool may_write_any =
        command->kind == LDC_COMMAND_LAUNCH && ldc_command_api(command)->reaches_all_memory;
    if (command->discards || may_write_any || !command->is_ordered) {
        State *state = ldc_waste_state(finder, command->call.process);
        g_hash_table_remove_all(state->uploads);
    }
}

static void on_source_changed(void *finder, LdcCommand *command, GBytes *bytes)
{
    (void)bytes;
    State *state = ldc_waste_state(finder, command->call.process);
    g_hash_table_remove(state->open, command);
    if (command->accesses[1].memory)
        overwrite(state, &command->accesses[1]);
}

static void judge(LdcWasteFinder *finder, const LdcCommand *command, Upload *upload)
{
    uint64_t size = ldc_region_size(&upload->region);
    bool is_whole = g_bytes_get_size(upload->sample) == size, is_certain = is_whole || upload->hash;
    if (!is_whole && upload->hash != upload->earlier->hash)
        return;
    // A sample is only the start of an image's first row, which is often the same in different
    // images.
    if (!is_certain && command->accesses[1].memory->kind == LDC_MEMORY_IMAGE)
        return;
    LdcWaste *waste = ldc_waste_add(finder, &command->call, is_certain);
    ldc_accumulate(&waste->bytes, size);
    upload->location = upload->earlier->location;
    if (!waste->earlier)
        waste->earlier = upload->location;
    ldc_waste_add_run(waste, command);
}

static void on_retired(void *finder, LdcCommand *command)
{
    if (command->kind != LDC_COMMAND_WRITE)
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    Upload *upload = g_hash_table_lookup(state->open, command);
    if (upload && upload->earlier)
        judge(finder, command, upload);
    g_hash_table_remove(state->open, command);
}

static void on_memory_made(void *finder, LdcProcess *process, LdcMemory *memory, GBytes *contents)
{
    if (contents && memory->kind == LDC_MEMORY_BUFFER && is_followed(process, memory))
        remember(ldc_waste_state(finder, process), memory,
                 (Upload){.region.bounds = memory->range,
                          .sample = contents,
                          .location = memory->object.created});
}

static void on_object_released(void *finder, const LdcCall *call, LdcObject *object)
{
    const LdcMemory *memory = (const LdcMemory *)object;
    if (object->kind == LDC_OBJECT_MEMORY && memory->storage->views == 1) {
        State *state = ldc_waste_state(finder, call->process);
        g_hash_table_remove(state->uploads, LDC_KEY(memory->storage->number));
    }
}

static char *describe(const LdcWaste *waste)
{
    g_autofree char *size = g_format_size_full(waste->bytes, G_FORMAT_SIZE_IEC_UNITS);
    const char *verb = !waste->is_certain ? "may be" : waste->count == 1 ? "is" : "are";
    return g_strdup_printf("%" PRIu64 " upload%s (%s) %s unchanged data%s", waste->count,
                           ldc_plural(waste->count), size, verb,
                           waste->is_certain ? ", which the device holds already"
                                             : ": only the first bytes were compared");
}

static const LdcObserver observer = {.enqueued = on_enqueued,
                                     .ready = on_ready,
                                     .returned = on_returned,
                                     .doubted = on_doubted,
                                     .source_changed = on_source_changed,
                                     .retired = on_retired,
                                     .memory_made = on_memory_made,
                                     .object_released = on_object_released};

const LdcWasteClass ldc_waste_upload = {.name = "unchanged-upload",
                                        .observer = &observer,
                                        .state_new = state_new,
                                        .state_free = state_free,
                                        .least_count = 1,
                                        .typical_cost = 5000,
                                        .describe = describe,
                                        .fix = "upload only when the data has changed",
                                        .at_earlier = "the first one is here"};
