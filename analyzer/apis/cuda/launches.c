// Resolves a launch's addresses, and bounds what it may do through them.
#include "analyzer/apis/cuda/launches.h"

#include "analyzer/apis/cuda/members.h"
#include "analyzer/apis/cuda/pointers.h"
#include "analyzer/model/handlers/blocks.h"
#include "tracepoints/format.h"

#include <string.h>

// A pointer may lie this far before the allocation that it is meant for, as when indices start
// at 1.
enum { BORDER_BYTES = 64 };

// A process has this empty state once it has had pinned memory.
static const LdcStateClass pinned_class = {0};

void ldc_cuda_note_pinned_memory(LdcProcess *process)
{
    ldc_states_get(&process->states, &pinned_class);
}

void ldc_cuda_take_signature(LdcProcess *process, const LdcRecord *record)
{
    LdcKernel *kernel = ldc_process_find(process, record->as.signature.kernel, LDC_OBJECT_KERNEL);
    LdcWords sizes = record->as.signature.sizes;
    if (!kernel || kernel->object.is_retired || kernel->symbol || kernel->code ||
        sizes.count != kernel->argument_count)
        return;
    for (size_t i = 0; i < sizes.count; i++) {
        if (sizes.items[i] > UINT16_MAX)
            return;
    }
    g_autofree char *signature = ldc_demangle(record->as.signature.symbol);
    kernel->symbol = g_intern_string(record->as.signature.symbol);
    kernel->signature = signature ? g_intern_string(signature) : kernel->symbol;
    kernel->sizes = g_memdup2(sizes.items, sizes.count * sizeof *sizes.items);
    kernel->unanalyzed = NULL;
}

static LdcKernelCode *find_part(const LdcKernel *kernel, LdcCompiler *compiler, bool ends_at_wait)
{
    const LdcDevice *device = kernel->build ? ldc_build_device(kernel->build) : NULL;
    bool is_known = device && g_str_has_prefix(device->version, "sm_");
    return ldc_compiler_find_cuda_kernel(
        compiler,
        &(LdcCudaKernel){
            ldc_build_image(kernel->build), kernel->symbol, kernel->sizes,
            ldc_kernel_declared(kernel), kernel->members, kernel->member_count,
            is_known ? (unsigned)g_ascii_strtoull(device->version + strlen("sm_"), NULL, 10) : 0,
            .ends_at_wait = ends_at_wait});
}

LdcKernelCode *ldc_cuda_find_opening(const LdcKernel *kernel, LdcCompiler *compiler)
{
    return find_part(kernel, compiler, true);
}

LdcKernelCode *ldc_cuda_find_code(LdcKernel *kernel, LdcCompiler *compiler, const char **reason)
{
    if (kernel->symbol && (kernel->sizes || !ldc_kernel_declared(kernel)))
        return find_part(kernel, compiler, false);
    *reason = ldc_build_failure(kernel->build);
    if (!*reason)
        *reason = kernel->build ? "the trace does not hold the kernel's signature" : LDC_NO_BUILD;
    return NULL;
}

// `memory` is a variable's, and else NULL.
static void bind(const LdcCall *call, LdcKernel *kernel, size_t index, LdcBinding *binding,
                 uint32_t place, LdcMemory *memory)
{
    uint64_t address = ldc_binding_word(binding);
    memory = memory ? memory : ldc_cuda_find_pointee(call, address, place);
    // Only a kernel's code can show that it follows an address into a freed block.
    LdcMemory *block = ldc_blocks_narrow(call, memory, address, 0);
    if (block && (!block->object.is_retired || ldc_build_image(kernel->build)))
        memory = block;
    binding->location = call->location;
    binding->trust_epoch = call->process->trust_epoch;
    binding->object = ldc_object_hold(memory);
    binding->offset = memory ? address - memory->object.handle : 0;
    ldc_binding_drop(kernel->bindings[index]);
    kernel->bindings[index] = binding;
}

static void bind_member(const LdcCall *call, LdcKernel *kernel, size_t index,
                        LdcHiddenPointer member)
{
    LdcMemory *variable =
        member.variable ? ldc_cuda_find_variable(call->process, kernel, member.variable) : NULL;
    const LdcBinding *holder =
        member.place ? kernel->bindings[TRACE_PLACE_INDEX(member.place)] : NULL;
    uint64_t word = variable ? variable->object.handle : 0;
    bool is_held = holder && holder->kind == LDC_ARGUMENT_BYTES &&
                   TRACE_PLACE_OFFSET(member.place) + sizeof word <= holder->size;
    if (is_held)
        memcpy(&word, holder->bytes + TRACE_PLACE_OFFSET(member.place), sizeof word);
    bind(call, kernel, index,
         ldc_binding_new(LDC_ARGUMENT_BYTES, sizeof word, (LdcWords){&word, variable || is_held}),
         holder && holder->size == sizeof word ? TRACE_PLACE_INDEX(member.place) : member.place,
         variable);
}

