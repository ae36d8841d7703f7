// Maps and unmaps.
#include "preload/core/peek.h"
#include "preload/opencl/calls/commands.h"
#include "preload/opencl/calls/mappings.h"
#include "preload/opencl/calls/svm.h"
#include "preload/opencl/wrappers.h"

#include <string.h>

// `memory` is NULL where the object is not known.
static void end_map(struct command *command, const struct memory *memory, cl_map_flags flags,
                    const void *pointer, size_t contiguous_bytes)
{
    struct call *call = command->call;
    if (command_end(command) != CL_SUCCESS)
        return;
    if (memory) {
        struct mapping mapping = {.handle = memory->object.handle,
                                  .pointer = pointer,
                                  .contiguous_bytes = contiguous_bytes,
                                  .writes = flags != CL_MAP_READ,
                                  .is_ready = command->blocking};
        HOOKS_RUN(mapped, command, memory, &mapping);
        mappings_add(memory->number, &mapping);
    }
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    bool has_contents = call->recorded && command->blocking && flags & CL_MAP_READ;
    call->returned.result = WORD(pointer);
    call_return(call, peek(words, pointer, has_contents ? peek_sample_size(contiguous_bytes) : 0));
}

void *wrap_clEnqueueMapBuffer(struct call *call, cl_command_queue command_queue, cl_mem buffer,
                              cl_bool blocking_map, cl_map_flags map_flags, size_t offset,
                              size_t size, ENQUEUE_PARAMETERS, cl_int *errcode_ret)
{
    struct command command = COMMAND_OF(blocking_map);
    EMIT_CALL(call, map, COMMAND_FIELDS(&command), .blocking = command.blocking,
              .memory = WORD(buffer), .offset = offset, .size = size, .flags = map_flags);
    command_begin(&command, WRITES_NOTHING);
    void *pointer = forward_clEnqueueMapBuffer(call, command_queue, buffer, blocking_map, map_flags,
                                               offset, size, ENQUEUE_ARGUMENTS, errcode_ret);
    struct memory memory;
    end_map(&command, memory_find(buffer, &memory) ? &memory : NULL, map_flags, pointer, size);
    return pointer;
}

void *wrap_clEnqueueMapImage(struct call *call, cl_command_queue command_queue, cl_mem image,
                             cl_bool blocking_map, cl_map_flags map_flags, const size_t *origin,
                             const size_t *region, size_t *image_row_pitch,
                             size_t *image_slice_pitch, ENQUEUE_PARAMETERS, cl_int *errcode_ret)
{
    size_t shape[6] = {0};
    if (origin && region) {
        memcpy(shape, region, 3 * sizeof *shape);
        memcpy(shape + 3, origin, 3 * sizeof *shape);
    }
    struct command command = COMMAND_OF(blocking_map);
    EMIT_CALL(call, map, COMMAND_FIELDS(&command), .blocking = command.blocking,
              .memory = WORD(image), .shape = {shape, LENGTH(shape)}, .flags = map_flags);
    command_begin(&command, WRITES_NOTHING);
    void *pointer = forward_clEnqueueMapImage(call, command_queue, image, blocking_map, map_flags,
                                              origin, region, image_row_pitch, image_slice_pitch,
                                              ENQUEUE_ARGUMENTS, errcode_ret);
    struct memory memory;
    bool is_known = memory_find(image, &memory);
    end_map(&command, is_known ? &memory : NULL, map_flags, pointer,
            is_known ? shape[0] * memory.image[IMAGE_ELEMENT_SIZE] : 0);
    return pointer;
}

cl_int wrap_clEnqueueSVMMap(struct call *call, cl_command_queue command_queue, cl_bool blocking_map,
                            cl_map_flags flags, void *svm_ptr, size_t size, ENQUEUE_PARAMETERS)
{
    struct command command = COMMAND_OF(blocking_map);
    EMIT_CALL(call, map, COMMAND_FIELDS(&command), .blocking = command.blocking,
              .offset = WORD(svm_ptr), .size = size, .flags = flags);
    command_begin(&command, WRITES_NOTHING);
    forward_clEnqueueSVMMap(call, command_queue, blocking_map, flags, svm_ptr, size,
                            ENQUEUE_ARGUMENTS);
    struct memory memory;
    bool is_known = svm_find(svm_ptr, &memory);
    end_map(&command, is_known ? &memory : NULL, flags, svm_ptr, is_known ? size : 0);
    return call->status;
}

// An unmap between its event and its end. The mapping is put back if the driver refuses.
struct unmap {
    struct command command;
    struct memory memory;
    struct mapping mapping;
    bool was_mapped;
};

static void begin_unmap(struct unmap *unmap, cl_mem handle, const void *pointer)
{
    struct command *command = &unmap->command;
    bool is_known =
        handle ? memory_find(handle, &unmap->memory) : svm_find(pointer, &unmap->memory);
    unmap->was_mapped =
        is_known && pointer &&
        mappings_take(unmap->memory.number, unmap->memory.object.handle, pointer, &unmap->mapping);
    if (unmap->was_mapped)
        HOOKS_RUN(unmap_begins, &unmap->mapping);
    bool has_contents = unmap->was_mapped && unmap->mapping.writes && unmap->mapping.is_ready;
    size_t bytes = has_contents ? peek_sample_size(unmap->mapping.contiguous_bytes) : 0;
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    EMIT_CALL(command->call, unmap, COMMAND_FIELDS(command), .memory = WORD(handle),
              .pointer = WORD(pointer), .sample = peek(words, pointer, bytes));
    command_begin(command, is_known ? unmap->memory.number : WRITES_ANYTHING);
}

static cl_int end_unmap(struct unmap *unmap)
{
    if (unmap->was_mapped && unmap->command.call->status != CL_SUCCESS)
        mappings_add(unmap->memory.number, &unmap->mapping);
    if (command_end(&unmap->command) == CL_SUCCESS && unmap->was_mapped)
        HOOKS_RUN(unmapped, &unmap->command, &unmap->memory, &unmap->mapping);
    return unmap->command.call->status;
}

cl_int wrap_clEnqueueUnmapMemObject(struct call *call, cl_command_queue command_queue,
                                    cl_mem memobj, void *mapped_ptr, ENQUEUE_PARAMETERS)
{
    struct unmap unmap = {.command = COMMAND_OF(CL_FALSE)};
    begin_unmap(&unmap, memobj, mapped_ptr);
    forward_clEnqueueUnmapMemObject(call, command_queue, memobj, mapped_ptr, ENQUEUE_ARGUMENTS);
    return end_unmap(&unmap);
}

cl_int wrap_clEnqueueSVMUnmap(struct call *call, cl_command_queue command_queue, void *svm_ptr,
                              ENQUEUE_PARAMETERS)
{
    struct unmap unmap = {.command = COMMAND_OF(CL_FALSE)};
    begin_unmap(&unmap, NULL, svm_ptr);
    forward_clEnqueueSVMUnmap(call, command_queue, svm_ptr, ENQUEUE_ARGUMENTS);
    return end_unmap(&unmap);
}
