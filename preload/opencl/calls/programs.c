// Makes, builds, compiles and links programs, and makes kernels from them.
#include "preload/opencl/calls/callbacks.h"
#include "preload/opencl/calls/devices.h"
#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/sources/binaries.h"
#include "preload/opencl/sources/constants.h"
#include "preload/opencl/sources/headers.h"
#include "preload/opencl/wrappers.h"
#include "tracepoints/code_formats.h"

#include <stdlib.h>
#include <string.h>

struct program {
    struct object object;
    enum trace_origin_kind origin;
    char *source;
    void *binary; // or SPIR-V; see keep_binary()
    size_t binary_size;
    char *constants; // the specialization constants that are set, as the trace has them; or NULL
    struct build *build;
    struct build *ancestor; // the texts that its binaries came from, or NULL
};

static void describe(struct object *object, bool restated)
{
    if (restated)
        build_restate(((struct program *)object)->build);
    objects_describe_plainly(object, restated);
}

static void clear(struct object *object)
{
    struct program *program = (struct program *)object;
    free(program->source);
    free(program->binary);
    free(program->constants);
    build_unref(program->build);
    build_unref(program->ancestor);
}

static const struct object_class program_class = {
    .kind = TRACE_object_program, .pass = 1, .describe = describe, .clear = clear};

static struct program *lock_program(cl_program handle)
{
    return registry_lock(handle, TRACE_object_program);
}

// Takes over `source` and `build`.
static cl_program add(const struct call *call, cl_program handle, enum trace_origin_kind origin,
                      char *source, struct build *build)
{
    struct program *program = registry_new(&program_class, sizeof *program, handle, call->site);
    if (!program) {
        free(source);
        build_unref(build);
        return handle;
    }
    program->origin = origin;
    program->source = source;
    program->build = build;
    objects_add(call, program);
    return handle;
}

static size_t length_of(const char **strings, const size_t *lengths, cl_uint index)
{
    return lengths && lengths[index] ? lengths[index] : strlen(strings[index]);
}

static char *join(cl_uint count, const char **strings, const size_t *lengths)
{
    size_t size = 0;
    for (cl_uint i = 0; i < count; i++)
        size += length_of(strings, lengths, i);
    char *source = malloc(size + 1), *end = source;
    if (!source)
        return NULL;
    for (cl_uint i = 0; i < count; i++)
        end = mempcpy(end, strings[i], length_of(strings, lengths, i));
    // A length often counts the NUL too. Drivers take the source as a C string, as the trace does.
    *end = '\0';
    return source;
}

cl_program wrap_clCreateProgramWithSource(struct call *call, cl_context context, cl_uint count,
                                          const char **strings, const size_t *lengths,
                                          cl_int *errcode_ret)
{
    cl_program program =
        record_clCreateProgramWithSource(call, context, count, strings, lengths, errcode_ret);
    char *source = program ? join(count, strings, lengths) : NULL;
    return add(call, program, source ? TRACE_origin_source : TRACE_origin_unknown, source, NULL);
}

static void keep_binary(cl_program handle, const void *bytes, size_t size)
{
    struct program *program = lock_program(handle);
    if (!program)
        return;
    // Some drivers take SPIR-V as a binary too.
    if (trace_is_spirv(bytes, size))
        program->origin = TRACE_origin_il;
    bool is_wanted =
        hooks.keeps_binaries || program->origin == TRACE_origin_il || trace_is_ptx(bytes, size);
    if (is_wanted && (program->binary = malloc(size)))
        memcpy(program->binary, bytes, program->binary_size = size);
    registry_unlock(&program->object);
}

cl_program wrap_clCreateProgramWithBinary(struct call *call, cl_context context,
                                          cl_uint num_devices, const cl_device_id *device_list,
                                          const size_t *lengths, const unsigned char **binaries,
                                          cl_int *binary_status, cl_int *errcode_ret)
{
    cl_program program = record_clCreateProgramWithBinary(
        call, context, num_devices, device_list, lengths, binaries, binary_status, errcode_ret);
    add(call, program, TRACE_origin_binary, NULL, NULL);
    struct build *ancestor =
        program ? binaries_recall(num_devices, device_list, lengths, binaries) : NULL;
    if (ancestor)
        devices_note(ancestor->device);
    struct program *added = ancestor ? lock_program(program) : NULL;
    if (added) {
        added->ancestor = ancestor;
        registry_unlock(&added->object);
    } else {
        build_unref(ancestor);
    }
    if (program && !ancestor)
        keep_binary(program, binaries[0], lengths[0]);
    return program;
}

