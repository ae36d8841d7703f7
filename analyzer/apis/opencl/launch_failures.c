// Why a launch was refused: its sizes, and the limits of its kernel and device.
#include "analyzer/apis/opencl/failures.h"

static bool explain_dimensions(LdcFailure *failure)
{
    uint64_t dimensions = ldc_failure_argument(failure, "work_dim");
    if (dimensions == 0)
        return ldc_failure_say(failure, NULL, "work_dim is 0, but must be at least 1");
    return dimensions > 3 &&
           ldc_failure_say(failure, NULL,
                           "work_dim is %" PRIu64 ", above CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS",
                           dimensions);
}

static uint64_t largest_size(const LdcDevice *device)
{
    return device && device->address_bits == 32 ? UINT32_MAX : UINT64_MAX;
}

static bool explain_global_size(LdcFailure *failure)
{
    LdcWords global = failure->record->as.launch.global;
    if (!ldc_failure_argument(failure, "global_work_size"))
        return ldc_failure_say(failure, NULL, "global_work_size is NULL");
    for (size_t i = 0; i < global.count; i++) {
        if (global.items[i] == 0)
            return ldc_failure_say(
                failure, "skip a launch that has no work",
                "global_work_size[%zu] is 0, which a driver must accept only from OpenCL 2.1 on",
                i);
        if (global.items[i] > largest_size(ldc_failure_device(failure)))
            return ldc_failure_say(failure, NULL,
                                   "global_work_size[%zu] is %" PRIu64
                                   ", more than the device's size_t of 32 bits holds",
                                   i, global.items[i]);
    }
    return false;
}

static bool explain_offset(LdcFailure *failure)
{
    LdcWords global = failure->record->as.launch.global, offset = failure->record->as.launch.offset;
    for (size_t i = 0; i < offset.count; i++) {
        uint64_t end;
        if (__builtin_add_overflow(offset.items[i], ldc_word(global, i), &end) ||
            end > largest_size(ldc_failure_device(failure)))
            return ldc_failure_say(failure, NULL,
                                   "global_work_offset[%zu], %" PRIu64
                                   ", plus global_work_size[%zu], %" PRIu64
                                   ", is more than the device's size_t holds",
                                   i, offset.items[i], i, ldc_word(global, i));
    }
    return false;
}

static bool explain_required_size(LdcFailure *failure)
{
    const LdcRecord *limits = failure->record->limits;
    LdcWords local = failure->record->as.launch.local;
    if (!limits || limits->as.limits.required_group.count < 3 ||
        !limits->as.limits.required_group.items[0])
        return false;
    const uint64_t *required = limits->as.limits.required_group.items;
    const char *fix = "pass the required size as local_work_size";
    if (!local.count)
        return ldc_failure_say(failure, fix,
                               "local_work_size is NULL, but the kernel has reqd_work_group_size%s",
                               ldc_item_text(required, 3));
    uint64_t given[3];
    bool differs = false;
    for (size_t i = 0; i < 3; i++) {
        given[i] = i < local.count ? local.items[i] : 1;
        differs |= given[i] != required[i];
    }
    return differs &&
           ldc_failure_say(failure, fix,
                           "the work-group is %s, but the kernel has reqd_work_group_size%s",
                           ldc_item_text(given, 3), ldc_item_text(required, 3));
}

static bool explain_item_size(LdcFailure *failure)
{
    const LdcDevice *device = ldc_failure_device(failure);
    LdcWords local = failure->record->as.launch.local;
    for (size_t i = 0; i < MIN(local.count, 3); i++) {
        if (local.items[i] == 0)
            return ldc_failure_say(failure, "pass NULL to leave the size to the driver",
                                   "local_work_size[%zu] is 0", i);
        if (device && device->max_items[i] && local.items[i] > device->max_items[i])
            return ldc_failure_say(failure, NULL,
                                   "local_work_size[%zu] is %" PRIu64
                                   ", above CL_DEVICE_MAX_WORK_ITEM_SIZES[%zu], %" PRIu64,
                                   i, local.items[i], i, device->max_items[i]);
    }
    return false;
}

