// Follows writes in the order in which commands become ready.
#include "analyzer/views/diff/write_log.h"

#include <string.h>

enum { MAX_WRITES = 8 };

// The launch that computed some bytes, perhaps in other memory from which they were copied.
typedef struct {
    GBytes *argument; // an LdcSummary; NULL for no launch
    LdcRange range;
    int64_t base; // where the argument would point
    bool is_filled;
} Origin;

typedef struct {
    LdcRange range;
    uint64_t contents; // the process's counter, which grows where a write may have been missed
    const char *name;
    uint64_t number;
    const LdcLocation *location;
    Origin origin;
    GBytes *sample; // of the first bytes of an upload that no launch has read yet; or NULL
} Write;

typedef struct {
    LdcRangeSet valued;
    uint64_t uploads; // a hash of their samples
    size_t write_count;
    Write writes[MAX_WRITES]; // the latest comes last
} Storage;

struct LdcWriteLog {
    LdcFillings *fillings;
    GAsyncQueue *summaries;
    GHashTable *storages; // by number
};

static void write_clear(Write *write)
{
    g_clear_pointer(&write->origin.argument, g_bytes_unref);
    g_clear_pointer(&write->sample, g_bytes_unref);
}

static void storage_free(void *data)
{
    Storage *storage = data;
    for (size_t i = 0; i < storage->write_count; i++)
        write_clear(&storage->writes[i]);
    ldc_range_set_clear(&storage->valued);
    g_free(storage);
}

LdcWriteLog *ldc_write_log_new(LdcFillings *fillings, GAsyncQueue *summaries)
{
    LdcWriteLog *writes = g_new(LdcWriteLog, 1);
    *writes =
        (LdcWriteLog){fillings, summaries, g_hash_table_new_full(NULL, NULL, NULL, storage_free)};
    return writes;
}

void ldc_write_log_free(void *data)
{
    LdcWriteLog *writes = data;
    g_hash_table_unref(writes->storages);
    g_free(writes);
}

static Storage *storage_of(LdcWriteLog *writes, const LdcMemory *memory)
{
    void *key = LDC_KEY(memory->storage->number);
    Storage *storage = g_hash_table_lookup(writes->storages, key);
    if (!storage) {
        storage = g_new0(Storage, 1);
        g_hash_table_insert(writes->storages, key, storage);
    }
    return storage;
}

static LdcRange sampled_range(const Write *write)
{
    size_t size = write->sample ? g_bytes_get_size(write->sample) : 0;
    return (LdcRange){write->range.begin, MIN(write->range.begin + size, write->range.end)};
}

// Takes over what the write holds.
static void note_write(Storage *storage, Write write)
{
    size_t kept = 0;
    for (Write *old = storage->writes; old < storage->writes + storage->write_count; old++) {
        if (ldc_ranges_overlap(write.range, sampled_range(old)))
            g_clear_pointer(&old->sample, g_bytes_unref);
        if (ldc_range_contains(write.range, old->range))
            write_clear(old);
        else
            storage->writes[kept++] = *old;
    }
    if (kept == MAX_WRITES) {
        write_clear(storage->writes);
        memmove(storage->writes, storage->writes + 1, --kept * sizeof write);
    }
    storage->writes[kept] = write;
    storage->write_count = kept + 1;
    if (write.sample)
        storage->uploads = 31 * storage->uploads + g_bytes_hash(write.sample);
}

// May give NULL.
static const Write *last_write(const Storage *storage, const LdcProcess *process, LdcRange range)
{
    for (size_t i = storage->write_count; i-- > 0;) {
        const Write *write = &storage->writes[i];
        if (write->contents == process->contents_epoch && ldc_ranges_overlap(write->range, range))
            return write;
    }
    return NULL;
}

static LdcWriter writer_of(const Write *write)
{
    return write ? (LdcWriter){g_intern_string(write->name), write->number,
                               g_intern_string(ldc_location_label(write->location))}
                 : (LdcWriter){0};
}

