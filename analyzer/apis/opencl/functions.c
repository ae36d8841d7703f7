// The generated table of OpenCL's functions, with the few that mean more than their parameters say.
#include "analyzer/apis/opencl/functions.h"

#include "tracepoints/opencl_functions.h"

#include <glib.h>
#include <inttypes.h>

#define NAME_CASE(value, name) \
    case value:                \
        return name;

static const char *status_name(int32_t status)
{
    switch (status) {
        OPENCL_STATUSES(NAME_CASE)
    default:
        return NULL;
    }
}

static const char *constant_name(uint64_t value)
{
    switch (value) {
        OPENCL_CONSTANTS(NAME_CASE)
    default:
        return NULL;
    }
}

// The first name that the headers give each bit is the one that OpenCL itself defines.
static char *flag_names(const char *prefix, uint64_t flags)
{
    static const struct {
        unsigned shift;
        const char *name;
    } bits[] = {
#define BIT(shift, name) {shift, name},
        OPENCL_BITS(BIT)};
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(bits); i++) {
        uint64_t bit = UINT64_C(1) << bits[i].shift;
        if (flags & bit && g_str_has_prefix(bits[i].name, prefix)) {
            g_string_append_printf(names, "%s%s", names->len ? "|" : "", bits[i].name);
            flags &= ~bit;
        }
    }
    if (flags)
        g_string_append_printf(names, "%s0x%" PRIx64, names->len ? "|" : "", flags);
    return g_string_free(names, names->len == 0);
}

static char *value_name(const char *type, uint64_t value)
{
    static const struct {
        const char *type, *prefix;
    } flags[] = {
        {"cl_mem_flags", "CL_MEM_"},
        {"cl_svm_mem_flags", "CL_MEM_"},
        {"cl_map_flags", "CL_MAP_"},
        {"cl_device_type", "CL_DEVICE_TYPE_"},
        {"cl_command_queue_properties", "CL_QUEUE_"},
    };
    if (g_str_equal(type, "cl_device_type") && value == UINT32_MAX)
        return g_strdup("CL_DEVICE_TYPE_ALL");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (g_str_equal(type, flags[i].type))
            return flag_names(flags[i].prefix, value);
    }
    if (g_str_equal(type, "cl_bool"))
        return g_strdup(value ? "CL_TRUE" : "CL_FALSE");
    bool is_enumerated = g_str_has_suffix(type, "_info") || g_str_has_suffix(type, "_mode") ||
                         g_str_has_suffix(type, "_type");
    return is_enumerated ? g_strdup(constant_name(value)) : NULL;
}

static LdcFunction functions[] = {
#define PARAMETER(kind, name, type) {#name, LDC_OBJECT_##kind, type},
#define FUNCTION(function, ...) \
    {.name = #function, .parameters = (const LdcFunctionParameter[]){__VA_ARGS__{0}}},
    OPENCL_FUNCTIONS(FUNCTION, PARAMETER) FUNCTION(extension, ) FUNCTION(ldchecker_mark, )};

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
            functions[i].value_name = value_name;
            return &functions[i];
        }
    }
    return NULL;
}

void ldc_opencl_list_names(GPtrArray *names)
{
#define NAME(value, name) name,
    static const char *const all[] = {"CL_TRUE", "CL_FALSE", "CL_COMPLETE", "CL_DEVICE_TYPE_ALL",
                                      OPENCL_STATUSES(NAME) OPENCL_CONSTANTS(NAME)
                                          OPENCL_BITS(NAME)};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (!g_str_equal(all[i], "CL_SUCCESS")) // which reads 0
            g_ptr_array_add(names, (void *)all[i]);
    }
}
