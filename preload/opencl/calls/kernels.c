// Makes kernels and sets their arguments.
#include "preload/opencl/calls/kernels.h"

#include "preload/core/peek.h"
#include "preload/opencl/calls/svm.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/sources/signature.h"
#include "preload/opencl/sources/sycl_names.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>
#include <string.h>

static struct trace_list value_of(const struct argument *argument)
{
    bool has_bytes = argument->kind == TRACE_argument_bytes || argument->kind == TRACE_argument_svm;
    return (struct trace_list){argument->words,
                               has_bytes ? (uint32_t)WORDS_FOR(argument->size) : 0};
}

static void describe_arguments(const void *kernel, const struct argument *arguments, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (arguments[i].kind != TRACE_argument_unset)
            EMIT(argument, .function = TRACE_FUNCTION_none, .kernel = WORD(kernel), .index = i,
                 .kind = arguments[i].kind, .size = arguments[i].size,
                 .value = value_of(&arguments[i]));
    }
}

static void describe(struct object *object, bool restated)
{
    const struct kernel *kernel = (const struct kernel *)object;
    if (restated)
        build_restate(kernel->build);
    EMIT(kernel, OBJECT_FIELDS(object, restated), .name = kernel->name->text,
         .build = kernel->build ? kernel->build->number : 0,
         .argument_count = kernel->argument_count,
         .original = restated ? 0 : WORD(kernel->original));
    if (kernel->symbol)
        EMIT(signature, .kernel = WORD(object->handle), .symbol = kernel->symbol);
    if (restated)
        describe_arguments(object->handle, kernel->arguments, kernel->argument_count);
}

static void clear(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].words);
    free(kernel->constants);
    free(kernel->symbol);
    build_unref(kernel->build);
}

static const struct object_class kernel_class = {
    .kind = TRACE_object_kernel, .pass = 2, .describe = describe, .clear = clear};

void *kernels_look_up(uint64_t handle)
{
    return registry_find((const void *)handle, TRACE_object_kernel);
}

struct build_search {
    cl_program program;
    struct build **found;
};

static bool note_build(struct object *object, const void *data)
{
    const struct build_search *search = data;
    const struct kernel *kernel = (const struct kernel *)object;
    if (!*search->found && object->class == &kernel_class && kernel->program == search->program)
        *search->found = build_ref(kernel->build);
    return false;
}

struct build *kernels_build_of(cl_program program)
{
    struct build *build = NULL;
    registry_sweep(note_build, &(struct build_search){program, &build});
    return build;
}

// Gives 0 for an event. It cannot be an argument, and must not be cached, as its release does not
// empty the caches.
static void *find_serial(uint64_t handle)
{
    struct object *object = registry_lock_any((const void *)handle);
    if (!object)
        return NULL;
    uint64_t serial = object->class->kind == TRACE_object_event ? 0 : object->serial;
    registry_unlock(object);
    return (void *)serial;
}

static inline void overwrite(struct argument *argument, const struct argument *value)
{
    struct trace_list words = value_of(value);
    argument->kind = words.count > argument->capacity ? TRACE_argument_unknown : value->kind;
    argument->size = value->size;
    argument->serial = value->serial;
    argument->epoch = value->epoch;
    for (uint32_t i = 0; i < words.count && i < argument->capacity; i++)
        argument->words[i] = value->words[i];
}

static inline void store(struct argument *argument, const struct argument *value)
{
    uint32_t count = value_of(value).count;
    if (count > argument->capacity) {
        free(argument->words);
        argument->words = malloc(count * sizeof *argument->words);
        argument->capacity = argument->words ? count : 0;
    }
    overwrite(argument, value);
}

static inline bool is_same(const struct argument *argument, const struct argument *value)
{
    if (argument->kind != value->kind || argument->size != value->size ||
        argument->serial != value->serial || value->kind == TRACE_argument_unknown)
        return false;
    for (uint32_t i = 0; i < value_of(value).count; i++) {
        if (argument->words[i] != value->words[i])
            return false;
    }
    return true;
}

