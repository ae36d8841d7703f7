// Finds the device that --device names, or else the one that the launch was captured on.
#include "cli/common/errors.h"
#include "cli/replay/runner/opencl.h"

#include <string.h>

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 64, NAME_BYTES = 1024 };

typedef struct {
    cl_device_id id;
    cl_device_type type;
    char name[NAME_BYTES], platform[NAME_BYTES];
} Device;

static GArray *list_devices(void)
{
    GArray *devices = g_array_new(false, false, sizeof(Device));
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return devices;
    for (cl_uint p = 0; p < MIN(platform_count, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count))
            continue;
        for (cl_uint i = 0; i < MIN(count, MAX_DEVICES); i++) {
            Device device = {.id = ids[i]};
            clGetDeviceInfo(ids[i], CL_DEVICE_TYPE, sizeof device.type, &device.type, NULL);
            clGetDeviceInfo(ids[i], CL_DEVICE_NAME, NAME_BYTES - 1, device.name, NULL);
            clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, NAME_BYTES - 1, device.platform,
                              NULL);
            g_array_append_val(devices, device);
        }
    }
    return devices;
}

static bool is_requested(const Device *device, guint index, const char *requested)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(requested, 10, 0, MAX_DEVICES - 1, &number, NULL))
        return number == index;
    if (g_ascii_strcasecmp(requested, "cpu") == 0)
        return device->type & CL_DEVICE_TYPE_CPU;
    if (g_ascii_strcasecmp(requested, "gpu") == 0)
        return device->type & CL_DEVICE_TYPE_GPU;
    if (g_ascii_strcasecmp(requested, "pocl") == 0)
        requested = "Portable Computing Language";
    return strcasestr(device->name, requested) || strcasestr(device->platform, requested);
}

bool ldc_opencl_choose_device(LdcRunner *runner, const char *requested, GError **error)
{
    g_autoptr(GArray) devices = list_devices();
    if (devices->len == 0)
        return ldc_fail(error, "there is no OpenCL device; 'ldchecker doctor' tells why");
    const char *captured =
        ldc_json_string(json_object_object_get(runner->capture->manifest, "device"), "name");
    const Device *chosen = requested ? NULL : &g_array_index(devices, Device, 0);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < devices->len; i++) {
        const Device *device = &g_array_index(devices, Device, i);
        g_string_append_printf(list, "%u: %s (%s)\n", i, device->name, device->platform);
        if (requested ? is_requested(device, i, requested)
                      : g_strcmp0(device->name, captured) == 0) {
            chosen = device;
            break;
        }
    }
    if (!chosen) {
        ldc_json_set_string(runner->result, "log", list->str);
        return ldc_fail(error, "no device matches '%s'; there are:", requested);
    }
    runner->device = chosen->id;
    ldc_json_set_string(runner->result, "device", chosen->name);
    return true;
}
