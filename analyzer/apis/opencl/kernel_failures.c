// Why a program, a kernel or a kernel's argument was refused.
#include "analyzer/apis/opencl/failures.h"
#include "analyzer/model/handlers/launches.h"

static bool explain_options(LdcFailure *failure)
{
    return *failure->text &&
           ldc_failure_say(failure, NULL, "the driver does not accept the options '%s'",
                           failure->text);
}

static bool explain_name(LdcFailure *failure)
{
    if (!failure->record->details)
        return false;
    g_auto(GStrv) names = g_strsplit(failure->choices, ";", -1);
    g_autofree char *list = g_strjoinv(", ", names);
    return ldc_failure_say(failure, NULL, "the program has no kernel '%s'%s%s", failure->text,
                           *list ? "; it has " : "", list);
}

static bool explain_build_status(LdcFailure *failure)
{
    static const struct {
        int64_t status;
        const char *reason, *fix;
    } states[] = {
        {CL_BUILD_NONE, "the program has not been built", "call clBuildProgram first"},
        {CL_BUILD_ERROR, "the program's last build failed", NULL},
        {CL_BUILD_IN_PROGRESS, "the program's build has not finished",
         "wait for the build's callback"},
    };
    LdcWords statuses = failure->numbers;
    for (size_t i = 1; i < statuses.count; i++) {
        if (statuses.items[i] != statuses.items[0])
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if ((int64_t)ldc_word(statuses, 0) == states[i].status)
            return ldc_failure_say(failure, states[i].fix, "%s", states[i].reason);
    }
    return false;
}

static const LdcKernel *kernel_of(const LdcFailure *failure)
{
    return ldc_failure_object(failure, ldc_failure_argument(failure, "kernel"), LDC_OBJECT_KERNEL);
}

static bool explain_index(LdcFailure *failure)
{
    const LdcKernel *kernel = kernel_of(failure);
    // clGetKernelArgInfo spells it otherwise in some versions of the headers.
    uint64_t index =
        ldc_failure_argument(failure, "arg_index") | ldc_failure_argument(failure, "arg_indx");
    return kernel && index >= kernel->argument_count &&
           ldc_failure_say(failure, NULL,
                           "arg_index is %" PRIu64 ", but %s has %zu parameter%s, counted from 0",
                           index, ldc_object_text(kernel), kernel->argument_count,
                           ldc_plural(kernel->argument_count));
}

static const LdcParameter *parameter_of(const LdcFailure *failure)
{
    LdcKernel *kernel = (LdcKernel *)kernel_of(failure);
    uint64_t index = ldc_failure_argument(failure, "arg_index");
    if (!kernel || index >= kernel->argument_count)
        return NULL;
    ldc_kernel_analyze(kernel, failure->call);
    return kernel->parameters ? &kernel->parameters[index] : NULL;
}

static bool blame(LdcFailure *failure, const LdcParameter *parameter, const char *fix,
                  const char *fact, const char *demand)
{
    return ldc_failure_say(failure, fix, "%s, but '%s' (%s) of %s %s", fact, parameter->name,
                           ldc_type_text(parameter), ldc_object_text(kernel_of(failure)), demand);
}

static bool explain_size(LdcFailure *failure)
{
    const LdcParameter *parameter = parameter_of(failure);
    const LdcKernel *kernel = kernel_of(failure);
    uint64_t size = ldc_failure_argument(failure, "arg_size");
    if (parameter && parameter->kind == LDC_PARAMETER_LOCAL && size == 0)
        return blame(failure, parameter, NULL, "arg_size is 0", "needs at least 1 byte");
    return kernel && ldc_failure_say(
                         failure, NULL,
                         "arg_size is %" PRIu64 ", which does not suit parameter %" PRIu64 " of %s",
                         size, ldc_failure_argument(failure, "arg_index"), ldc_object_text(kernel));
}

static bool explain_image_access(LdcFailure *failure, const LdcParameter *parameter,
                                 const LdcMemory *image)
{
    bool cannot_read = parameter->image_readable && image->flags & CL_MEM_WRITE_ONLY;
    if (!cannot_read && !(parameter->image_writable && image->flags & CL_MEM_READ_ONLY))
        return false;
    g_autofree char *fact = g_strdup_printf("%s is %s", ldc_object_text(image),
                                            cannot_read ? "CL_MEM_WRITE_ONLY" : "CL_MEM_READ_ONLY");
    failure->memory = image;
    return blame(failure, parameter, NULL, fact,
                 cannot_read ? "is declared for reading" : "is declared for writing");
}

