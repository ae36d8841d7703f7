// A pool hands a freed block out again at once, as the commands of its own stream come in order. So
// a new block inherits the unfinished accesses of those that had its bytes.
#include "analyzer/apis/cuda/pools.h"

#include "analyzer/model/text.h"
#include "analyzer/rules/conflicts.h"
#include "analyzer/rules/races.h"
#include "tracepoints/format.h"

// Of a freed block's accesses, only so many of the latest are looked at; and a new block inherits
// only so many.
enum { MAX_SEARCHED = 64, MAX_USES = 8 };

// Each access holds its command.
typedef struct {
    size_t count;
    const LdcAccess *accesses[MAX_USES];
} Uses;

static void clear_uses(void *data)
{
    Uses *uses = data;
    while (uses->count)
        ldc_command_drop(uses->accesses[--uses->count]->command);
}

static void free_uses(void *uses)
{
    clear_uses(uses);
    g_free(uses);
}

static const LdcStateClass inherited_class = {sizeof(Uses), clear_uses};

static bool is_settled(const LdcCommand *command)
{
    return command->order_epoch != command->call.process->order_epoch ||
           ldc_stamp_is_complete(&command->stamp);
}

static void add_use(Uses *uses, const LdcAccess *access)
{
    if (uses->count == MAX_USES || is_settled(access->command))
        return;
    ldc_command_hold(access->command);
    uses->accesses[uses->count++] = access;
}

static LdcRange addresses_of(const LdcMemory *block)
{
    return (LdcRange){block->object.handle, block->object.handle + ldc_memory_size(block)};
}

static int compare_addresses(const void *left, const void *right, void *unused)
{
    (void)unused;
    return (left > right) - (left < right);
}

static void clear_freed(void *tree)
{
    g_tree_unref(*(GTree **)tree);
}

// By address: the Uses of freed blocks, which do not overlap.
static GTree *freed_of(LdcProcess *process)
{
    static const LdcStateClass class = {sizeof(GTree *), clear_freed};
    GTree **tree = ldc_states_get(&process->states, &class);
    if (!*tree)
        *tree = g_tree_new_full(compare_addresses, NULL, NULL, free_uses);
    return *tree;
}

// The last in the range, which is then cut short before it; or NULL.
static const Uses *take_last(GTree *freed, LdcRange *range)
{
    GTreeNode *above = g_tree_lower_bound(freed, LDC_KEY(range->end));
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(freed);
    const Uses *uses = node ? g_tree_node_value(node) : NULL;
    if (!uses || !ldc_ranges_overlap(addresses_of(uses->accesses[0]->memory), *range))
        return NULL;
    range->end = uses->accesses[0]->memory->object.handle;
    return uses;
}

static bool has_stream(const Uses *uses, const LdcAccess *access)
{
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->accesses[i]->command->stamp.lane == access->command->stamp.lane)
            return true;
    }
    return false;
}

// Keeps the latest of each stream.
static void on_block_freed(void *report, LdcProcess *process, LdcMemory *block)
{
    (void)report;
    const LdcPending *pending = block->is_remappable ? NULL : ldc_races_pending(block->storage);
    Uses uses = {0};
    for (size_t i = 0; pending && i < MIN(pending->count, MAX_SEARCHED); i++) {
        const LdcAccess *access = pending->entries[pending->count - 1 - i].access;
        if (access->share != LDC_SHARE_ANY && !has_stream(&uses, access))
            add_use(&uses, access);
    }
    if (!uses.count)
        return;
    GTree *freed = freed_of(process);
    for (LdcRange rest = addresses_of(block); take_last(freed, &rest);)
        g_tree_remove(freed, LDC_KEY(rest.end));
    g_tree_insert(freed, LDC_KEY(block->object.handle), g_memdup2(&uses, sizeof uses));
}

// The driver itself waits before it hands out the bytes of a freed allocation.
static bool is_given_back(const LdcMemory *segment)
{
    return segment->object.is_retired && !segment->is_remappable;
}

