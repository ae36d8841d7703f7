// Rebuilds each kernel invocation, and asks the kernel's code what it touches.
#include "analyzer/model/handlers/launches.h"

#include "analyzer/apis/cuda/launches.h"
#include "analyzer/apis/openmp/offload.h"
#include "analyzer/model/handlers/schedule.h"

#include <string.h>

static uint64_t word_of(const LdcBinding *binding)
{
    uint64_t word = 0;
    if (binding->kind != LDC_ARGUMENT_NULL && binding->kind != LDC_ARGUMENT_UNKNOWN &&
        binding->size == sizeof word)
        memcpy(&word, binding->bytes, sizeof word);
    return word;
}

// Whether it is a handle is for the parameter's type to say, as a number can look like one.
static void resolve(const LdcProcess *process, LdcBinding *binding)
{
    uint64_t word = word_of(binding);
    LdcMemory *shared =
        binding->kind == LDC_ARGUMENT_SVM ? ldc_process_find_shared(process, word) : NULL;
    LdcObject *object = shared ? &shared->object
                        : word ? g_hash_table_lookup(process->objects, LDC_KEY(word))
                               : NULL;
    if (!object || (object->kind != LDC_OBJECT_MEMORY && object->kind != LDC_OBJECT_SAMPLER) ||
        (object->is_retired && !ldc_process_is_released(process, object)))
        return;
    binding->object = ldc_object_hold(object);
    binding->offset = word - object->handle;
    binding->is_dangling = object->is_retired;
}

static void bind(LdcKernel *kernel, size_t index, LdcBinding *binding)
{
    ldc_binding_drop(kernel->bindings[index]);
    kernel->bindings[index] = binding;
}

void ldc_take_argument(const LdcCall *call)
{
    const LdcRecord *record = call->record;
    LdcProcess *process = call->process;
    LdcKernel *kernel = ldc_process_use(call, record->as.argument.kernel, LDC_OBJECT_KERNEL);
    size_t index = record->as.argument.index;
    if (!kernel || index >= kernel->argument_count)
        return;
    const LdcBinding *old = kernel->bindings[index];
    if (!call->function && old && old->trust == process->trust)
        return;

    LdcBinding *binding = ldc_binding_new((LdcArgumentKind)record->as.argument.kind,
                                          record->as.argument.size, record->as.argument.value);
    binding->location = call->location;
    binding->trust = process->trust;
    binding->is_launched = !call->function;
    resolve(process, binding);
    if (call->function)
        LDC_NOTIFY(process, argument_set, call, kernel, index, binding);
    if (call->status == 0)
        bind(kernel, index, binding);
    else
        ldc_binding_drop(binding);
}

void ldc_kernel_forget_arguments(LdcKernel *kernel)
{
    for (size_t i = 0; i < kernel->argument_count; i++)
        bind(kernel, i, ldc_binding_new(LDC_ARGUMENT_UNKNOWN, 0, (LdcWords){0}));
}

static void read_grid(LdcGrid *grid, const LdcRecord *record)
{
    grid->dimensions = (unsigned)MIN(record->as.launch.global.count, 3);
    for (size_t i = 0; i < 3; i++) {
        bool is_used = i < grid->dimensions;
        grid->global[i] = is_used ? record->as.launch.global.items[i] : 1;
        grid->offset[i] = ldc_word(record->as.launch.offset, i);
        grid->local[i] =
            is_used ? ldc_word(record->as.launch.local, i) : record->as.launch.local.count > 0;
    }
}

static bool takes_memory(const LdcParameter *parameter)
{
    return parameter->kind == LDC_PARAMETER_GLOBAL || parameter->kind == LDC_PARAMETER_IMAGE ||
           parameter->kind == LDC_PARAMETER_PIPE;
}

