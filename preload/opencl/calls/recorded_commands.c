// The calls that record one command into a command buffer.
#include "preload/opencl/calls/command_buffers.h"
#include "preload/opencl/wrappers.h"

#define FIRST_PARAMETERS                                                                     \
    struct call *call, cl_command_buffer_khr command_buffer, cl_command_queue command_queue, \
        const cl_properties *properties
#define LAST_PARAMETERS                                                        \
    cl_uint num_sync_points_in_wait_list, const cl_uint *sync_point_wait_list, \
        cl_uint *sync_point, cl_mutable_command_khr *mutable_handle

// Records the call, and passes it on with these arguments between the common ones.
#define PASS_ON(name, ...)                                                                       \
    record_##name(call, command_buffer, command_queue, properties,                               \
                  __VA_ARGS__ __VA_OPT__(, ) num_sync_points_in_wait_list, sync_point_wait_list, \
                  sync_point, mutable_handle)

#define RECORDING                                                                                  \
    (&(struct recording){call, command_buffer, num_sync_points_in_wait_list, sync_point_wait_list, \
                         sync_point, mutable_handle})
#define ADD_TRANSFER(transfer_kind, ...) \
    command_buffers_add_transfer(        \
        RECORDING, &(struct transfer){.kind = TRACE_transfer_##transfer_kind, __VA_ARGS__})

cl_int wrap_clCommandBarrierWithWaitListKHR(FIRST_PARAMETERS, LAST_PARAMETERS)
{
    PASS_ON(clCommandBarrierWithWaitListKHR);
    return command_buffers_add_barrier(RECORDING);
}

cl_int wrap_clCommandNDRangeKernelKHR(FIRST_PARAMETERS, cl_kernel kernel, cl_uint work_dim,
                                      const size_t *global_work_offset,
                                      const size_t *global_work_size, const size_t *local_work_size,
                                      LAST_PARAMETERS)
{
    PASS_ON(clCommandNDRangeKernelKHR, kernel, work_dim, global_work_offset, global_work_size,
            local_work_size);
    return command_buffers_add_launch(
        RECORDING, kernel,
        (struct recorded_range){work_dim, global_work_offset, global_work_size, local_work_size});
}

cl_int wrap_clCommandCopyBufferKHR(FIRST_PARAMETERS, cl_mem src_buffer, cl_mem dst_buffer,
                                   size_t src_offset, size_t dst_offset, size_t size,
                                   LAST_PARAMETERS)
{
    PASS_ON(clCommandCopyBufferKHR, src_buffer, dst_buffer, src_offset, dst_offset, size);
    return ADD_TRANSFER(copy, .size = size, .source = {.memory = src_buffer, .offset = src_offset},
                        .target = {.memory = dst_buffer, .offset = dst_offset});
}

cl_int wrap_clCommandCopyBufferRectKHR(FIRST_PARAMETERS, cl_mem src_buffer, cl_mem dst_buffer,
                                       const size_t *src_origin, const size_t *dst_origin,
                                       const size_t *region, size_t src_row_pitch,
                                       size_t src_slice_pitch, size_t dst_row_pitch,
                                       size_t dst_slice_pitch, LAST_PARAMETERS)
{
    PASS_ON(clCommandCopyBufferRectKHR, src_buffer, dst_buffer, src_origin, dst_origin, region,
            src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch);
    return ADD_TRANSFER(copy, .region = region,
                        .source = {src_buffer, 0, src_origin, src_row_pitch, src_slice_pitch},
                        .target = {dst_buffer, 0, dst_origin, dst_row_pitch, dst_slice_pitch});
}

cl_int wrap_clCommandCopyBufferToImageKHR(FIRST_PARAMETERS, cl_mem src_buffer, cl_mem dst_image,
                                          size_t src_offset, const size_t *dst_origin,
                                          const size_t *region, LAST_PARAMETERS)
{
    PASS_ON(clCommandCopyBufferToImageKHR, src_buffer, dst_image, src_offset, dst_origin, region);
    return ADD_TRANSFER(copy, .region = region,
                        .source = {.memory = src_buffer, .offset = src_offset},
                        .target = {.memory = dst_image, .origin = dst_origin});
}

cl_int wrap_clCommandCopyImageKHR(FIRST_PARAMETERS, cl_mem src_image, cl_mem dst_image,
                                  const size_t *src_origin, const size_t *dst_origin,
                                  const size_t *region, LAST_PARAMETERS)
{
    PASS_ON(clCommandCopyImageKHR, src_image, dst_image, src_origin, dst_origin, region);
    return ADD_TRANSFER(copy, .region = region,
                        .source = {.memory = src_image, .origin = src_origin},
                        .target = {.memory = dst_image, .origin = dst_origin});
}

cl_int wrap_clCommandCopyImageToBufferKHR(FIRST_PARAMETERS, cl_mem src_image, cl_mem dst_buffer,
                                          const size_t *src_origin, const size_t *region,
                                          size_t dst_offset, LAST_PARAMETERS)
{
    PASS_ON(clCommandCopyImageToBufferKHR, src_image, dst_buffer, src_origin, region, dst_offset);
    return ADD_TRANSFER(copy, .region = region,
                        .source = {.memory = src_image, .origin = src_origin},
                        .target = {.memory = dst_buffer, .offset = dst_offset});
}

cl_int wrap_clCommandFillBufferKHR(FIRST_PARAMETERS, cl_mem buffer, const void *pattern,
                                   size_t pattern_size, size_t offset, size_t size, LAST_PARAMETERS)
{
    PASS_ON(clCommandFillBufferKHR, buffer, pattern, pattern_size, offset, size);
    return ADD_TRANSFER(fill, .size = size, .pattern = pattern, .pattern_size = pattern_size,
                        .target = {.memory = buffer, .offset = offset});
}

cl_int wrap_clCommandFillImageKHR(FIRST_PARAMETERS, cl_mem image, const void *fill_color,
                                  const size_t *origin, const size_t *region, LAST_PARAMETERS)
{
    PASS_ON(clCommandFillImageKHR, image, fill_color, origin, region);
    return ADD_TRANSFER(fill, .region = region, .target = {.memory = image, .origin = origin});
}

cl_int wrap_clCommandSVMMemcpyKHR(FIRST_PARAMETERS, void *dst_ptr, const void *src_ptr, size_t size,
                                  LAST_PARAMETERS)
{
    PASS_ON(clCommandSVMMemcpyKHR, dst_ptr, src_ptr, size);
    return ADD_TRANSFER(copy, .size = size, .source = {.offset = WORD(src_ptr)},
                        .target = {.offset = WORD(dst_ptr)});
}

cl_int wrap_clCommandSVMMemFillKHR(FIRST_PARAMETERS, void *svm_ptr, const void *pattern,
                                   size_t pattern_size, size_t size, LAST_PARAMETERS)
{
    PASS_ON(clCommandSVMMemFillKHR, svm_ptr, pattern, pattern_size, size);
    return ADD_TRANSFER(fill, .size = size, .pattern = pattern, .pattern_size = pattern_size,
                        .target = {.offset = WORD(svm_ptr)});
}