void ldc_write_log_add(LdcWriteLog *writes, const LdcProcess *process, const LdcMemory *memory,
                       GBytes *sample)
{
    if (memory->storage->views > 1 ||
        !(memory->flags & (LDC_MEMORY_COPY_HOST | LDC_MEMORY_USE_HOST)))
        return;
    Storage *storage = storage_of(writes, memory);
    ldc_range_set_add(&storage->valued, memory->range);
    note_write(storage,
               (Write){memory->range, process->contents_epoch, "its creation", 0,
                       memory->object.created, .sample = sample ? g_bytes_ref(sample) : NULL});
    // Programs fill in such memory later, and without a call.
    if (memory->flags & LDC_MEMORY_USE_HOST)
        write_clear(&storage->writes[storage->write_count - 1]);
}

void ldc_write_log_release(LdcWriteLog *writes, const LdcMemory *memory)
{
    if (memory->storage->views <= 1)
        g_hash_table_remove(writes->storages, LDC_KEY(memory->storage->number));
}

// Where the run of the set that starts `range` ends, counted from `base`.
static uint64_t run_end(const LdcRangeSet *set, LdcRange range, uint64_t base)
{
    LdcRange gap = set ? ldc_range_set_first_gap(set, range) : (LdcRange){0};
    uint64_t end = ldc_range_is_empty(gap) ? range.end : gap.begin;
    return end > base ? end - base : 0;
}

static bool may_be_written(const LdcRangeSet *written, LdcRange range)
{
    return !written || ldc_range_set_touches(written, range);
}

// Makes a summary of each upload that the launch is the first to read. The launch itself may not be
// sampled, or its sample may be shorter than the upload's.
static void summarize_uploads(LdcWriteLog *writes, const LdcAccess *access,
                              const LdcHistory *history, LdcStanding standing)
{
    const LdcCommand *command = access->command;
    Storage *storage = storage_of(writes, access->memory);
    uint64_t base = ldc_access_base(access);
    LdcRange read = {base + history->extents[LDC_READ].begin,
                     base + history->extents[LDC_READ].end};
    for (Write *write = storage->writes; write < storage->writes + storage->write_count; write++) {
        LdcRange range = ldc_range_intersect(sampled_range(write), read);
        if (ldc_range_is_empty(range) || write->contents != command->call.process->contents_epoch)
            continue;
        LdcSummary *summary = ldc_summary_of_argument(command, access->parameter, standing);
        summary->kind = LDC_SUMMARY_UPLOAD;
        summary->arguments->history =
            (LdcHistory){.extents[LDC_READ] = history->extents[LDC_READ],
                         .sure_end = run_end(&storage->valued, range, base),
                         .written_end = range.end - base,
                         .first_writer = writer_of(write),
                         .writer = writer_of(write)};
        const uint8_t *bytes = g_bytes_get_data(write->sample, NULL);
        g_async_queue_push(writes->summaries,
                           ldc_summary_add_sample(summary,
                                                  (LdcRange){range.begin - base, range.end - base},
                                                  bytes + (range.begin - write->range.begin)));
        g_clear_pointer(&write->sample, g_bytes_unref);
    }
}

static void fill_history(LdcWriteLog *writes, const LdcAccess *access, LdcHistory *history,
                         LdcStanding standing)
{
    const LdcCommand *command = access->command;
    const LdcProcess *process = command->call.process;
    const Storage *storage = storage_of(writes, access->memory);
    uint64_t base = ldc_access_base(access);
    history->reaches_below[access->direction] =
        !command->launch.unanalyzed && access->region.bounds.begin < base;
    LdcRange rest = {base, access->memory->range.end};
    LdcRange range = ldc_range_intersect(access->region.bounds, rest);
    if (ldc_range_is_empty(range))
        return;
    LdcRange extent = history->extents[access->direction] =
        (LdcRange){range.begin - base, range.end - base};
    history->valued_size = run_end(&storage->valued, rest, base);
    const LdcRangeSet *written = ldc_process_written(process, access->memory);
    if (access->direction == LDC_WRITE) {
        history->may_rewrite = may_be_written(written, range);
        history->is_filled =
            ldc_launch_fills(writes->fillings, &command->launch, access->parameter, extent);
        history->skips_padding =
            ldc_launch_skips_padding(writes->fillings, &command->launch, access->parameter, extent);
        return;
    }
    history->sure_end = run_end(&storage->valued, range, base);
    history->written_end = run_end(written, range, base);
    if (may_be_written(written, (LdcRange){base + history->written_end, range.end}))
        history->written_end = extent.end;
    // The host, or another interface, may have written it without a call.
    if (access->memory->storage->is_untracked)
        return;
    summarize_uploads(writes, access, history, standing);
    history->writer = writer_of(last_write(storage, process, range));
    range.end = MIN(range.end, range.begin + LDC_FIRST_BYTES);
    history->first_writer = writer_of(last_write(storage, process, range));
}