static void take_argument(const LdcProcess *process, LdcLaunch *launch, size_t index,
                          LdcBinding *binding)
{
    LdcLaunchArgument *argument = &launch->arguments[index];
    LdcArgumentValue *value = (LdcArgumentValue *)&launch->invocation.arguments[index];
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    argument->binding = ldc_binding_hold(binding);
    if (!binding)
        return;
    if (binding->kind == LDC_ARGUMENT_UNKNOWN)
        return;
    launch->is_sure &= binding->trust == process->trust;

    // OpenMP passes an address on the device by value, whatever the variable's type.
    if (binding->object && binding->object->kind == LDC_OBJECT_MEMORY &&
        ((const LdcMemory *)binding->object)->flags & LDC_MEMORY_OPENMP)
        parameter = NULL;
    if (parameter && parameter->kind == LDC_PARAMETER_VALUE) {
        if (binding->kind == LDC_ARGUMENT_BYTES && binding->size == parameter->type->size)
            *value = (LdcArgumentValue){.bytes = binding->bytes, .size = binding->size};
        // A CUDA kernel's name may not tell a type, and then an address is taken for a pointer.
        if (!launch->symbol || parameter->type->kind != LDC_TYPE_OPAQUE || !launch->unanalyzed)
            return;
        parameter = NULL;
    }
    value->is_null = parameter && parameter->kind == LDC_PARAMETER_GLOBAL && !word_of(binding);
    LdcObject *object = binding->object;
    if (!object)
        return;
    launch->is_sure &= ldc_process_trusts(process, object);
    argument->is_released = object->references == 0 && !object->is_lent;
    if (object->kind == LDC_OBJECT_MEMORY &&
        (parameter ? takes_memory(parameter) : !object->is_retired))
        argument->memory = (LdcMemory *)object;
}

static void add_access(LdcCommand *command, uint32_t index, LdcDirection direction)
{
    LdcLaunch *launch = &command->launch;
    LdcLaunchArgument *argument = &launch->arguments[index];
    LdcMemory *memory = argument->memory;
    LdcExtent extent =
        launch->footprints ? launch->footprints[index].extents[direction] : LDC_EXTENT_ANY;
    if (extent.begin >= extent.end || memory->flags & LDC_MEMORY_OUT_OF_REACH)
        return;
    // A kernel that is not analyzed is taken at the word of its buffers' flags.
    if (!launch->footprints &&
        memory->flags & (direction == LDC_WRITE ? LDC_MEMORY_READ_ONLY : LDC_MEMORY_WRITE_ONLY))
        return;
    if (!launch->footprints && direction == LDC_WRITE && launch->symbol && launch->parameters &&
        launch->parameters[index].is_const)
        return;
    LdcAccess *access = ldc_command_add_access(command, memory, direction);
    int64_t offset = (int64_t)argument->binding->offset, size = (int64_t)ldc_memory_size(memory);
    uint64_t base = memory->range.begin + (uint64_t)offset;
    access->parameter = index;
    int64_t begin = CLAMP(extent.begin, -offset, size - offset),
            end = CLAMP(extent.end, -offset, size - offset);
    // Whole elements, so that the padding of the first and the last does not pass for unwritten.
    int64_t element = launch->parameters ? (int64_t)launch->parameters[index].type->size : 0;
    if (element > 1 && begin >= 0 && begin < end) {
        begin -= begin % element;
        end = MIN(end + (element - end % element) % element, size - offset);
    }
    access->region.bounds = (LdcRange){base + (uint64_t)begin, base + (uint64_t)end};
    access->is_valid = launch->footprints && !memory->object.is_retired;
    argument->may_write |= direction == LDC_WRITE;
}

static void note_element_type(LdcStorage *storage, const LdcLaunch *launch, size_t index)
{
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    if (!parameter || parameter->kind != LDC_PARAMETER_GLOBAL ||
        storage->element == parameter->type)
        return;
    LdcBuild *previous = storage->element_owner;
    storage->element = parameter->type;
    storage->element_owner = ldc_build_ref(launch->build);
    ldc_build_unref(previous);
}

static bool has_work(const LdcGrid *grid)
{
    return grid->dimensions && grid->global[0] && grid->global[1] && grid->global[2];
}

