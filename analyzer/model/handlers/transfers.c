// Works out the bytes at each end of a transfer or map.
#include "analyzer/model/handlers/transfers.h"

#include "analyzer/model/handlers/blocks.h"
#include "analyzer/model/handlers/schedule.h"
#include "analyzer/model/handlers/waits.h"

typedef struct {
    bool is_known; // as host memory, or as `memory`
    LdcMemory *memory;
    const LdcMemory *pinned; // that host memory lies in; or NULL
    uint64_t offset;         // in the memory, or an address
    uint64_t origin[3], row_pitch, slice_pitch;
} End;

const LdcMemory *ldc_transfer_find_pinned(const LdcCall *call, uint64_t address)
{
    const LdcMemory *memory = ldc_process_find_shared(call->process, address);
    if (!ldc_process_trusts(call->process, memory) || !memory->is_pinned || memory->object.is_lent)
        return NULL;
    // The program's own memory may go on beyond the part that it has pinned.
    bool may_go_on = memory->object.origin == LDC_ROLE_PINNING || memory->object.is_restated;
    return may_go_on && call->status == 0 ? NULL : memory;
}

// Whether the byte is mapped. Only the latest mappings are looked at.
static bool is_mapped(const LdcMemory *memory, uint64_t offset)
{
    const GList *link = ldc_storage_mappings(memory->storage)->tail;
    for (size_t seen = 0; link && seen < LDC_MAX_MAPPINGS; link = link->prev, seen++) {
        const LdcCommand *map = link->data;
        if (ldc_ranges_overlap(map->accesses[0].region.bounds, (LdcRange){offset, offset + 1}))
            return true;
    }
    return link != NULL;
}

// Shared memory that is mapped counts as host memory in a transfer to or from a buffer or image.
static LdcMemory *find_shared_end(const LdcCall *call, uint64_t address)
{
    const LdcRecord *record = call->record;
    // Elsewhere, freed memory cannot be told from host memory that has taken its place.
    if (record->node && ldc_node_find_freed(call->process, record->node, address))
        return ldc_process_use(call, address, LDC_OBJECT_MEMORY);
    LdcMemory *memory = ldc_process_find_shared(call->process, address);
    bool is_host_end = record->kind == LDC_RECORD_TRANSFER &&
                       (record->as.transfer.source || record->as.transfer.target);
    return memory && is_host_end && is_mapped(memory, address - memory->object.handle) ? NULL
                                                                                       : memory;
}

// A handle is that of a segment. Only a graph's transfer is judged by a block that is freed.
static void narrow(const LdcCall *call, End *end)
{
    const LdcListNode *node = call->record->node;
    uint64_t address = end->memory->object.handle + end->offset;
    LdcMemory *freed = node ? ldc_node_find_freed(call->process, node, address) : NULL;
    if (freed && freed->segment) {
        LDC_NOTIFY(call->process, released_used, call, &freed->object);
        return;
    }
    LdcMemory *block = ldc_blocks_narrow(call, end->memory, address, 0);
    if (block->object.is_retired)
        return;
    end->memory = block;
    end->offset = address - block->object.handle;
}

static End find_end(const LdcCall *call, uint64_t handle, uint64_t offset, LdcWords shape,
                    size_t first_word)
{
    End end = {.offset = offset,
               .row_pitch = ldc_word(shape, first_word + LDC_SHAPE_ROW_PITCH),
               .slice_pitch = ldc_word(shape, first_word + LDC_SHAPE_SLICE_PITCH)};
    for (size_t i = 0; i < 3; i++)
        end.origin[i] = ldc_word(shape, first_word + i);
    if (handle)
        end.memory = ldc_process_use(call, handle, LDC_OBJECT_MEMORY);
    else if (call->function->api->names_device_ends)
        end.pinned = ldc_transfer_find_pinned(call, offset);
    else if ((end.memory = find_shared_end(call, offset)))
        end.offset -= end.memory->object.handle;
    // With an origin, the first byte may lie in another block than the address.
    if (end.memory && end.memory->kind == LDC_MEMORY_SVM && !end.origin[0] && !end.origin[1] &&
        !end.origin[2])
        narrow(call, &end);
    ldc_memory_refresh(call->process, end.memory);
    end.is_known = end.memory ? ldc_process_trusts(call->process, end.memory) : !handle && offset;
    return end;
}