static bool explain_group_size(LdcFailure *failure)
{
    const LdcDevice *device = ldc_failure_device(failure);
    const LdcRecord *limits = failure->record->limits;
    LdcWords local = failure->record->as.launch.local;
    uint64_t items = 1, limit = limits ? limits->as.limits.max_group : 0;
    for (size_t i = 0; i < local.count; i++) {
        if (i >= 3 || __builtin_mul_overflow(items, local.items[i], &items))
            return false;
    }
    bool is_devices = device && device->max_group && (!limit || device->max_group <= limit);
    if (is_devices)
        limit = device->max_group;
    if (!limit || items <= limit)
        return false;
    return ldc_failure_say(
        failure, "ask clGetKernelWorkGroupInfo for the limit, and stay within it",
        "local_work_size %s makes work-groups of %" PRIu64 " work-items, above %s, %" PRIu64,
        ldc_item_text(local.items, (unsigned)local.count), items,
        is_devices ? "CL_DEVICE_MAX_WORK_GROUP_SIZE" : "this kernel's CL_KERNEL_WORK_GROUP_SIZE",
        limit);
}

static bool explain_remainder(LdcFailure *failure)
{
    LdcWords global = failure->record->as.launch.global, local = failure->record->as.launch.local;
    for (size_t i = 0; i < MIN(local.count, global.count); i++) {
        if (local.items[i] && global.items[i] % local.items[i])
            return ldc_failure_say(
                failure,
                "round the global size up and guard the kernel, or pass a local size that "
                "divides it",
                "local_work_size[%zu] is %" PRIu64
                ", which does not divide global_work_size[%zu], %" PRIu64,
                i, local.items[i], i, global.items[i]);
    }
    return false;
}

static bool explain_local_memory(LdcFailure *failure)
{
    const LdcDevice *device = ldc_failure_device(failure);
    const LdcRecord *limits = failure->record->limits;
    if (!device || !limits || !device->local_memory ||
        limits->as.limits.local_memory <= device->local_memory)
        return false;
    return ldc_failure_say(failure, NULL,
                           "with its arguments the kernel needs %s of local memory, above "
                           "CL_DEVICE_LOCAL_MEM_SIZE, %s",
                           ldc_size_text(limits->as.limits.local_memory),
                           ldc_size_text(device->local_memory));
}

const LdcExplanation ldc_opencl_launch_explanations[] = {
    {"clEnqueueNDRangeKernel", {CL_INVALID_WORK_DIMENSION}, explain_dimensions},
    {"clEnqueueNDRangeKernel", {CL_INVALID_GLOBAL_WORK_SIZE}, explain_global_size},
    {"clEnqueueNDRangeKernel", {CL_INVALID_GLOBAL_OFFSET}, explain_offset},
    {"clEnqueueNDRangeKernel", {CL_INVALID_WORK_GROUP_SIZE}, explain_required_size},
    {"clEnqueueNDRangeKernel",
     {CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES},
     explain_group_size},
    {"clEnqueueNDRangeKernel",
     {CL_INVALID_WORK_ITEM_SIZE, CL_INVALID_WORK_GROUP_SIZE},
     explain_item_size},
    // Some devices allow a remainder, so it is blamed only where nothing else is wrong.
    {"clEnqueueNDRangeKernel", {CL_INVALID_WORK_GROUP_SIZE}, explain_remainder},
    {"clEnqueueNDRangeKernel", {CL_OUT_OF_RESOURCES}, explain_local_memory},
    {"clEnqueueTask", {CL_INVALID_WORK_GROUP_SIZE}, explain_required_size},
    {"clEnqueueTask", {CL_OUT_OF_RESOURCES}, explain_local_memory},
    {0},
};