static void describe(LdcCommand *command, LdcKernel *kernel)
{
    LdcProcess *process = command->call.process;
    LdcLaunch *launch = &command->launch;
    launch->name = kernel->name;
    launch->symbol = kernel->symbol;
    launch->signature = kernel->signature;
    launch->unanalyzed = kernel->unanalyzed;
    launch->build = ldc_build_ref(kernel->build);
    launch->parameters = kernel->parameters;
    launch->invocation.kernel = kernel->code;
    launch->is_sure = ldc_process_trusts(process, kernel);
    for (size_t i = 0; i < launch->argument_count; i++) {
        take_argument(process, launch, i, kernel->bindings[i]);
        // Another thread's launch can come between a restated kernel and its arguments.
        if (!kernel->bindings[i] && kernel->object.is_restated && command->call.status == 0)
            launch->is_sure = false;
    }
    launch->unanalyzed =
        launch->is_sure ? kernel->unanalyzed : "events before the launch were lost";
    if (command->call.status != 0 ||
        !(command->call.function->openmp || has_work(&launch->invocation.grid)))
        return;

    if (kernel->code && !kernel->symbol && ldc_kernel_code_follows_stored_pointers(kernel->code))
        process->has_indirect_access = true;
    if (!launch->unanalyzed)
        launch->footprints = ldc_invocation_footprints(&launch->invocation);
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const LdcLaunchArgument *argument = &launch->arguments[i];
        if (!argument->binding)
            continue;
        argument->binding->is_launched = true;
        // An address in no allocation may be the end of one.
        process->has_indirect_access |= !kernel->symbol && !argument->memory &&
                                        argument->binding->kind == LDC_ARGUMENT_SVM &&
                                        word_of(argument->binding);
        if (!argument->memory)
            continue;
        argument->memory->storage->is_used = true;
        // A mapping has its variable's type, and an argument may be only a member of that.
        if (!(argument->memory->flags & LDC_MEMORY_MAPPED))
            note_element_type(argument->memory->storage, launch, i);
        add_access(command, i, LDC_READ);
        add_access(command, i, LDC_WRITE);
    }
}

void ldc_take_launch(const LdcCall *call)
{
    LdcKernel *kernel = ldc_process_use(call, call->record->as.launch.kernel, LDC_OBJECT_KERNEL);
    bool is_cuda = call->function->is_cuda;
    if (kernel && is_cuda)
        ldc_cuda_bind(call, kernel);
    else if (kernel && call->function->openmp)
        ldc_offload_bind(call, kernel);
    size_t count = kernel ? kernel->argument_count : 0, max_accesses = 0;
    for (size_t i = 0; i < count; i++)
        max_accesses += kernel->bindings[i] && kernel->bindings[i]->object ? 2 : 0;
    LdcCommand *command =
        ldc_command_new(LDC_COMMAND_LAUNCH, call, max_accesses,
                        count * (sizeof(LdcLaunchArgument) + sizeof(LdcArgumentValue)));
    LdcLaunch *launch = &command->launch;
    launch->number = call->record->as.launch.number;
    launch->shared = call->record->as.launch.shared;
    command->awaits_samples = call->record->as.launch.probed;
    launch->argument_count = count;
    launch->arguments = (LdcLaunchArgument *)(command->accesses + max_accesses);
    launch->invocation.arguments = (LdcArgumentValue *)(launch->arguments + count);
    read_grid(&launch->invocation.grid, call->record);
    if (kernel) {
        ldc_kernel_analyze(kernel, call->process->common->compiler);
        describe(command, kernel);
    } else {
        launch->unanalyzed = "the trace does not hold the kernel's making";
    }
    bool is_wild = is_cuda && call->status == 0 && ldc_cuda_writes_elsewhere(command);
    // What it writes in that way it may also read. No rule asks that of an unanalyzed launch.
    if ((!launch->is_sure && call->status == 0) || (is_wild && launch->footprints))
        call->process->contents++;

    ldc_command_hold(command);
    ldc_schedule_enqueue(command, LDC_STEP_PLAIN);
    call->process->contents += is_wild;
    call->process->regions += call->function->openmp != LDC_OPENMP_NONE;
    if (is_cuda && call->status == 0)
        ldc_cuda_note_host_writes(command);
    launch->footprints = NULL;
    ldc_command_drop(command);
}
