// The table of followed functions, and the versions that a platform's devices report.
#include "preload/opencl/entry/revisions.h"

#include "preload/opencl/wrappers.h"

#include <string.h>

enum { MAX_EXTENSIONS = 512, PROPERTIES_WORD = 2 };

// The revisions of an experimental extension whose functions are as opencl_extensions.txt has them.
struct revisions {
    const char *extension;
    cl_version first, last;
};

static const struct revisions command_buffer = {"cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 0),
                                                CL_MAKE_VERSION(0, 9, 8)},
                              mutable_dispatch = {"cl_khr_command_buffer_mutable_dispatch",
                                                  CL_MAKE_VERSION(0, 9, 2),
                                                  CL_MAKE_VERSION(0, 9, 5)};

// Before this revision of cl_khr_command_buffer, only a launch is recorded with properties.
#define ALL_HAVE_PROPERTIES CL_MAKE_VERSION(0, 9, 5)

static const struct row {
    const char *name;
    void (*enter)(void);
    const struct revisions *revisions; // NULL where the signature is settled
    bool gained_properties;
} rows[] = {
// clang-format off
#define ROW(name, revisions, gained) {#name, (void (*)(void))enter_##name, revisions, gained}
    // clang-format on
    ROW(clCreateProgramWithILKHR, NULL, false),
    ROW(clHostMemAllocINTEL, NULL, false),
    ROW(clDeviceMemAllocINTEL, NULL, false),
    ROW(clSharedMemAllocINTEL, NULL, false),
    ROW(clMemFreeINTEL, NULL, false),
    ROW(clMemBlockingFreeINTEL, NULL, false),
    ROW(clGetMemAllocInfoINTEL, NULL, false),
    ROW(clSetKernelArgMemPointerINTEL, NULL, false),
    ROW(clEnqueueMemcpyINTEL, NULL, false),
    ROW(clEnqueueMemFillINTEL, NULL, false),
    ROW(clEnqueueMemsetINTEL, NULL, false),
    ROW(clEnqueueMigrateMemINTEL, NULL, false),
    ROW(clEnqueueMemAdviseINTEL, NULL, false),
    ROW(clCreateCommandBufferKHR, &command_buffer, false),
    ROW(clFinalizeCommandBufferKHR, &command_buffer, false),
    ROW(clRetainCommandBufferKHR, &command_buffer, false),
    ROW(clReleaseCommandBufferKHR, &command_buffer, false),
    ROW(clEnqueueCommandBufferKHR, &command_buffer, false),
    ROW(clCommandNDRangeKernelKHR, &command_buffer, false),
    ROW(clCommandBarrierWithWaitListKHR, &command_buffer, true),
    ROW(clCommandCopyBufferKHR, &command_buffer, true),
    ROW(clCommandCopyBufferRectKHR, &command_buffer, true),
    ROW(clCommandCopyBufferToImageKHR, &command_buffer, true),
    ROW(clCommandCopyImageKHR, &command_buffer, true),
    ROW(clCommandCopyImageToBufferKHR, &command_buffer, true),
    ROW(clCommandFillBufferKHR, &command_buffer, true),
    ROW(clCommandFillImageKHR, &command_buffer, true),
    ROW(clCommandSVMMemcpyKHR, &command_buffer, true),
    ROW(clCommandSVMMemFillKHR, &command_buffer, true),
    ROW(clUpdateMutableCommandsKHR, &mutable_dispatch, false),
};

// 0 where no device of the platform reports the extension, or where two report different versions.
static cl_version find_version(cl_platform_id platform, const char *name)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;
    cl_name_version *listed = platform ? malloc(MAX_EXTENSIONS * sizeof *listed) : NULL;
    cl_version version = 0;
    bool is_agreed = listed && DRIVER.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES,
                                                     devices, &count) == CL_SUCCESS;
    for (cl_uint i = 0; is_agreed && i < count && i < MAX_DEVICES; i++) {
        size_t size = 0;
        if (DRIVER.clGetDeviceInfo(devices[i], CL_DEVICE_EXTENSIONS_WITH_VERSION,
                                   MAX_EXTENSIONS * sizeof *listed, listed, &size) != CL_SUCCESS)
            continue;
        for (const cl_name_version *each = listed; each < listed + size / sizeof *listed; each++) {
            if (strcmp(each->name, name) != 0)
                continue;
            is_agreed &= !version || version == each->version;
            version = each->version;
        }
    }
    free(listed);
    return is_agreed ? version : 0;
}

void revisions_choose_entry(struct extension *extension)
{
    const struct row *row = rows;
    while (row < rows + LENGTH(rows) && strcmp(row->name, extension->name) != 0)
        row++;
    if (row == rows + LENGTH(rows))
        return;
    if (row->revisions) {
        cl_version version = find_version(extension->platform, row->revisions->extension);
        if (version < row->revisions->first || version > row->revisions->last)
            return;
        if (row->gained_properties && version < ALL_HAVE_PROPERTIES)
            extension->missing_word = PROPERTIES_WORD;
    }
    extension->enter = row->enter;
}
