// Turns the status of an OpenCL call into an error.
#include "cli/common/errors.h"
#include "cli/replay/runner/opencl.h"
#include "tracepoints/opencl_functions.h"

#define NAME_CASE(value, name) \
    case value:                \
        return name;

static const char *status_name(cl_int status)
{
    switch (status) {
        OPENCL_STATUSES(NAME_CASE)
    default:
        return "an error of the driver's own";
    }
}

bool ldc_opencl_check(cl_int status, GError **error, const char *format, ...)
{
    if (status == CL_SUCCESS)
        return true;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ldc_fail(error, "cannot %s: %s (%d)", what, status_name(status), status);
}