// A new reference to what the program's code was made from, or NULL. A binary can be linked, or
// fetched again, with no build of its own.
static struct build *texts_of(cl_program handle)
{
    struct program *program = lock_program(handle);
    if (!program)
        return kernels_build_of(handle);
    struct build *build = build_ref(program->ancestor ? program->ancestor : program->build);
    registry_unlock(&program->object);
    return build;
}

cl_int wrap_clGetProgramInfo(struct call *call, cl_program program, cl_program_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    record_clGetProgramInfo(call, program, param_name, param_value_size, param_value,
                            param_value_size_ret);
    if (param_name == CL_PROGRAM_CONTEXT)
        objects_note_lent(call, param_value_size, param_value);
    if (param_name == CL_PROGRAM_BINARIES && param_value && call->status == CL_SUCCESS) {
        struct build *build = texts_of(program);
        binaries_remember(program, build,
                          list_of(param_value, (cl_uint)(param_value_size / sizeof(void *))));
        build_unref(build);
    }
    return call->status;
}

#define DEFINE_FROM_IL(name)                                                                     \
    cl_program wrap_##name(struct call *call, cl_context context, const void *il, size_t length, \
                           cl_int *errcode_ret)                                                  \
    {                                                                                            \
        cl_program program = record_##name(call, context, il, length, errcode_ret);              \
        add(call, program, TRACE_origin_il, NULL, NULL);                                         \
        keep_binary(program, il, length);                                                        \
        return program;                                                                          \
    }
DEFINE_FROM_IL(clCreateProgramWithIL)
DEFINE_FROM_IL(clCreateProgramWithILKHR)

cl_int wrap_clSetProgramSpecializationConstant(struct call *call, cl_program program,
                                               cl_uint spec_id, size_t spec_size,
                                               const void *spec_value)
{
    record_clSetProgramSpecializationConstant(call, program, spec_id, spec_size, spec_value);
    struct program *known = call->status == CL_SUCCESS ? lock_program(program) : NULL;
    if (!known)
        return call->status;
    if (!spec_value || !constants_set(&known->constants, spec_id, spec_size, spec_value))
        known->origin = TRACE_origin_unknown;
    registry_unlock(&known->object);
    return CL_SUCCESS;
}

cl_program wrap_clCreateProgramWithBuiltInKernels(struct call *call, cl_context context,
                                                  cl_uint num_devices,
                                                  const cl_device_id *device_list,
                                                  const char *kernel_names, cl_int *errcode_ret)
{
    cl_program program = record_clCreateProgramWithBuiltInKernels(
        call, context, num_devices, device_list, kernel_names, errcode_ret);
    struct build *build = program ? build_new(call->site, TRACE_origin_built_in) : NULL;
    build_describe(build);
    return add(call, program, TRACE_origin_built_in, NULL, build);
}

// A new reference to the program's latest build, or NULL.
static struct build *latest_build(cl_program handle)
{
    struct program *program = lock_program(handle);
    if (!program)
        return kernels_build_of(handle);
    struct build *build = build_ref(program->build);
    registry_unlock(&program->object);
    return build;
}

// Returns the program's previous build, which the caller now owns.
static struct build *exchange_build(cl_program handle, struct build *build)
{
    struct program *program = lock_program(handle);
    if (!program)
        return build;
    struct build *previous = program->build;
    program->build = build;
    registry_unlock(&program->object);
    return previous;
}

static bool is_wanted(struct trace_list wanted, cl_device_id device)
{
    for (uint32_t i = 0; i < wanted.count; i++) {
        if (((const cl_device_id *)wanted.items)[i] == device)
            return true;
    }
    return !wanted.count;
}

static bool is_built_for(cl_program program, cl_device_id device)
{
    cl_build_status status = CL_BUILD_NONE;
    DRIVER.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                 NULL);
    return status == CL_BUILD_SUCCESS || status == CL_BUILD_IN_PROGRESS;
}

// The first of the program's devices that is wanted. The wanted ones are not checked yet, so only
// the program's own are asked. Tells whether one that is not wanted keeps an earlier build.
static cl_device_id choose_device(cl_program program, struct trace_list wanted, bool *keeps_earlier)
{
    cl_device_id devices[MAX_DEVICES], chosen = NULL;
    size_t size = 0;
    call_is_own = true;
    cl_int status =
        DRIVER.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &size);
    for (size_t i = 0; status == CL_SUCCESS && i < size / sizeof *devices; i++) {
        if (!is_wanted(wanted, devices[i]))
            *keeps_earlier |= is_built_for(program, devices[i]);
        else if (!chosen)
            chosen = devices[i];
    }
    call_is_own = false;
    if (chosen)
        devices_note(chosen);
    return chosen;
}

