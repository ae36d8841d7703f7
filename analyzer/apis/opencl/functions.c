// The functions and names come from OpenCL's headers. The table here gives functions their roles.
#include "analyzer/apis/opencl/functions.h"

#include "tracepoints/format.h"
#include "tracepoints/opencl_functions.h"

#include <glib.h>
#include <inttypes.h>

#define NAME_CASE(value, name) \
    case value:                \
        return name;

const char *ldc_opencl_name_status(const LdcFunction *function, int32_t status)
{
    (void)function;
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

char *ldc_opencl_name_value(const char *type, uint64_t value)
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

void ldc_opencl_append_memory_flags(GString *out, uint64_t flags)
{
    static const struct {
        uint64_t bit;
        const char *name;
    } names[] = {
        {LDC_MEMORY_READ_WRITE, "READ_WRITE"},
        {LDC_MEMORY_WRITE_ONLY, "WRITE_ONLY"},
        {LDC_MEMORY_READ_ONLY, "READ_ONLY"},
        {LDC_MEMORY_USE_HOST, "USE_HOST_PTR"},
        {LDC_MEMORY_ALLOCATE_HOST, "ALLOC_HOST_PTR"},
        {LDC_MEMORY_COPY_HOST, "COPY_HOST_PTR"},
        {LDC_MEMORY_HOST_WRITE_ONLY, "HOST_WRITE_ONLY"},
        {LDC_MEMORY_HOST_READ_ONLY, "HOST_READ_ONLY"},
        {LDC_MEMORY_HOST_NO_ACCESS, "HOST_NO_ACCESS"},
        {LDC_MEMORY_FINE_GRAIN, "SVM_FINE_GRAIN_BUFFER"},
    };
    if (flags & TRACE_MEMORY_USM) {
        g_string_append(out, flags & TRACE_MEMORY_USM_HOST     ? "USM host"
                             : flags & TRACE_MEMORY_USM_DEVICE ? "USM device"
                                                               : "USM shared");
        return;
    }
    if (!(flags & (LDC_MEMORY_READ_ONLY | LDC_MEMORY_WRITE_ONLY)))
        flags |= LDC_MEMORY_READ_WRITE;
    const char *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (flags & names[i].bit) {
            g_string_append_printf(out, "%sCL_MEM_%s", separator, names[i].name);
            separator = "|";
            flags &= ~names[i].bit;
        }
    }
    if (flags)
        g_string_append_printf(out, "|0x%" PRIx64, flags);
}

// A function with no row is plain.
static const struct {
    const char *name;
    LdcRole role;
    unsigned link_options;
} roles[] = {
    {LDC_MARK_FUNCTION, .role = LDC_ROLE_MARK},
    {"clBuildProgram", .role = LDC_ROLE_BUILD},
    {"clCompileProgram", .role = LDC_ROLE_BUILD},
    {"clLinkProgram", .role = LDC_ROLE_BUILD, .link_options = 3},
    {"clCreateSubBuffer", .role = LDC_ROLE_SUB_BUFFER},
    {"clSetKernelExecInfo", .role = LDC_ROLE_INDIRECT_ACCESS},
    {"clSetProgramSpecializationConstant", .role = LDC_ROLE_SPECIALIZATION},
    {"clFlush", .role = LDC_ROLE_FLUSH},
    {"clMemBlockingFreeINTEL", .role = LDC_ROLE_BLOCKING_FREE},
    {"clGetEventProfilingInfo", .role = LDC_ROLE_PROFILING_QUERY},
    {"clGetCommandQueueInfo", .role = LDC_ROLE_QUERY},
    {"clGetContextInfo", .role = LDC_ROLE_QUERY},
    {"clGetDeviceAndHostTimer", .role = LDC_ROLE_QUERY},
    {"clGetDeviceIDs", .role = LDC_ROLE_QUERY},
    {"clGetDeviceInfo", .role = LDC_ROLE_QUERY},
    {"clGetEventInfo", .role = LDC_ROLE_QUERY},
    {"clGetExtensionFunctionAddress", .role = LDC_ROLE_QUERY},
    {"clGetExtensionFunctionAddressForPlatform", .role = LDC_ROLE_QUERY},
    {"clGetGLContextInfoKHR", .role = LDC_ROLE_QUERY},
    {"clGetGLObjectInfo", .role = LDC_ROLE_QUERY},
    {"clGetGLTextureInfo", .role = LDC_ROLE_QUERY},
    {"clGetHostTimer", .role = LDC_ROLE_QUERY},
    {"clGetImageInfo", .role = LDC_ROLE_QUERY},
    {"clGetKernelArgInfo", .role = LDC_ROLE_QUERY},
    {"clGetKernelInfo", .role = LDC_ROLE_QUERY},
    {"clGetKernelSubGroupInfo", .role = LDC_ROLE_QUERY},
    {"clGetKernelSubGroupInfoKHR", .role = LDC_ROLE_QUERY},
    {"clGetKernelSuggestedLocalWorkSize", .role = LDC_ROLE_QUERY},
    {"clGetKernelWorkGroupInfo", .role = LDC_ROLE_QUERY},
    {"clGetMemAllocInfoINTEL", .role = LDC_ROLE_QUERY},
    {"clGetMemObjectInfo", .role = LDC_ROLE_QUERY},
    {"clGetPipeInfo", .role = LDC_ROLE_QUERY},
    {"clGetPlatformIDs", .role = LDC_ROLE_QUERY},
    {"clGetPlatformInfo", .role = LDC_ROLE_QUERY},
    {"clGetProgramBuildInfo", .role = LDC_ROLE_QUERY},
    {"clGetProgramInfo", .role = LDC_ROLE_QUERY},
    {"clGetSamplerInfo", .role = LDC_ROLE_QUERY},
    {"clGetSupportedImageFormats", .role = LDC_ROLE_QUERY},
};

static LdcFunction functions[] = {
#define PARAMETER(kind, name, type) {#name, LDC_OBJECT_##kind, type},
#define FUNCTION(function, ...) \
    {&ldc_opencl_api, #function, .parameters = (const LdcFunctionParameter[]){__VA_ARGS__{0}}},
    OPENCL_FUNCTIONS(FUNCTION, PARAMETER) FUNCTION(extension, ) FUNCTION(ldchecker_mark, )};

static LdcFunction *find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (g_str_equal(functions[i].name, name))
            return &functions[i];
    }
    return NULL;
}

static void *assign_roles(void *unused)
{
    // A retain or release has its object as its one parameter, but a free as its second.
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const LdcFunctionParameter *first = functions[i].parameters;
        functions[i].counted = first->name && first[1].name ? LDC_OBJECT_MEMORY : first->kind;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        LdcFunction *function = find(roles[i].name); // older headers lack some
        if (function) {
            function->role = roles[i].role;
            function->link_options = roles[i].link_options;
        }
    }
    return unused;
}

const LdcFunction *ldc_opencl_function(const char *name)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, assign_roles, NULL);
    return find(name);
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