static struct kernel *new_kernel(const struct call *call, cl_kernel handle)
{
    if (!handle)
        return NULL;
    cl_uint count = 0;
    size_t size = 0;
    DRIVER.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    DRIVER.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *text = calloc(1, size + 1);
    if (text)
        DRIVER.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, text, NULL);
    char *short_name = text ? sycl_names_shorten(text) : NULL;
    struct kernel_name *name = text ? kernel_name_intern(short_name ? short_name : text) : NULL;
    struct kernel *kernel =
        name && count <= TRACE_MAX_ARGUMENTS
            ? registry_new(&kernel_class, sizeof *kernel + count * sizeof *kernel->arguments,
                           handle, call->site)
            : NULL;
    if (kernel) {
        kernel->name = name;
        kernel->symbol = short_name ? text : NULL;
        kernel->argument_count = count;
    }
    if (!kernel || !short_name)
        free(text);
    free(short_name);
    return kernel;
}

void kernels_add(const struct call *call, cl_kernel handle, cl_program program, struct build *build)
{
    struct kernel *kernel = new_kernel(call, handle);
    if (!kernel) {
        build_unref(build);
        return;
    }
    kernel->program = program;
    kernel->build = build;
    objects_add(call, kernel);
}

cl_kernel wrap_clCloneKernel(struct call *call, cl_kernel source_kernel, cl_int *errcode_ret)
{
    cl_kernel handle = record_clCloneKernel(call, source_kernel, errcode_ret);
    struct kernel *clone = new_kernel(call, handle);
    struct kernel *original = clone ? kernels_lock(source_kernel) : NULL;
    if (original) {
        clone->program = original->program;
        clone->build = build_ref(original->build);
        for (uint32_t i = 0; i < clone->argument_count && i < original->argument_count; i++)
            store(&clone->arguments[i], &original->arguments[i]);
        registry_unlock(&original->object);
    }
    if (clone)
        clone->original = source_kernel;
    objects_add(call, clone);
    return handle;
}

static void write_argument(struct call *call, cl_kernel handle, cl_uint index,
                           const struct argument *value)
{
    bool may_be_short = value->kind == TRACE_argument_bytes && index <= UINT8_MAX;
    if (may_be_short && value->size == sizeof(uint32_t))
        EMIT_CALL(call, argument32, .kernel = WORD(handle), .index = (uint8_t)index,
                  .value = (uint32_t)value->words[0]);
    else if (may_be_short && value->size == sizeof(uint64_t))
        EMIT_CALL(call, argument64, .kernel = WORD(handle), .index = (uint8_t)index,
                  .value = value->words[0]);
    else
        EMIT_CALL(call, argument, .kernel = WORD(handle), .index = index, .kind = value->kind,
                  .size = value->size, .value = value_of(value));
}

// The lock keeps a restating thread from writing the old value after the new.
__attribute__((noinline)) static void record_argument(struct call *call, cl_kernel handle,
                                                      cl_uint index, const struct argument *value)
{
    struct kernel *kernel = kernels_lock(handle);
    write_argument(call, handle, index, value);
    if (kernel && index < kernel->argument_count)
        store(&kernel->arguments[index], value);
    if (kernel)
        registry_unlock(&kernel->object);
}

// Records the argument, unless the kernel has that very value already.
__attribute__((always_inline)) static inline void
set_argument(struct call *call, cl_kernel handle, cl_uint index, const struct argument *value)
{
    struct kernel *kernel = kernels_find(handle);
    struct argument *argument =
        kernel && index < kernel->argument_count ? &kernel->arguments[index] : NULL;
    if (argument && !recorder_is_on() && argument->kind == value->kind &&
        argument->size == value->size) {
        overwrite(argument, value);
        if (recorder_is_still_off())
            return;
    } else if (argument && is_same(argument, value)) {
        argument->epoch = value->epoch;
        return;
    }
    record_argument(call, handle, index, value);
}

static void forget(const void *handle, uint32_t first, uint32_t last)
{
    struct kernel *kernel = kernels_lock((cl_kernel)handle);
    if (!kernel)
        return;
    for (uint32_t i = first; i <= last && i < kernel->argument_count; i++)
        kernel->arguments[i].kind = TRACE_argument_unknown;
    registry_unlock(&kernel->object);
}