// Whether the program's latest build, if it has one, was given other texts than `build`.
static bool differs_from_latest(cl_program program, const struct build *build)
{
    struct build *latest = latest_build(program);
    bool differs = latest && (latest->origin != build->origin || latest->failed ||
                              !build_has_same_texts(latest, build));
    build_unref(latest);
    return differs;
}

// Returns whether the program has a text of its own, which the build's options then apply to.
static bool add_source_of(struct build *build, cl_program handle, enum trace_text_kind role,
                          const char *name)
{
    struct program *program = lock_program(handle);
    if (!program)
        return false;
    if (build && role == TRACE_text_source)
        build->origin = program->ancestor ? program->ancestor->origin : program->origin;
    if (program->ancestor && role == TRACE_text_source)
        build_add_units(build, program->ancestor);
    if (program->source && name)
        build_add_text(build, role, name, program->source);
    if (program->binary && role == TRACE_text_source)
        build_add_binary(build, program->binary, program->binary_size);
    if (program->binary && role == TRACE_text_source && program->origin == TRACE_origin_il)
        build_add_text(build, TRACE_text_constants, "",
                       program->constants ? program->constants : "");
    bool has_source = program->source || program->binary;
    registry_unlock(&program->object);
    return has_source;
}

// What clBuildProgram or clCompileProgram is given.
struct request {
    cl_program program;
    struct trace_list devices;
    const char *options;
    struct trace_list headers;
    const char **header_names;

    struct build *build, *previous;
};

// Records the build, and makes it the program's before the driver starts, as the program's callback
// may make kernels from it.
static void begin_build(const struct call *call, struct request *request)
{
    if (!registry_serial(request->program))
        return;
    struct build *build = request->build = build_new(call->site, TRACE_origin_unknown);
    if (!build)
        return;
    bool keeps_earlier = false;
    build->device = choose_device(request->program, request->devices, &keeps_earlier);
    if (add_source_of(build, request->program, TRACE_text_source, "")) {
        const cl_program *headers = request->headers.items;
        for (uint32_t i = 0; request->header_names && i < request->headers.count; i++)
            add_source_of(build, headers[i], TRACE_text_header, request->header_names[i]);
        const char *options = request->options ? request->options : "";
        build_add_text(build, TRACE_text_options, "", options);
        if (build->origin == TRACE_origin_source)
            headers_collect(build, options);
    }
    // The trace gives a kernel one build for all its devices. If another device keeps an earlier
    // build from other texts, no one source is right for the kernel.
    if (keeps_earlier && build_has_code(build) && differs_from_latest(request->program, build))
        build->origin = TRACE_origin_unknown;
    build_describe(build);
    request->previous = exchange_build(request->program, build_ref(build));
}

