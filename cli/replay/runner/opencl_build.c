// Builds the program that lies in the working directory, and makes the kernel.
#include "cli/replay/runner/opencl.h"

#include <string.h>

#include "cli/common/errors.h"
#include "cli/replay/folder.h"

static bool check_build(LdcRunner *runner, cl_program program, cl_int status, GError **error)
{
    size_t size;
    if (status != CL_SUCCESS && program &&
        !clGetProgramBuildInfo(program, runner->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size)) {
        g_autofree char *log = g_malloc0(size + 1);
        clGetProgramBuildInfo(program, runner->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        ldc_json_set_string(runner->result, "log", log);
    }
    return ldc_opencl_check(status, error, "build the program");
}

// Checked first, since a driver without SPIR-V may leave that function NULL, and the ICD loader
// would call it.
static bool takes_spirv(cl_device_id device)
{
    size_t size = 0;
    return clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, 0, NULL, &size) == CL_SUCCESS && size > 1;
}

static cl_program create(LdcRunner *runner, const char *origin, const char *file, GError **error)
{
    g_autoptr(GBytes) contents = ldc_capture_map(".", file, error);
    if (!contents)
        return NULL;
    size_t size;
    const char *bytes = g_bytes_get_data(contents, &size);
    cl_int status = CL_INVALID_OPERATION;
    cl_program program = NULL;
    const char *what = "the source";
    if (g_str_equal(origin, "source")) {
        program = clCreateProgramWithSource(runner->context, 1, &bytes, &size, &status);
    } else if (g_str_equal(origin, "binary")) {
        what = "the binary on this device, for which --source can stand in";
        program = clCreateProgramWithBinary(runner->context, 1, &runner->device, &size,
                                            (const unsigned char **)&bytes, NULL, &status);
    } else {
        what = "the SPIR-V on this device, for which --source can stand in";
        if (takes_spirv(runner->device))
            program = clCreateProgramWithIL(runner->context, bytes, size, &status);
    }
    return ldc_opencl_check(status, error, "load %s", what) ? program : NULL;
}

// `replay` has checked the text.
static bool specialize(cl_program program, const char *constants, GError **error)
{
    g_auto(GStrv) words = g_strsplit(constants ? constants : "", " ", -1);
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        char *rest;
        cl_uint id = (cl_uint)g_ascii_strtoull(*word, &rest, 10);
        size_t size = g_ascii_strtoull(rest + strlen(":i"), &rest, 10) / 8;
        uint64_t value = g_ascii_strtoull(rest + 1, NULL, 10);
        if (!ldc_opencl_check(clSetProgramSpecializationConstant(program, id, size, &value), error,
                              "set the specialization constant %u", id))
            return false;
    }
    return true;
}

static cl_program build(LdcRunner *runner, json_object *description, GError **error)
{
    const char *origin = ldc_json_string(description, "origin");
    size_t count;
    json_object *units = ldc_json_array(description, "units", &count);
    g_autofree cl_program *parts = g_new0(cl_program, count);
    cl_int status;
    for (size_t i = 0; i < count; i++) {
        json_object *unit = json_object_array_get_idx(units, i);
        parts[i] = create(runner, origin, ldc_json_string(unit, "file"), error);
        if (!parts[i] || !specialize(parts[i], ldc_json_string(unit, "constants"), error))
            return NULL;
        // An optimizer merges barriers and accesses, and then they have no line.
        g_autofree char *options = g_strconcat(g_str_equal(origin, "source") ? "-I." : "",
                                               ldc_json_string(unit, "options"), NULL);
        status = count == 1 ? clBuildProgram(parts[i], 1, &runner->device, options, NULL, NULL)
                            : clCompileProgram(parts[i], 1, &runner->device, options, 0, NULL, NULL,
                                               NULL, NULL);
        if (!check_build(runner, parts[i], status, error))
            return NULL;
    }
    if (count == 1)
        return parts[0];
    cl_program linked = clLinkProgram(runner->context, 1, &runner->device, "", (cl_uint)count,
                                      parts, NULL, NULL, &status);
    return check_build(runner, linked, status, error) ? linked : NULL;
}

bool ldc_opencl_build(LdcRunner *runner, json_object *program, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    cl_program built = build(runner, program, error);
    if (!built)
        return false;
    cl_int status;
    cl_uint count = 0;
    runner->kernel = clCreateKernel(built, ldc_replay_symbol(capture->manifest), &status);
    if (status == CL_SUCCESS)
        status = clGetKernelInfo(runner->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    return ldc_opencl_check(status, error, "find the kernel '%s'", capture->kernel) &&
           (count == capture->declared ||
            ldc_fail(error, "the kernel has %u parameters, and the capture %zu", count,
                     capture->declared));
}
