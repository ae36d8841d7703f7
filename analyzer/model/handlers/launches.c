// Rebuilds each kernel invocation, and asks the kernel's code what it touches.
#include "analyzer/model/handlers/launches.h"

#include "analyzer/model/handlers/operators.h"
#include "analyzer/model/handlers/schedule.h"
#include "tracepoints/format.h"

// Finds the object that the bytes would name. A number can look like a handle, so the parameter's
// type decides later whether they do.
static void resolve(const LdcProcess *process, LdcBinding *binding)
{
    uint64_t word = ldc_binding_word(binding);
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
    binding->is_dangling = object->is_retired && !(object->kind == LDC_OBJECT_MEMORY &&
                                                   ((LdcMemory *)object)->has_raw_address);
}

static void bind(LdcKernel *kernel, size_t index, LdcBinding *binding)
{
    ldc_binding_drop(kernel->bindings[index]);
    kernel->bindings[index] = binding;
}

LdcBinding *ldc_binding_read(const LdcProcess *process, const LdcRecord *record)
{
    LdcBinding *binding = ldc_binding_new((LdcArgumentKind)record->as.argument.kind,
                                          record->as.argument.size, record->as.argument.value);
    binding->trust_epoch = process->trust_epoch;
    resolve(process, binding);
    return binding;
}