static const LdcImage *image_of(const End *end)
{
    return end->memory && end->memory->kind == LDC_MEMORY_IMAGE ? &end->memory->image : NULL;
}

// a * b + c, or UINT64_MAX where that overflows.
static uint64_t saturate(uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result;
    return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result)
               ? UINT64_MAX
               : result;
}

static bool leaves_image(const LdcImage *image, const End *end, const uint64_t size[3])
{
    for (size_t i = 0; i < 3; i++) {
        if (saturate(1, end->origin[i], size[i]) > image->size[i])
            return true;
    }
    return false;
}

// `size` counts bytes, or the pixels of `image` where either end is one.
static void place(LdcAccess *access, End end, const uint64_t size[3], const LdcImage *image)
{
    const LdcImage *own_image = image_of(&end);
    uint64_t unit = image ? image->element_size : 1;
    uint64_t bytes[3] = {saturate(size[0], unit, 0), size[1], size[2]};
    if (own_image) {
        end.row_pitch = saturate(own_image->size[0], unit, 0);
        end.slice_pitch = saturate(own_image->size[1], end.row_pitch, 0);
    } else if (image && image->size[2] == 1 && end.slice_pitch) {
        // The rows of an array of 1D images are its slices. But the trace does not tell that from
        // a single layer, whose slice pitch spans all its rows.
        end.is_known &=
            size[1] == 1 || end.slice_pitch < saturate(MAX(end.row_pitch, bytes[0]), size[1], 0);
        end.row_pitch = end.slice_pitch;
    }
    uint64_t row_pitch = end.row_pitch ? end.row_pitch : bytes[0];
    uint64_t slice_pitch = end.slice_pitch ? end.slice_pitch : saturate(row_pitch, bytes[1], 0);
    uint64_t begin =
        saturate(end.origin[2], slice_pitch,
                 saturate(end.origin[1], row_pitch, saturate(end.origin[0], unit, end.offset)));
    uint64_t last = saturate(bytes[2] - 1, slice_pitch,
                             saturate(bytes[1] - 1, row_pitch, saturate(1, begin, bytes[0])));

    const LdcMemory *memory = end.memory;
    bool is_empty = !size[0] || !size[1] || !size[2];
    // Origins may address the levels of a foreign image.
    bool has_bounds =
        memory && end.is_known && !is_empty && !(own_image && memory->storage->is_untracked);
    access->is_out_of_bounds = has_bounds && (own_image ? leaves_image(own_image, &end, size)
                                                        : last > ldc_memory_size(memory));
    if (end.pinned && end.is_known && !is_empty)
        access->is_out_of_bounds = last - end.pinned->object.handle > ldc_memory_size(end.pinned);
    uint64_t base = memory ? memory->range.begin : 0;
    access->is_valid =
        ldc_region_init(&access->region, base + begin, bytes, row_pitch, slice_pitch) &&
        end.is_known && !access->is_out_of_bounds;
    if (access->is_out_of_bounds)
        access->region = (LdcRegion){.bounds = {base + begin, base + last}};
}

static void read_size(uint64_t size[3], uint64_t bytes, LdcWords shape)
{
    for (size_t i = 0; i < 3; i++)
        size[i] = shape.count ? ldc_word(shape, i) : i == 0 ? bytes : 1;
}