bool kernels_has_constant(struct kernel *kernel, uint32_t index)
{
    if (!kernel->constants && (kernel->constants = calloc(kernel->argument_count, sizeof(bool)))) {
        const struct text *text = kernel->build ? kernel->build->texts : NULL;
        while (text && !(text->role == TRACE_text_source &&
                         signature_find_constants(text->contents, kernel->name->text,
                                                  kernel->constants, kernel->argument_count)))
            text = text->next;
    }
    return kernel->constants && kernel->constants[index];
}

void kernels_forget_argument(cl_kernel handle, uint32_t index)
{
    forget(handle, index, index);
}

void kernels_forget_arguments(const void *handle)
{
    forget(handle, 0, TRACE_MAX_ARGUMENTS);
}

typedef uint64_t argument_words[WORDS_FOR(TRACE_MAX_ARGUMENT_BYTES)];

__attribute__((always_inline)) static inline struct argument
read_bytes(argument_words words, size_t size, const void *bytes)
{
    struct argument value = {.kind = TRACE_argument_null, .size = size, .words = words};
    if (bytes) {
        bool is_read = size <= sizeof(argument_words) && peek(words, bytes, size).size;
        value.kind = is_read ? TRACE_argument_bytes : TRACE_argument_unknown;
    }
    return value;
}

#define POINTER_ARGUMENT(pointer)                            \
    (&(struct argument){.kind = TRACE_argument_svm,          \
                        .size = sizeof(uint64_t),            \
                        .words = &(uint64_t){WORD(pointer)}, \
                        .serial = svm_changes})

__attribute__((always_inline)) static inline void
set_bytes(struct call *call, cl_kernel kernel, cl_uint index, size_t size, const void *bytes)
{
    argument_words words;
    struct argument value = read_bytes(words, size, bytes);
    if (value.kind == TRACE_argument_bytes && size == sizeof(cl_mem)) {
        value.epoch = lookup_cache_epoch;
        value.serial = WORD(lookup_cached(words[0], find_serial));
    }
    set_argument(call, kernel, index, &value);
}

cl_int wrap_clSetKernelArg(struct call *call, cl_kernel kernel, cl_uint arg_index, size_t arg_size,
                           const void *arg_value)
{
    set_bytes(call, kernel, arg_index, arg_size, arg_value);
    if (forward_clSetKernelArg(call, kernel, arg_index, arg_size, arg_value) != CL_SUCCESS)
        kernels_forget_argument(kernel, arg_index);
    return call->status;
}

#define DEFINE_SET_POINTER(name)                                               \
    cl_int wrap_##name(struct call *call, cl_kernel kernel, cl_uint arg_index, \
                       const void *arg_value)                                  \
    {                                                                          \
        set_argument(call, kernel, arg_index, POINTER_ARGUMENT(arg_value));    \
        if (forward_##name(call, kernel, arg_index, arg_value) != CL_SUCCESS)  \
            kernels_forget_argument(kernel, arg_index);                        \
        return call->status;                                                   \
    }
DEFINE_SET_POINTER(clSetKernelArgSVMPointer)
DEFINE_SET_POINTER(clSetKernelArgMemPointerINTEL)

bool kernels_save_arguments(cl_kernel handle, struct saved_arguments *saved)
{
    struct kernel *kernel = kernels_lock(handle);
    if (!kernel)
        return false;
    struct argument *items = calloc(kernel->argument_count + 1, sizeof *items);
    *saved =
        (struct saved_arguments){handle, kernel->name, items ? kernel->argument_count : 0, items};
    for (uint32_t i = 0; items && i < saved->count; i++)
        store(&items[i], &kernel->arguments[i]);
    registry_unlock(&kernel->object);
    return items != NULL;
}

void saved_arguments_clear(struct saved_arguments *saved)
{
    for (uint32_t i = 0; i < saved->count; i++)
        free(saved->items[i].words);
    free(saved->items);
}

void saved_arguments_set_bytes(struct saved_arguments *saved, cl_uint index, size_t size,
                               const void *bytes)
{
    argument_words words;
    struct argument value = read_bytes(words, size, bytes);
    if (index < saved->count)
        store(&saved->items[index], &value);
}

void saved_arguments_set_pointer(struct saved_arguments *saved, cl_uint index, const void *pointer)
{
    if (index < saved->count)
        store(&saved->items[index], POINTER_ARGUMENT(pointer));
}

void saved_arguments_describe(const struct saved_arguments *saved)
{
    describe_arguments(saved->kernel, saved->items, saved->count);
}