// Half of the room is kept for streams that are not in it yet.
static void inherit(Uses *inherited, const LdcAccess *access)
{
    if (inherited->count < MAX_USES / 2 || !has_stream(inherited, access))
        add_use(inherited, access);
}

static void on_block_made(void *report, LdcProcess *process, LdcMemory *block)
{
    (void)report;
    GTree *freed = freed_of(process);
    LdcRange rest = addresses_of(block);
    const Uses *uses;
    for (size_t seen = 0; seen < MAX_SEARCHED && (uses = take_last(freed, &rest)); seen++) {
        for (size_t i = 0; i < uses->count && !is_given_back(uses->accesses[0]->memory->segment);
             i++)
            inherit(ldc_states_get(&block->storage->states, &inherited_class), uses->accesses[i]);
    }
}

// A copy of the access, whose bytes count from address 0 as those of any other such copy do.
static LdcAccess by_address(const LdcAccess *access, LdcMemory *room)
{
    LdcAccess moved = *access;
    *(moved.memory = room) = *access->memory;
    room->range = addresses_of(access->memory);
    moved.region.bounds = ldc_access_addresses(access);
    return moved;
}

static bool is_on_stream_of(const LdcCommand *command, const LdcMemory *block)
{
    const LdcQueue *queue = command->queue;
    return block->stream > 2 ? queue->object.handle == block->stream
                             : queue->properties & (TRACE_QUEUE_LEGACY | TRACE_QUEUE_PER_THREAD);
}

static void word(LdcFinding *finding, const LdcAccess *earlier, const LdcAccess *later)
{
    const LdcMemory *former = earlier->memory;
    ldc_finding_say(finding,
                    "%s writes %s, whose bytes were those of %s; %s may still %s that, and nothing "
                    "orders the two",
                    ldc_command_text(later->command), ldc_object_text(later->memory),
                    ldc_object_text(former), ldc_command_text(earlier->command),
                    earlier->direction == LDC_WRITE ? "write" : "read");
    ldc_finding_remark(finding, earlier->command->call.location,
                       "%s was enqueued here, on another stream",
                       ldc_command_text(earlier->command));
    ldc_finding_remark(finding, former->object.released, "%s went back to its pool here",
                       ldc_object_text(former));
    ldc_finding_fix(
        finding, "%s",
        former->traits & (TRACE_BLOCK_OF_NVTX | TRACE_BLOCK_OF_CUPY)
            ? "keep the earlier buffer until that stream is done with it, or have this stream wait"
        : is_on_stream_of(earlier->command, former)
            ? "have this stream wait for the one that allocated the tensor, with wait_stream(), "
              "before its first use; and call record_stream() on it"
            : "call record_stream() on the earlier tensor with that stream, before it is dropped");
}

static void compare(LdcReport *report, const LdcAccess *earlier, const LdcAccess *later)
{
    if (is_settled(earlier->command) ||
        ldc_stamp_precedes(&earlier->command->stamp, &later->command->stamp))
        return;
    LdcMemory rooms[2];
    LdcAccess first = by_address(earlier, &rooms[0]), second = by_address(later, &rooms[1]);
    LdcConflict conflict;
    LdcFinding *finding =
        ldc_conflict_prove(report, &second, &first, &conflict)
            ? ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_race,
                                                 .command = later->command,
                                                 .earlier = earlier->command,
                                                 .other = ldc_location_label(ldc_location_site(
                                                     earlier->command->call.location))})
            : NULL;
    if (!finding)
        return;
    ldc_conflict_cite(finding, later, &conflict.witnesses[0]);
    word(finding, earlier, later);
}

// A new owner writes before it reads.
static void on_ready(void *report, LdcCommand *command)
{
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        const Uses *uses = access->memory && access->is_valid && access->direction == LDC_WRITE
                               ? ldc_states_find(&access->memory->storage->states, &inherited_class)
                               : NULL;
        for (size_t j = 0; uses && j < uses->count; j++)
            compare(report, uses->accesses[j], access);
    }
}

const LdcObserver ldc_cuda_pools_observer = {
    .ready = on_ready, .block_made = on_block_made, .block_freed = on_block_freed};