void ldc_take_transfer(const LdcCall *call)
{
    const LdcRecord *record = call->record;
    LdcWords shape = record->as.transfer.shape;
    if (record->drains_queue && call->status == 0) {
        call->process->thread->last.can_block = true;
        ldc_take_wait(call);
    }
    LdcCommand *command = ldc_command_new((LdcCommandKind)record->as.transfer.kind, call, 2, 0);
    command->sample = ldc_record_copy_sample(record);
    End source = find_end(call, record->as.transfer.source, record->as.transfer.source_offset,
                          shape, LDC_SHAPE_SOURCE);
    End target = find_end(call, record->as.transfer.target, record->as.transfer.target_offset,
                          shape, LDC_SHAPE_TARGET);
    bool has_source = command->kind != LDC_COMMAND_FILL;
    // An unknown end may be an image, whose pixels the shape would then count.
    if (shape.count && !call->function->api->names_device_ends &&
        ((has_source && !source.is_known) || !target.is_known))
        source.is_known = target.is_known = false;

    uint64_t size[3];
    read_size(size, record->as.transfer.size, shape);
    const LdcImage *image = image_of(&source) ? image_of(&source) : image_of(&target);
    // A buffer call on an image, which the driver refuses.
    if (image && !shape.count)
        source.is_known = target.is_known = false;
    if (has_source)
        place(ldc_command_add_access(command, source.memory, LDC_READ), source, size, image);
    place(ldc_command_add_access(command, target.memory, LDC_WRITE), target, size, image);
    if (command->kind == LDC_COMMAND_WRITE) {
        const LdcDownloads *downloads = &call->process->downloads;
        command->downloads_before = downloads->count;
        if (ldc_downloads_are_writing(downloads, ldc_access_addresses(&command->accesses[0])))
            g_clear_pointer(&command->sample, g_bytes_unref);
    }
    ldc_schedule_enqueue(command, LDC_STEP_PLAIN);
}

void ldc_take_map(const LdcCall *call)
{
    const LdcRecord *record = call->record;
    LdcWords shape = record->as.map.shape;
    LdcCommand *command = ldc_command_new(LDC_COMMAND_MAP, call, 1, 0);
    command->mapping.flags = record->as.map.flags;
    End end = find_end(call, record->as.map.memory, record->as.map.offset, shape, LDC_SHAPE_SOURCE);
    end.is_known = end.is_known && end.memory && !image_of(&end) == !shape.count;
    uint64_t size[3];
    read_size(size, record->as.map.size, shape);
    LdcDirection direction = record->as.map.flags == LDC_MAP_READ ? LDC_READ : LDC_WRITE;
    place(ldc_command_add_access(command, end.memory, direction), end, size, image_of(&end));
    // The specification gives a map with no flag no meaning, so the host may write or may not.
    command->accesses[0].is_valid &= record->as.map.flags != 0;
    if (end.memory && call->status == 0)
        ldc_mapping_add(command);
    ldc_schedule_enqueue(command, LDC_STEP_PLAIN);
}

static LdcCommand *find_map(const LdcMemory *memory, uint64_t pointer)
{
    for (GList *link = ldc_storage_mappings(memory->storage)->head; link; link = link->next) {
        LdcCommand *map = link->data;
        if (map->accesses[0].memory == memory && map->mapping.pointer == pointer &&
            !map->mapping.has_unmap)
            return map;
    }
    return NULL;
}

void ldc_take_unmap(const LdcCall *call)
{
    const LdcRecord *record = call->record;
    uint64_t pointer = record->as.map.pointer;
    LdcMemory *memory = record->as.map.memory
                            ? ldc_process_use(call, record->as.map.memory, LDC_OBJECT_MEMORY)
                            : ldc_process_find_shared(call->process, pointer);
    LdcCommand *command = ldc_command_new(LDC_COMMAND_UNMAP, call, 1, 0);
    LdcCommand *map = memory ? find_map(memory, pointer) : NULL;
    command->sample = ldc_record_copy_sample(record);
    command->mapping.pointer = pointer;
    command->mapping.map = ldc_command_hold(map);
    LdcAccess *access =
        ldc_command_add_access(command, memory, map ? map->accesses[0].direction : LDC_WRITE);
    if (map) {
        map->mapping.has_unmap = call->status == 0;
        access->region = map->accesses[0].region;
        access->is_valid = map->accesses[0].is_valid;
    }
    ldc_schedule_enqueue(command, LDC_STEP_PLAIN);
}