// An unmap does not count as a write, since the host need not write all that it maps.
static bool gives_values(LdcWriteLog *writes, const LdcAccess *access, const LdcHistory *histories)
{
    const LdcCommand *command = access->command;
    const LdcAccess *source = &command->accesses[0];
    if (command->kind == LDC_COMMAND_LAUNCH)
        return histories && histories[access->parameter].is_filled;
    if (command->kind == LDC_COMMAND_COPY && source->memory)
        return source->is_valid &&
               ldc_range_is_empty(ldc_range_set_first_gap_in(
                   &storage_of(writes, source->memory)->valued, &source->region));
    return command->kind != LDC_COMMAND_UNMAP;
}

// A set with too many ranges merges some of them, and the gaps between would then count as written.
static bool has_room(const LdcRangeSet *set, const LdcRegion *region)
{
    uint64_t rows = region->row_size ? ldc_region_size(region) / region->row_size : 1;
    return rows + (set->ranges ? set->ranges->len : 1) < LDC_MAX_RANGES;
}

static Origin origin_of_launch(const LdcAccess *access, const LdcHistory *history,
                               LdcStanding standing)
{
    uint64_t base = ldc_access_base(access);
    LdcRange extent = history->extents[LDC_WRITE];
    LdcSummary *summary = ldc_summary_of_argument(access->command, access->parameter, standing);
    return (Origin){g_bytes_new_take(summary, summary->size),
                    {base + extent.begin, base + extent.end},
                    (int64_t)base,
                    history->is_filled};
}

static Origin origin_of_copy(LdcWriteLog *writes, const LdcAccess *source, const LdcAccess *target)
{
    if (!source->memory || !source->is_valid || !target->is_valid || source->region.row_size ||
        target->region.row_size || source->memory->storage->is_untracked)
        return (Origin){0};
    const Storage *storage = storage_of(writes, source->memory);
    storage_of(writes, target->memory)->uploads += 31 * storage->uploads;
    LdcRange copied = source->region.bounds;
    const Write *write = last_write(storage, source->command->call.process, copied);
    LdcRange range = write ? ldc_range_intersect(write->origin.range, copied) : (LdcRange){0};
    if (ldc_range_is_empty(range))
        return (Origin){0};
    uint64_t shift = target->region.bounds.begin - copied.begin;
    return (Origin){g_bytes_ref(write->origin.argument),
                    {range.begin + shift, range.end + shift},
                    write->origin.base + (int64_t)shift,
                    write->origin.is_filled};
}

// Behind a user event, the host may fill in an upload's source after the call. A fill's sample is
// its pattern, which a buffer gets as it is and an image does not.
static GBytes *sample_of_upload(const LdcAccess *access)
{
    const LdcCommand *command = access->command;
    if (!command->sample || command->was_gated || !access->is_valid ||
        (command->kind == LDC_COMMAND_FILL && access->memory->kind == LDC_MEMORY_IMAGE))
        return NULL;
    LdcRange run = ldc_region_first_run(&access->region, access->region.bounds);
    return g_bytes_new_from_bytes(command->sample, 0,
                                  MIN(g_bytes_get_size(command->sample), run.end - run.begin));
}