void ldc_take_argument(const LdcCall *call)
{
    const LdcRecord *record = call->record;
    LdcProcess *process = call->process;
    LdcKernel *kernel = ldc_process_use(call, record->as.argument.kernel, LDC_OBJECT_KERNEL);
    size_t index = record->as.argument.index;
    if (!kernel || index >= ldc_kernel_declared(kernel))
        return;
    const LdcBinding *old = kernel->bindings[index];
    if (!call->function && old && old->trust_epoch == process->trust_epoch)
        return;

    LdcBinding *binding = ldc_binding_read(process, record);
    binding->location = call->location;
    binding->is_launched = !call->function;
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

// A front end that knows the types of structs gives their pointers as the last parameters.
static void add_members(LdcKernel *kernel, const LdcParameter *parameters, size_t count)
{
    for (size_t i = kernel->argument_count; i < count; i++) {
        if (!parameters[i].place ||
            TRACE_PLACE_INDEX(parameters[i].place) >= kernel->argument_count)
            return;
    }
    if (count <= kernel->argument_count || parameters[MAX(kernel->argument_count, 1) - 1].place)
        return;
    kernel->bindings = g_renew(LdcBinding *, kernel->bindings, count);
    for (; kernel->argument_count < count; kernel->member_count++)
        kernel->bindings[kernel->argument_count++] = NULL;
}

static void bind_members(const LdcProcess *process, LdcKernel *kernel)
{
    for (size_t i = ldc_kernel_declared(kernel); kernel->parameters && i < kernel->argument_count;
         i++) {
        uint32_t place = kernel->parameters[i].place, offset = TRACE_PLACE_OFFSET(place);
        const LdcBinding *holder = place ? kernel->bindings[TRACE_PLACE_INDEX(place)] : NULL;
        uint64_t word = 0;
        bool is_held =
            holder && holder->kind == LDC_ARGUMENT_BYTES && offset + sizeof word <= holder->size;
        if (is_held)
            memcpy(&word, holder->bytes + offset, sizeof word);
        LdcBinding *binding =
            ldc_binding_new(LDC_ARGUMENT_SVM, sizeof word, (LdcWords){&word, is_held});
        binding->location = holder ? holder->location : NULL;
        binding->trust_epoch = process->trust_epoch;
        resolve(process, binding);
        binding->is_dangling = false; // so that the launch reports it
        bind(kernel, i, binding);
    }
}

void ldc_kernel_analyze(LdcKernel *kernel, const LdcCall *call)
{
    if (kernel->code || kernel->unanalyzed)
        return;
    LdcKernelCode *code = call->function->api->find_code(kernel, call->process->common->compiler,
                                                         &kernel->unanalyzed);
    if (!code)
        return;
    size_t count;
    const LdcParameter *parameters = ldc_kernel_code_parameters(code, &count);
    if (!kernel->member_count && !call->function->api->bind_arguments)
        add_members(kernel, parameters, count);
    if (count != kernel->argument_count) {
        kernel->unanalyzed = "Clang and the driver disagree on the kernel's parameters";
        return;
    }
    kernel->code = code;
    kernel->parameters = parameters;
    kernel->unanalyzed = g_intern_string(ldc_kernel_code_unanalyzed(code));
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

static void take_argument(LdcCommand *command, size_t index, LdcBinding *binding)
{
    const LdcProcess *process = command->call.process;
    LdcLaunch *launch = &command->launch;
    LdcLaunchArgument *argument = &launch->arguments[index];
    LdcArgumentValue *value = (LdcArgumentValue *)&launch->invocation.arguments[index];
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    argument->binding = ldc_binding_hold(binding);
    if (!binding)
        return;
    if (binding->kind == LDC_ARGUMENT_UNKNOWN)
        return;
    launch->is_sure &= binding->trust_epoch == process->trust_epoch;

    if (binding->object && binding->object->api->passes_addresses_as_values)
        parameter = NULL;
    if (parameter && parameter->kind == LDC_PARAMETER_VALUE) {
        if (binding->kind == LDC_ARGUMENT_BYTES && binding->size == parameter->type->size)
            *value = (LdcArgumentValue){.bytes = binding->bytes, .size = binding->size};
        // Where the type is not known, a raw address is taken for a pointer.
        if (!ldc_command_api(command)->has_raw_pointers ||
            parameter->type->kind != LDC_TYPE_OPAQUE || !launch->unanalyzed)
            return;
        parameter = NULL;
    }
    value->is_null =
        parameter && parameter->kind == LDC_PARAMETER_GLOBAL && !ldc_binding_word(binding);
    LdcObject *object = binding->object;
    if (!object)
        return;
    launch->is_sure &= ldc_process_trusts(process, object);
    argument->is_released = !ldc_object_is_referenced(object) && !object->is_lent;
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
    if (extent.begin >= extent.end || memory->is_out_of_reach)
        return;
    // A kernel that is not analyzed is assumed to obey its buffers' flags.
    if (!launch->footprints &&
        memory->flags & (direction == LDC_WRITE ? LDC_MEMORY_READ_ONLY : LDC_MEMORY_WRITE_ONLY))
        return;
    if (!launch->footprints && direction == LDC_WRITE && ldc_command_api(command)->trusts_const &&
        launch->parameters && launch->parameters[index].is_const)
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

static void describe(LdcCommand *command, LdcKernel *kernel)
{
    LdcLaunch *launch = &command->launch;
    launch->unanalyzed = kernel->unanalyzed;
    launch->build = ldc_build_ref(kernel->build);
    launch->parameters = kernel->parameters;
    launch->invocation.kernel = kernel->code;
    for (size_t i = 0; i < launch->argument_count; i++) {
        take_argument(command, i, kernel->bindings[i]);
        // Another thread's launch can come between a restated kernel and its arguments.
        if (!kernel->bindings[i] && kernel->object.is_restated && command->call.status == 0)
            launch->is_sure = false;
    }
    launch->unanalyzed =
        launch->is_sure ? kernel->unanalyzed : "events before the launch were lost";
    if (command->call.status != 0 ||
        !(ldc_command_api(command)->launches_teams || ldc_grid_has_work(&launch->invocation.grid)))
        return;

    if (!launch->unanalyzed)
        launch->footprints = ldc_invocation_footprints(&launch->invocation);
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const LdcLaunchArgument *argument = &launch->arguments[i];
        if (!argument->binding)
            continue;
        argument->binding->is_launched = true;
        if (!argument->memory)
            continue;
        argument->memory->storage->is_used = true;
        // An argument may be only a member of a variable.
        if (!argument->memory->has_declared_type)
            note_element_type(argument->memory->storage, launch, i);
        add_access(command, i, LDC_READ);
        add_access(command, i, LDC_WRITE);
    }
}

// With the kernel's own arguments, which are not filled in yet.
static LdcCommand *new_launch(const LdcCall *call, LdcKernel *kernel)
{
    const LdcApi *api = call->function->api;
    if (kernel && api->bind_arguments)
        api->bind_arguments(call, kernel);
    if (kernel)
        ldc_kernel_analyze(kernel, call);
    if (kernel && call->record->as.launch.number == 1)
        ldc_build_note_launch(kernel->build, call->location);
    if (kernel && !api->bind_arguments)
        bind_members(call->process, kernel);
    size_t count = kernel ? kernel->argument_count : 0, max_accesses = 0;
    for (size_t i = 0; i < count; i++)
        max_accesses += kernel->bindings[i] && kernel->bindings[i]->object ? 2 : 0;
    LdcCommand *command =
        ldc_command_new(LDC_COMMAND_LAUNCH, call, max_accesses,
                        count * (sizeof(LdcLaunchArgument) + sizeof(LdcArgumentValue)));
    LdcLaunch *launch = &command->launch;
    command->awaits_samples = call->record->as.launch.probed;
    launch->argument_count = count;
    launch->member_count = kernel ? kernel->member_count : 0;
    launch->arguments = (LdcLaunchArgument *)(command->accesses + max_accesses);
    launch->invocation.arguments = (LdcArgumentValue *)(launch->arguments + count);
    return command;
}

static void name_kernel(LdcCommand *command, const LdcKernel *kernel)
{
    LdcLaunch *launch = &command->launch;
    if (command->call.status == 0)
        *kernel->launches = launch->number;
    launch->name = kernel->name;
    launch->symbol = kernel->symbol;
    launch->signature = kernel->signature;
    launch->is_sure = ldc_process_trusts(command->call.process, kernel);
}

void ldc_take_launch(const LdcCall *call)
{
    LdcKernel *kernel = ldc_process_use(call, call->record->as.launch.kernel, LDC_OBJECT_KERNEL);
    const LdcApi *api = call->function->api;
    LdcCommand *command =
        ldc_process_trusts(call->process, kernel) ? ldc_operator_new_launch(call) : NULL;
    bool has_operator = command != NULL;
    command = command ? command : new_launch(call, kernel);
    LdcLaunch *launch = &command->launch;
    launch->number = call->record->as.launch.number;
    launch->shared = call->record->as.launch.shared;
    read_grid(&launch->invocation.grid, call->record);
    if (kernel)
        name_kernel(command, kernel);
    else
        launch->unanalyzed = "the trace does not hold the kernel's making";
    if (kernel && !has_operator) {
        ldc_kernel_code_fit_grid(kernel->code, &launch->invocation.grid);
        describe(command, kernel);
    }
    if (call->status == 0 && api->before_launch && !has_operator)
        api->before_launch(command);
    // A launch may write memory that its accesses do not list, and then read it. So forget what is
    // unwritten before the rules see the launch. They do not judge the reads of an unanalyzed one.
    if ((!launch->is_sure && call->status == 0) ||
        (launch->has_unlisted_writes && (launch->footprints || has_operator)))
        call->process->contents_epoch++;

    ldc_command_hold(command);
    ldc_schedule_enqueue(command, LDC_STEP_PLAIN);
    call->process->contents_epoch += launch->has_unlisted_writes;
    if (has_operator)
        ldc_operator_note_downloads(command, call->record);
    else if (api->after_launch)
        api->after_launch(command);
    launch->footprints = NULL;
    ldc_command_drop(command);
}