static void describe_failure(struct build *build, cl_program program)
{
    size_t size = 0;
    char *log = NULL;
    call_is_own = true;
    // The program's callback may have released it.
    if (registry_serial(program) && build && build->device &&
        DRIVER.clGetProgramBuildInfo(program, build->device, CL_PROGRAM_BUILD_LOG, 0, NULL,
                                     &size) == CL_SUCCESS &&
        (log = calloc(1, size + 1)))
        DRIVER.clGetProgramBuildInfo(program, build->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    call_is_own = false;
    build_describe_failure(build, log ? log : "");
    free(log);
}

static bool is_compiler_failure(cl_int status)
{
    return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
           status == CL_LINK_PROGRAM_FAILURE;
}

static cl_int end_build(struct call *call, struct request *request)
{
    if (is_compiler_failure(call->status))
        describe_failure(request->build, request->program);
    else if (call->status != CL_SUCCESS && request->build) // refused: the last build stands
        request->previous = exchange_build(request->program, request->previous);
    build_unref(request->previous);
    build_unref(request->build);
    call->has_return = true;
    return call->status;
}

// The link that this thread is in. Its callback may see the new program before the call returns.
static _Thread_local struct link {
    const struct call *call;
    struct build *build;
    bool is_added;
} * link_in_progress;

static void add_linked(struct link *link, cl_program program)
{
    if (!link->is_added)
        add(link->call, program, TRACE_origin_unknown, NULL, build_ref(link->build));
    link->is_added = true;
}

// The driver is about to tell the program's callback that a build has ended.
static void note_built(cl_program handle)
{
    if (link_in_progress && !registry_serial(handle))
        add_linked(link_in_progress, handle);
    struct build *build = latest_build(handle);
    cl_build_status status = CL_BUILD_SUCCESS;
    call_is_own = true;
    if (build && build->device)
        DRIVER.clGetProgramBuildInfo(handle, build->device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                     &status, NULL);
    call_is_own = false;
    if (status == CL_BUILD_ERROR)
        describe_failure(build, handle);
    build_unref(build);
}

cl_int wrap_clBuildProgram(struct call *call, cl_program program, cl_uint num_devices,
                           const cl_device_id *device_list, const char *options,
                           program_callback *pfn_notify, void *user_data)
{
    struct request request = {
        .program = program, .devices = list_of(device_list, num_devices), .options = options};
    begin_build(call, &request);
    callbacks_wrap_build(&pfn_notify, &user_data, note_built);
    record_clBuildProgram(call, program, num_devices, device_list, options, pfn_notify, user_data);
    return end_build(call, &request);
}

cl_int wrap_clCompileProgram(struct call *call, cl_program program, cl_uint num_devices,
                             const cl_device_id *device_list, const char *options,
                             cl_uint num_input_headers, const cl_program *input_headers,
                             const char **header_include_names, program_callback *pfn_notify,
                             void *user_data)
{
    struct request request = {.program = program,
                              .devices = list_of(device_list, num_devices),
                              .options = options,
                              .headers = list_of(input_headers, num_input_headers),
                              .header_names = header_include_names};
    begin_build(call, &request);
    callbacks_wrap_build(&pfn_notify, &user_data, note_built);
    record_clCompileProgram(call, program, num_devices, device_list, options, num_input_headers,
                            input_headers, header_include_names, pfn_notify, user_data);
    return end_build(call, &request);
}

cl_program wrap_clLinkProgram(struct call *call, cl_context context, cl_uint num_devices,
                              const cl_device_id *device_list, const char *options,
                              cl_uint num_input_programs, const cl_program *input_programs,
                              program_callback *pfn_notify, void *user_data, cl_int *errcode_ret)
{
    struct link link = {.call = call, .build = build_new(call->site, TRACE_origin_source)};
    for (cl_uint i = 0; input_programs && i < num_input_programs; i++) {
        struct build *part = texts_of(input_programs[i]);
        build_add_units(link.build, part);
        build_unref(part);
    }
    build_describe(link.build);
    callbacks_wrap_build(&pfn_notify, &user_data, note_built);

    struct link *outer = link_in_progress;
    link_in_progress = &link;
    // Empty options are recorded as none, so that the trace tells whether a link had any.
    const uint64_t arguments[] = {WORD(context),      num_devices,
                                  WORD(device_list),  options && *options ? WORD(options) : 0,
                                  num_input_programs, WORD(input_programs),
                                  WORD(pfn_notify),   WORD(user_data),
                                  WORD(errcode_ret)};
    call_record(call, list_of(arguments, sizeof arguments / sizeof *arguments));
    cl_program program =
        forward_clLinkProgram(call, context, num_devices, device_list, options, num_input_programs,
                              input_programs, pfn_notify, user_data, errcode_ret);
    link_in_progress = outer;
    add_linked(&link, program);
    if (is_compiler_failure(call->status))
        describe_failure(link.build, program);
    build_unref(link.build);
    call->has_return = true;
    return program;
}

cl_kernel wrap_clCreateKernel(struct call *call, cl_program program, const char *kernel_name,
                              cl_int *errcode_ret)
{
    cl_kernel kernel = record_clCreateKernel(call, program, kernel_name, errcode_ret);
    if (kernel)
        kernels_add(call, kernel, program, latest_build(program));
    return kernel;
}

cl_int wrap_clCreateKernelsInProgram(struct call *call, cl_program program, cl_uint num_kernels,
                                     cl_kernel *kernels, cl_uint *num_kernels_ret)
{
    cl_uint made = 0;
    if (!num_kernels_ret && kernels)
        num_kernels_ret = &made;
    record_clCreateKernelsInProgram(call, program, num_kernels, kernels, num_kernels_ret);
    for (cl_uint i = 0; call->status == CL_SUCCESS && kernels && i < *num_kernels_ret; i++)
        kernels_add(call, kernels[i], program, latest_build(program));
    return call->status;
}