static void follow_write(LdcWriteLog *writes, const LdcAccess *access, const LdcHistory *histories,
                         LdcStanding standing)
{
    const LdcCommand *command = access->command;
    bool is_launch = command->kind == LDC_COMMAND_LAUNCH;
    Storage *storage = storage_of(writes, access->memory);
    LdcRange range = access->is_valid ? access->region.bounds : access->memory->range;
    if (access->is_valid && gives_values(writes, access, histories)) {
        if (has_room(&storage->valued, &access->region))
            ldc_range_set_add_region(&storage->valued, &access->region);
    } else if (command->kind == LDC_COMMAND_COPY) {
        ldc_range_set_clear(&storage->valued);
    }
    const LdcFunction *function = command->call.function;
    Write write = {range, command->call.process->contents_epoch,
                   is_launch  ? command->launch.name
                   : function ? function->name
                              : NULL,
                   is_launch ? command->launch.number : 0, .location = command->call.location};
    if (is_launch && histories)
        write.origin = origin_of_launch(access, &histories[access->parameter], standing);
    else if (command->kind == LDC_COMMAND_COPY)
        write.origin = origin_of_copy(writes, &command->accesses[0], access);
    else
        write.sample = sample_of_upload(access);
    note_write(storage, write);
}

void ldc_write_log_follow(LdcWriteLog *writes, const LdcCommand *command, LdcHistory *histories,
                          LdcStanding standing)
{
    const LdcAccess *end = command->accesses + command->access_count;
    for (const LdcAccess *access = command->accesses; histories && access < end; access++)
        fill_history(writes, access, &histories[access->parameter], standing);
    for (const LdcAccess *access = command->accesses; access < end; access++) {
        if (access->memory && access->direction == LDC_WRITE && command->kind != LDC_COMMAND_MAP)
            follow_write(writes, access, histories, standing);
    }
    // A command that waited for a user event can come after the release.
    for (const LdcAccess *access = command->accesses; access < end; access++) {
        if (access->memory && access->memory->storage->views == 0)
            ldc_write_log_release(writes, access->memory);
    }
}

// The first run within `range` of bytes that may have been written.
static LdcRange first_written(const LdcRangeSet *written, LdcRange range)
{
    LdcRange gap = written ? ldc_range_set_first_gap(written, range) : (LdcRange){0};
    if (!ldc_range_is_empty(gap) && gap.begin == range.begin)
        range.begin = gap.end;
    return ldc_range_is_empty(range) ? range : (LdcRange){range.begin, run_end(written, range, 0)};
}

bool ldc_write_log_find_download(LdcWriteLog *writes, const LdcCommand *command,
                                 LdcDownload *download)
{
    bool is_map = command->kind == LDC_COMMAND_MAP && command->mapping.flags & LDC_MAP_READ;
    if (command->kind != LDC_COMMAND_READ && !is_map)
        return false;
    const LdcProcess *process = command->call.process;
    const LdcAccess *source = &command->accesses[0];
    *download = (LdcDownload){.range = {0, LDC_MAX_SAMPLE_BYTES}};
    // Such as one of CUDA's `__device__` variables.
    if (!source->memory || !source->is_valid)
        return true;
    uint64_t begin = source->region.bounds.begin;
    LdcRange range = first_written(
        ldc_process_written(process, source->memory),
        ldc_region_first_run(&source->region, (LdcRange){begin, begin + LDC_MAX_SAMPLE_BYTES}));
    if (ldc_range_is_empty(range))
        return false;
    const Storage *storage = storage_of(writes, source->memory);
    LdcRange first = {range.begin, MIN(range.end, range.begin + LDC_FIRST_BYTES)};
    const Write *write =
        source->memory->storage->is_untracked ? NULL : last_write(storage, process, first);
    if (!write || !ldc_ranges_overlap(write->origin.range, first)) {
        *download = (LdcDownload){NULL, range, range.begin - begin};
        return true;
    }
    const Origin *origin = &write->origin;
    uint64_t base = (uint64_t)origin->base;
    range.begin = (uint64_t)MAX((int64_t)range.begin, origin->base);
    LdcSummary *summary = ldc_summary_copy(g_bytes_get_data(origin->argument, NULL));
    summary->kind = LDC_SUMMARY_DOWNLOAD;
    summary->site = g_intern_string(ldc_location_label(command->call.location));
    summary->time = command->call.time;
    summary->arguments->history =
        (LdcHistory){.extents[LDC_WRITE] = {origin->range.begin - base, origin->range.end - base},
                     .sure_end = run_end(&storage->valued, range, 0) - base,
                     .uploads = storage->uploads,
                     .is_filled = origin->is_filled};
    *download = (LdcDownload){summary, {range.begin - base, range.end - base}, range.begin - begin};
    return true;
}
