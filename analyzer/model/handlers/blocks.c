// Makes and ends blocks, and decides when an address means one.
#include "analyzer/model/handlers/blocks.h"

#include "tracepoints/format.h"

// A process has this empty state once it has had a block of PyTorch's.
static const LdcStateClass pytorch_class = {0};

bool ldc_blocks_follow_pytorch(const LdcProcess *process)
{
    return ldc_states_find(&process->states, &pytorch_class);
}

static bool was_given(const LdcListNode *node, const LdcMemory *block)
{
    for (guint i = 0; node->memories && i < node->memories->len; i++) {
        const LdcMemory *given = node->memories->pdata[i];
        if (given->object.handle == block->object.handle && given->range.end == block->range.end)
            return true;
    }
    return false;
}

// Graphs use the bytes of their private pool whichever block has them by then, if any does. So
// such a block is meant only by a tensor that fits in it.
LdcMemory *ldc_blocks_narrow(const LdcCall *call, LdcMemory *memory, uint64_t address,
                             uint64_t size)
{
    const LdcProcess *process = call->process;
    const LdcListNode *node = call->record->node;
    LdcMemory *block =
        memory && !memory->object.is_retired ? ldc_process_find_block(process, address) : NULL;
    if (!ldc_process_trusts(process, block) ||
        size > ldc_memory_size(block) - (address - block->object.handle))
        return memory;
    if (block->object.is_retired)
        return !size && !node && ldc_process_is_released(process, &block->object) ? block : memory;
    return (block->is_remappable ? size != 0 : !node || size || was_given(node, block)) ? block
                                                                                        : memory;
}

static LdcMemory *new_block(LdcProcess *process, const LdcRecord *record, LdcMemory *segment)
{
    LdcMemory *block = ldc_object_new(LDC_OBJECT_MEMORY, record->as.block.address);
    LdcObject *object = &block->object;
    object->api = segment->object.api;
    object->trust_epoch = process->trust_epoch;
    object->is_restated = record->as.block.traits & TRACE_BLOCK_RESTATED;
    object->created = ldc_process_locate(process, record->site);
    block->kind = LDC_MEMORY_SVM;
    block->range.end = record->as.block.size;
    block->flags = segment->flags;
    block->host = object->handle;
    block->segment = ldc_object_hold(segment);
    block->stream = record->as.block.stream;
    block->traits = record->as.block.traits;
    block->is_pinned = segment->is_pinned;
    block->is_managed = segment->is_managed;
    block->is_remappable = block->traits & TRACE_BLOCK_OF_GRAPH;
    block->is_unguardable = true;
    block->storage = g_new(LdcStorage, 1);
    *block->storage = (LdcStorage){.holds = 1,
                                   .views = 1,
                                   .number = record->as.block.number,
                                   .is_untracked = block->is_remappable,
                                   .contents_epoch = process->contents_epoch};
    if (block->traits & TRACE_BLOCK_FILLED)
        ldc_range_set_add(&block->storage->written, block->range);
    return block;
}

void ldc_take_block(LdcProcess *process, const LdcRecord *record)
{
    uint64_t address = record->as.block.address, size = record->as.block.size;
    const LdcMemory *known = ldc_process_find_block(process, address);
    // The shim may restate a block whose end it has not seen, and whose bytes a later one has.
    if (record->as.block.traits & TRACE_BLOCK_RESTATED && ldc_process_trusts(process, known) &&
        known->storage->number >= record->as.block.number)
        return;
    ldc_process_displace_blocks(process, address, address + size, false);
    LdcMemory *segment = ldc_process_find_shared(process, address);
    if (!segment || !size || size > ldc_memory_size(segment) - (address - segment->object.handle))
        return;
    // What is written to a block does not show in its segment.
    segment->is_segment = segment->storage->is_used = true;
    ldc_range_set_add(&segment->storage->written, segment->range);
    if (!(record->as.block.traits & (TRACE_BLOCK_OF_CUPY | TRACE_BLOCK_OF_NVTX)))
        ldc_states_get(&process->states, &pytorch_class);
    LdcMemory *block = new_block(process, record, segment);
    g_tree_insert(process->blocks, LDC_KEY(address), block);
    LDC_NOTIFY(process, block_made, process, block);
}

// Graphs go on using a private pool's bytes, and a thread may get CuPy's unseen.
void ldc_take_block_end(LdcProcess *process, const LdcRecord *record)
{
    LdcMemory *block = ldc_process_find_block(process, record->as.block.address);
    if (!block || block->object.is_retired || block->object.handle != record->as.block.address)
        return;
    LdcObject *object = &block->object;
    object->references = 0;
    object->released = ldc_process_locate(process, record->site);
    object->handle_epoch = process->handle_epoch;
    object->is_lent = block->traits & (TRACE_BLOCK_OF_GRAPH | TRACE_BLOCK_OF_CUPY);
    LDC_NOTIFY(process, block_freed, process, block);
    ldc_object_retire(object);
}
