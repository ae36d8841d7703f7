// Why a read, write, copy, fill, map or unmap was refused, other than for leaving its object.
#include "analyzer/apis/opencl/failures.h"

static const LdcMemory *memory_named(const LdcFailure *failure, const char *name)
{
    return ldc_failure_object(failure, ldc_failure_argument(failure, name), LDC_OBJECT_MEMORY);
}

// The region, then each end's origin and pitches; NULL where the call has none.
static const uint64_t *shape_of(const LdcFailure *failure)
{
    enum { SHAPE_WORDS = 13 };
    const LdcRecord *record = failure->record;
    return record->kind == LDC_RECORD_TRANSFER && record->as.transfer.shape.count >= SHAPE_WORDS
               ? record->as.transfer.shape.items
               : NULL;
}

static bool explain_pattern(LdcFailure *failure)
{
    static const char *const multiples[] = {"offset", "size", "svm_ptr"};
    uint64_t size = ldc_failure_argument(failure, "pattern_size");
    if (!ldc_failure_has(failure, "pattern_size"))
        return false;
    if (size == 0 || size > 128 || size & (size - 1))
        return ldc_failure_say(
            failure, NULL, "pattern_size is %" PRIu64 ", but must be a power of two from 1 to 128",
            size);
    for (size_t i = 0; i < G_N_ELEMENTS(multiples); i++) {
        uint64_t value = ldc_failure_argument(failure, multiples[i]);
        if (value % size)
            return ldc_failure_say(failure, NULL,
                                   "%s is %" PRIu64
                                   ", which is not a multiple of pattern_size, %" PRIu64,
                                   multiples[i], value, size);
    }
    return false;
}

static bool explain_empty(LdcFailure *failure)
{
    const LdcRecord *record = failure->record;
    LdcWords shape = record->kind == LDC_RECORD_TRANSFER ? record->as.transfer.shape
                     : record->kind == LDC_RECORD_MAP    ? record->as.map.shape
                                                         : (LdcWords){0};
    for (size_t i = 0; i < MIN(shape.count, 3); i++) {
        if (shape.items[i] == 0)
            return ldc_failure_say(failure, "give 1 for a dimension that is not used",
                                   "region[%zu] is 0, but each must be at least 1", i);
    }
    return false;
}

// Later versions of the specification allow this for some calls, but not all drivers do.
static bool explain_no_bytes(LdcFailure *failure)
{
    return ldc_failure_has(failure, "size") && !ldc_failure_argument(failure, "size") &&
           ldc_failure_say(failure, "skip the call where there are no bytes", "size is 0");
}

static bool explain_pitches_of(LdcFailure *failure, const char *end, const uint64_t *region)
{
    g_autofree char *row_name = g_strconcat(end, "_row_pitch", NULL);
    g_autofree char *slice_name = g_strconcat(end, "_slice_pitch", NULL);
    uint64_t row = ldc_failure_argument(failure, row_name), least;
    uint64_t slice = ldc_failure_argument(failure, slice_name);
    if (row && row < region[0])
        return ldc_failure_say(failure, "give pitches, like region[0], in bytes",
                               "%s is %" PRIu64 ", less than region[0], %" PRIu64, row_name, row,
                               region[0]);
    if (!row)
        row = region[0];
    if (!slice || !row)
        return false;
    if (__builtin_mul_overflow(row, region[1], &least) || slice < least)
        return ldc_failure_say(failure, NULL,
                               "%s is %" PRIu64 ", less than region[1], %" PRIu64
                               ", times the row pitch, %" PRIu64,
                               slice_name, slice, region[1], row);
    return slice % row &&
           ldc_failure_say(failure, NULL,
                           "%s is %" PRIu64 ", which is not a multiple of the row pitch, %" PRIu64,
                           slice_name, slice, row);
}

static bool explain_pitches(LdcFailure *failure)
{
    static const char *const ends[] = {"buffer", "host", "src", "dst"};
    const uint64_t *region = shape_of(failure);
    for (size_t i = 0; region && i < G_N_ELEMENTS(ends); i++) {
        if (explain_pitches_of(failure, ends[i], region))
            return true;
    }
    return false;
}