static bool explain_handle(LdcFailure *failure, const LdcParameter *parameter, uint64_t handle)
{
    static const char *const demands[LDC_PARAMETER_QUEUE + 1] = {
        [LDC_PARAMETER_GLOBAL] = "takes a buffer",
        [LDC_PARAMETER_IMAGE] = "takes an image",
        [LDC_PARAMETER_SAMPLER] = "takes a sampler",
        [LDC_PARAMETER_PIPE] = "takes a pipe"};
    const char *demand = demands[parameter->kind];
    if (!demand)
        return false;
    if (!handle)
        return parameter->kind != LDC_PARAMETER_GLOBAL &&
               blame(failure, parameter, NULL, "arg_value points to NULL", demand);
    const LdcProcess *process = failure->call->process;
    const LdcObject *object = g_hash_table_lookup(process->objects, LDC_KEY(handle));
    if (!object) {
        g_autofree char *fact = g_strdup_printf(
            "arg_value points to 0x%" PRIx64 ", which is no handle that the trace knows", handle);
        return blame(failure, parameter, "pass the address of the handle", fact, demand);
    }
    if (!ldc_failure_object(failure, handle, object->kind))
        return false;
    const LdcMemory *memory = object->kind == LDC_OBJECT_MEMORY ? (const LdcMemory *)object : NULL;
    if (memory && memory->kind == LDC_MEMORY_SVM)
        return blame(failure, parameter, "use clSetKernelArgSVMPointer",
                     "arg_value points to an address from clSVMAlloc", demand);
    LdcParameterKind suits = object->kind == LDC_OBJECT_SAMPLER ? LDC_PARAMETER_SAMPLER
                             : !memory                          ? LDC_PARAMETER_VALUE
                             : memory->kind == LDC_MEMORY_IMAGE ? LDC_PARAMETER_IMAGE
                             : memory->kind == LDC_MEMORY_PIPE  ? LDC_PARAMETER_PIPE
                                                                : LDC_PARAMETER_GLOBAL;
    if (suits == parameter->kind)
        return suits == LDC_PARAMETER_IMAGE && explain_image_access(failure, parameter, memory);
    g_autofree char *fact = g_strdup_printf("arg_value points to %s", ldc_object_text(object));
    return blame(failure, parameter, NULL, fact, demand);
}

static bool explain_value(LdcFailure *failure)
{
    const LdcParameter *parameter = parameter_of(failure);
    const LdcRecord *record = failure->record;
    if (!parameter || record->kind != LDC_RECORD_ARGUMENT)
        return false;
    bool is_null = record->as.argument.kind == LDC_ARGUMENT_NULL;
    if (parameter->kind == LDC_PARAMETER_LOCAL)
        return !is_null && blame(failure, parameter, "pass the number of bytes, and NULL",
                                 "arg_value is not NULL", "is local memory, which has no value");
    if (is_null)
        return parameter->kind != LDC_PARAMETER_GLOBAL &&
               blame(failure, parameter, NULL, "arg_value is NULL", "needs a value");
    return record->as.argument.kind == LDC_ARGUMENT_BYTES &&
           record->as.argument.size == sizeof(uint64_t) &&
           explain_handle(failure, parameter, ldc_word(record->as.argument.value, 0));
}

const LdcExplanation ldc_opencl_kernel_explanations[] = {
    {"*Program",
     {CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS},
     explain_options},
    {"clCreateKernel", {CL_INVALID_KERNEL_NAME}, explain_name},
    {"clCreateKernel*", {CL_INVALID_PROGRAM_EXECUTABLE}, explain_build_status},
    {"*KernelArg*", {CL_INVALID_ARG_INDEX}, explain_index},
    {"clSetKernelArg", {CL_INVALID_ARG_SIZE}, explain_size},
    {"clSetKernelArg",
     {CL_INVALID_ARG_VALUE, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER},
     explain_value},
    {0},
};
