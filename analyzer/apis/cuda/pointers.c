// The shim lists what only it can know of an address: that it was freed, or is the host's.
#include "analyzer/apis/cuda/pointers.h"

#include "analyzer/apis/cuda/functions.h"
#include "analyzer/model/text.h"
#include "tracepoints/format.h"

// 0 for none.
static uint64_t find_listed(const LdcRecord *record, uint32_t place)
{
    LdcWords pairs = record->as.launch.memories;
    for (size_t i = 0; i + 1 < pairs.count; i += 2) {
        if (pairs.items[i] == place)
            return pairs.items[i + 1];
    }
    return 0;
}

// What a context's end has taken with it is still live in the model, as lent.
static bool is_surely_live(const LdcMemory *memory)
{
    return memory && (!memory->object.is_lent || memory->flags & TRACE_MEMORY_VARIABLE);
}

LdcMemory *ldc_cuda_find_pointee(const LdcCall *call, uint64_t address, uint32_t place)
{
    const LdcProcess *process = call->process;
    const LdcListNode *node = call->record->node;
    if (address >> 32 == 0)
        return NULL;
    LdcMemory *memory = node ? ldc_node_find_freed(process, node, address) : NULL;
    if (memory)
        return memory;
    uint64_t handle = find_listed(call->record, place);
    memory = handle ? ldc_process_find(process, handle, LDC_OBJECT_MEMORY) : NULL;
    if (!memory || memory->object.is_retired || memory->is_remappable) {
        LdcMemory *live = ldc_process_find_shared(process, address);
        if (is_surely_live(live) && (handle || node || place > UINT16_MAX))
            return live;
    }
    if (!handle)
        memory = ldc_process_find_shared(process, address - 1);
    if (!memory || memory->kind != LDC_MEMORY_SVM)
        return NULL;
    uint64_t offset = address - memory->object.handle, size = ldc_memory_size(memory);
    return (handle ? offset < size : offset == size) &&
                   (!memory->object.is_retired || ldc_process_is_released(process, &memory->object))
               ? memory
               : NULL;
}

// Returns whether the kernel surely makes such an access.
static bool report_host_pointer(LdcReport *report, const LdcCommand *command, size_t index,
                                LdcDirection direction, bool is_reachable)
{
    const LdcLaunch *launch = &command->launch;
    LdcWitness witness;
    if (ldc_invocation_find_access(&launch->invocation, index, direction, LDC_EXTENT_ANY,
                                   &witness) != LDC_SEARCH_FOUND ||
        !witness.certain)
        return false;
    LdcFinding *finding = ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_kernel_out_of_bounds,
                                                             .command = command,
                                                             .detail = index,
                                                             .other = &ldc_cuda_pointers_observer});
    if (!finding)
        return true;
    finding->severity = is_reachable ? LDC_NOTE : finding->severity;
    ldc_finding_say(
        finding,
        "in kernel '%s', thread %s %s through %s, which points to the host's pageable memory; %s",
        launch->name, ldc_item_text(witness.item, launch->invocation.grid.dimensions),
        ldc_verb(direction), ldc_parameter_text(launch->parameters, index),
        is_reachable ? "this device can reach that, but many cannot"
                     : "this device cannot reach that");
    ldc_finding_set_witness(finding, &witness);
    ldc_finding_fix(finding, "pass memory from cudaMalloc, cudaMallocManaged or cudaMallocHost");
    return true;
}

static void on_enqueued(void *report, LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    if (command->kind != LDC_COMMAND_LAUNCH || !launch->footprints ||
        ldc_command_api(command) != &ldc_cuda_api)
        return;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        uint64_t listed =
            launch->arguments[i].memory || launch->parameters[i].kind != LDC_PARAMETER_GLOBAL
                ? 0
                : find_listed(command->call.record, i);
        bool is_reachable = listed == TRACE_PAGEABLE_REACHABLE;
        if ((is_reachable || listed == TRACE_PAGEABLE_UNREACHABLE) &&
            !report_host_pointer(report, command, i, LDC_WRITE, is_reachable))
            report_host_pointer(report, command, i, LDC_READ, is_reachable);
    }
}

const LdcObserver ldc_cuda_pointers_observer = {.enqueued = on_enqueued};