static bool explain_unequal_pitches(LdcFailure *failure)
{
    const uint64_t *region = shape_of(failure);
    if (!region ||
        ldc_failure_argument(failure, "src_buffer") != ldc_failure_argument(failure, "dst_buffer"))
        return false;
    uint64_t rows[] = {ldc_failure_argument(failure, "src_row_pitch"),
                       ldc_failure_argument(failure, "dst_row_pitch")};
    uint64_t slices[] = {ldc_failure_argument(failure, "src_slice_pitch"),
                         ldc_failure_argument(failure, "dst_slice_pitch")};
    for (size_t i = 0; i < 2; i++) {
        rows[i] = rows[i] ? rows[i] : region[0];
        slices[i] = slices[i] ? slices[i] : rows[i] * region[1];
    }
    const uint64_t *pitches = rows[0] != rows[1] ? rows : slices;
    return pitches[0] != pitches[1] &&
           ldc_failure_say(failure, NULL,
                           "the %s pitches are %" PRIu64 " and %" PRIu64
                           ", but must be equal in a copy within one buffer",
                           pitches == rows ? "row" : "slice", pitches[0], pitches[1]);
}

static bool explain_image_pitch(LdcFailure *failure)
{
    const LdcMemory *image = memory_named(failure, "image");
    const uint64_t *region = shape_of(failure);
    const char *name = ldc_failure_has(failure, "row_pitch") ? "row_pitch" : "input_row_pitch";
    uint64_t pitch = ldc_failure_argument(failure, name), row;
    return image && region && pitch &&
           !__builtin_mul_overflow(region[0], image->image.element_size, &row) && pitch < row &&
           ldc_failure_say(failure, "give the pitch in bytes",
                           "%s is %" PRIu64 ", but a row of %" PRIu64 " pixels takes %s", name,
                           pitch, region[0], ldc_size_text(row));
}

static bool explain_overlap(LdcFailure *failure)
{
    const char *fix = "copy through a second buffer";
    uint64_t size = ldc_failure_argument(failure, "size");
    const uint64_t *shape = shape_of(failure);
    if (shape)
        return ldc_failure_say(
            failure, fix, "the regions of size %s at src_origin %s and at dst_origin %s overlap",
            ldc_item_text(shape, 3), ldc_item_text(shape + 3, 3), ldc_item_text(shape + 8, 3));
    if (ldc_failure_has(failure, "src_ptr")) {
        uint64_t from = ldc_failure_argument(failure, "src_ptr");
        uint64_t to = ldc_failure_argument(failure, "dst_ptr");
        uint64_t distance = MAX(from, to) - MIN(from, to);
        return distance < size &&
               ldc_failure_say(failure, fix, "src_ptr and dst_ptr are %s apart, and size is %s",
                               ldc_size_text(distance), ldc_size_text(size));
    }
    const LdcMemory *source = memory_named(failure, "src_buffer");
    const LdcMemory *target = memory_named(failure, "dst_buffer");
    if (!source || !target || source->storage != target->storage)
        return false;
    uint64_t from = source->range.begin + ldc_failure_argument(failure, "src_offset");
    uint64_t to = target->range.begin + ldc_failure_argument(failure, "dst_offset");
    if (MAX(from, to) - MIN(from, to) >= size)
        return false;
    return ldc_failure_say(failure, fix,
                           "the source, bytes %" PRIu64 " to %" PRIu64 " of buffer #%" PRIu64
                           ", overlaps the destination, bytes %" PRIu64 " to %" PRIu64,
                           from, from + size - 1, source->storage->number, to, to + size - 1);
}

static bool explain_misaligned(LdcFailure *failure, const LdcMemory *memory)
{
    const LdcDevice *device = ldc_failure_device(failure);
    if (!memory || memory->kind != LDC_MEMORY_SUB_BUFFER || !device || !device->base_alignment ||
        memory->range.begin % device->base_alignment == 0)
        return false;
    failure->memory = memory;
    return ldc_failure_say(failure, NULL,
                           "the origin of %s is not a multiple of this device's "
                           "CL_DEVICE_MEM_BASE_ADDR_ALIGN, %s",
                           ldc_object_text(memory), ldc_size_text(device->base_alignment));
}

