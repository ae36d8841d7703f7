// The generated table of OpenCL's functions, with the few that mean more than their parameters say.
#include "plugins/opencl.h"

#include "tracepoints/opencl_functions.h"

#include <glib.h>

static const char *status_name(int32_t status)
{
    switch (status) {
#define STATUS(value, name) \
    case value:             \
        return name;
        OPENCL_STATUSES(STATUS)
    default:
        return NULL;
    }
}

static LdcFunction functions[] = {
#define PARAMETER(kind, name) {#name, LDC_OBJECT_##kind},
#define FUNCTION(function, ...) \
    {.name = #function, .parameters = (const LdcFunctionParameter[]){__VA_ARGS__{0}}},
    OPENCL_FUNCTIONS(FUNCTION, PARAMETER) FUNCTION(extension, )};

static LdcRole role_of(const char *name)
{
    static const struct {
        const char *prefix;
        LdcRole role;
    } roles[] = {
        {"clGetEventProfilingInfo", LDC_ROLE_PROFILING_QUERY},
        {"clGet", LDC_ROLE_QUERY},
        {"clBuildProgram", LDC_ROLE_BUILD},
        {"clCompileProgram", LDC_ROLE_BUILD},
        {"clLinkProgram", LDC_ROLE_BUILD},
        {"clCreateSubBuffer", LDC_ROLE_SUB_BUFFER},
        {"clSetKernelExecInfo", LDC_ROLE_INDIRECT_ACCESS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (g_str_has_prefix(name, roles[i].prefix))
            return roles[i].role;
    }
    return LDC_ROLE_PLAIN;
}

const LdcFunction *ldc_opencl_function(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (g_str_equal(functions[i].name, name)) {
            functions[i].role = role_of(name);
            functions[i].status_name = status_name;
            return &functions[i];
        }
    }
    return NULL;
}