// Nobody rebuilds a library to check it.
static void suit_advice(LdcKernel *kernel)
{
    if (g_strcmp0(kernel->unanalyzed, LDC_NO_PTX) == 0 &&
        ldc_location_library(kernel->object.created))
        kernel->unanalyzed = "it is a library's, which has no PTX for this device";
}

void ldc_cuda_bind(const LdcCall *call, LdcKernel *kernel)
{
    // The values of a launch whose operator is missing are only the addresses among its parameters.
    LdcWords rest =
        call->record->as.launch.operated ? (LdcWords){0} : call->record->as.launch.values;
    if (kernel->member_count && !kernel->members) // only a damaged trace mixes interfaces so
        return;
    size_t declared = ldc_kernel_declared(kernel);
    for (uint32_t i = 0; i < declared; i++) {
        uint64_t size = kernel->sizes ? kernel->sizes[i] : 0;
        bind(call, kernel, i, ldc_binding_new(LDC_ARGUMENT_BYTES, size, rest), i, NULL);
        size_t words = MIN((size + 7) / 8, rest.count);
        if (words)
            rest = (LdcWords){rest.items + words, rest.count - words};
    }
    ldc_cuda_add_members(call, kernel);
    suit_advice(kernel);
    for (size_t i = 0; i < kernel->member_count; i++)
        bind_member(call, kernel, declared + i, kernel->members[i]);
}

// The next allocation that a word of the argument points into, from byte `*offset` on; or NULL.
static const LdcMemory *next_pointee(const LdcCommand *command, size_t index, size_t *offset)
{
    const LdcBinding *binding = command->launch.arguments[index].binding;
    while (binding->kind == LDC_ARGUMENT_BYTES && *offset + sizeof(uint64_t) <= binding->size) {
        uint64_t word;
        memcpy(&word, binding->bytes + *offset, sizeof word);
        *offset += sizeof word;
        const LdcMemory *memory =
            word >> 32 ? ldc_process_find_shared(command->call.process, word) : NULL;
        if (memory)
            return memory;
    }
    return NULL;
}

// Whether the launch may write, through this argument, outside the allocation that it points into.
static bool writes_beyond(const LdcCommand *command, size_t index)
{
    const LdcLaunch *launch = &command->launch;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    if (launch->parameters[index].kind == LDC_PARAMETER_VALUE) {
        for (size_t end = 0; next_pointee(command, index, &end);) {
            if (ldc_launch_find_argument(
                    launch, TRACE_MEMBER_PLACE(index, end - sizeof(uint64_t))) == SIZE_MAX)
                return true;
        }
        return false;
    }
    LdcExtent reach = launch->footprints[index].extents[LDC_WRITE];
    if (reach.begin >= reach.end || launch->invocation.arguments[index].is_null)
        return false;
    if (!argument->memory)
        return true;
    if (reach.begin == INT64_MIN || reach.end == INT64_MAX)
        return ldc_cuda_is_at_border(command, index);
    int64_t offset = (int64_t)argument->binding->offset;
    return reach.begin < -offset || reach.end > (int64_t)ldc_memory_size(argument->memory) - offset;
}

static bool has_unlisted_writes(const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    if (!launch->footprints || ldc_kernel_code_follows_stored_pointers(launch->invocation.kernel))
        return true;
    for (size_t i = 0; i < launch->argument_count; i++) {
        if (writes_beyond(command, i))
            return true;
    }
    return false;
}

void ldc_cuda_before_launch(LdcCommand *command)
{
    command->launch.has_unlisted_writes = has_unlisted_writes(command);
}

// Notes the pinned memory that the launch may write, as for a download.
void ldc_cuda_after_launch(const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    LdcProcess *process = command->call.process;
    if (command->call.status != 0 || !ldc_states_find(&process->states, &pinned_class))
        return;
    for (size_t i = 0; i < launch->argument_count; i++) {
        if (launch->arguments[i].memory && !launch->arguments[i].may_write)
            continue;
        size_t offset = 0;
        for (const LdcMemory *memory; (memory = next_pointee(command, i, &offset));) {
            uint64_t begin = memory->object.handle;
            if (memory->is_pinned)
                ldc_downloads_add(&process->downloads,
                                  (LdcRange){begin, begin + ldc_memory_size(memory)},
                                  &command->stamp);
        }
    }
}

bool ldc_cuda_is_at_border(const LdcCommand *command, size_t index)
{
    const LdcBinding *binding = command->launch.arguments[index].binding;
    uint64_t address = binding->object->handle + binding->offset;
    LdcMemory *(*find)(const LdcProcess *, uint64_t) = ((const LdcMemory *)binding->object)->segment
                                                           ? ldc_process_find_block
                                                           : ldc_process_find_shared;
    const void *before = find(command->call.process, address - 1),
               *after = find(command->call.process, address + BORDER_BYTES);
    return (before && before != binding->object) || (after && after != binding->object);
}