static bool explain_alignment(LdcFailure *failure)
{
    static const char *const names[] = {"buffer", "src_buffer", "dst_buffer"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (explain_misaligned(failure, memory_named(failure, names[i])))
            return true;
    }
    const LdcKernel *kernel =
        ldc_failure_object(failure, ldc_failure_argument(failure, "kernel"), LDC_OBJECT_KERNEL);
    for (size_t i = 0; kernel && i < kernel->argument_count; i++) {
        const LdcObject *bound = kernel->bindings[i] ? kernel->bindings[i]->object : NULL;
        if (bound && explain_misaligned(
                         failure, ldc_failure_object(failure, bound->handle, LDC_OBJECT_MEMORY)))
            return true;
    }
    return false;
}

static bool explain_map_flags(LdcFailure *failure)
{
    if (failure->record->kind != LDC_RECORD_MAP)
        return false;
    uint64_t flags = failure->record->as.map.flags, plain = CL_MAP_READ | CL_MAP_WRITE;
    if (flags & CL_MAP_WRITE_INVALIDATE_REGION && flags & plain)
        return ldc_failure_say(
            failure, NULL,
            "the flags have CL_MAP_WRITE_INVALIDATE_REGION and %s, which exclude each other",
            flags & CL_MAP_READ ? "CL_MAP_READ" : "CL_MAP_WRITE");
    uint64_t rest = flags & ~(plain | CL_MAP_WRITE_INVALIDATE_REGION);
    return rest && ldc_failure_say(
                       failure, NULL,
                       "the flags have the bits 0x%" PRIx64 ", which are no CL_MAP_ flag", rest);
}

static bool explain_unmap(LdcFailure *failure)
{
    const LdcMemory *memory = memory_named(failure, "memobj");
    uint64_t pointer = ldc_failure_argument(failure, "mapped_ptr");
    // Maps from before the trace, or by an extension, are not in the list.
    if (!memory || memory->object.is_restated || failure->call->process->extension_calls)
        return false;
    const LdcCommand *nearest = NULL;
    for (const GList *link = ldc_storage_mappings(memory->storage)->head; link; link = link->next) {
        const LdcCommand *map = link->data;
        if (map->accesses[0].memory != memory || map->mapping.has_unmap)
            continue;
        if (map->mapping.pointer == pointer)
            return false;
        if (!nearest || pointer - map->mapping.pointer < pointer - nearest->mapping.pointer)
            nearest = map;
    }
    if (!nearest)
        return ldc_failure_say(failure, NULL, "%s is not mapped, or has been unmapped already",
                               ldc_object_text(memory));
    const char *fix = "pass the very pointer that the map returned";
    LdcRange bounds = nearest->accesses[0].region.bounds;
    uint64_t distance = pointer - nearest->mapping.pointer;
    if (distance <= bounds.end - bounds.begin)
        return ldc_failure_say(failure, fix,
                               "mapped_ptr is %s past the pointer that the map of %s returned",
                               ldc_size_text(distance), ldc_object_text(memory));
    return ldc_failure_say(failure, fix, "mapped_ptr is not the pointer of any live map of %s",
                           ldc_object_text(memory));
}

const LdcExplanation ldc_opencl_transfer_explanations[] = {
    {"clEnqueue*Fill*", {CL_INVALID_VALUE}, explain_pattern},
    {"clEnqueue*", {CL_INVALID_VALUE}, explain_empty},
    {"clEnqueue*Rect", {CL_INVALID_VALUE}, explain_pitches},
    {"clEnqueueCopyBufferRect", {CL_INVALID_VALUE}, explain_unequal_pitches},
    {"clEnqueue*Image", {CL_INVALID_VALUE}, explain_image_pitch},
    {"clEnqueue*Map*", {CL_INVALID_VALUE}, explain_map_flags},
    {"clEnqueue*", {CL_INVALID_VALUE}, explain_no_bytes},
    {"clEnqueue*", {CL_MEM_COPY_OVERLAP}, explain_overlap},
    {"clEnqueue*", {CL_MISALIGNED_SUB_BUFFER_OFFSET}, explain_alignment},
    {"clEnqueueUnmapMemObject", {CL_INVALID_VALUE}, explain_unmap},
    {0},
};
