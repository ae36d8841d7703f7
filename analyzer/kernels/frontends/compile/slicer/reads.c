// Describes what becomes of the bytes of a read, and adds a row for each step on their way to a
// use.
#include "analyzer/kernels/frontends/compile/slicer/arrays.h"
#include "analyzer/kernels/frontends/compile/slicer/uses.h"

// The parts of the read that hold any of those bytes of its value.
static unsigned parts_with(LLVMValueRef value, LdcLoadedLanes lanes, LdcBytes wanted)
{
    unsigned size = ldc_bytes_per_lane(value), total = lanes.count * lanes.size, parts = 0;
    for (unsigned byte = 0; byte < total; byte++) {
        // A half in memory becomes a whole float.
        unsigned lane = lanes.first + byte / lanes.size;
        LdcBytes bytes = size == lanes.size ? ldc_bytes_run(lanes.first * size + byte, 1)
                                            : ldc_bytes_run(lane * size, size);
        parts |= wanted & bytes ? 1U << byte / ldc_part_size(total) : 0;
    }
    return parts;
}

// The parts of the read that hold any other byte.
static unsigned parts_beyond(LLVMValueRef value, LdcLoadedLanes lanes, LdcBytes bytes)
{
    bool is_widened = ldc_bytes_per_lane(value) != lanes.size;
    return is_widened ? parts_with(value, lanes, ~(LdcBytes)0) & ~parts_with(value, lanes, bytes)
                      : parts_with(value, lanes, ~bytes);
}

static LdcNodeId translate(LdcSlicer *slicer, const LdcCondition *condition)
{
    LdcNodes *nodes = &slicer->nodes;
    if (!condition->value)
        return ldc_node_constant(nodes, 1, true);
    LdcNodeId value = condition->is_of_offset
                          ? ldc_arrays_offset(slicer, condition->value)
                          : ldc_slicer_value(slicer, condition->value, condition->lane);
    if (condition->mask != UINT64_MAX)
        value = ldc_node_with_constant(nodes, LDC_OP_AND, value, (int64_t)condition->mask);
    return ldc_node_compare(nodes, condition->is_negated ? LDC_LESS | LDC_GREATER : LDC_EQUAL,
                            value, (int64_t)condition->expected);
}

static void add_route(LdcSlicer *slicer, ptrdiff_t read, const LdcRoute *route,
                      unsigned unsure_parts)
{
    int64_t parameter = ldc_slicer_row(slicer, read)[LDC_COLUMN_PARAMETER], previous = read;
    for (const LdcUseStep *step = route->first; step; step = step->next) {
        bool is_carried = route->is_carried || step != route->first;
        LdcNodeId zero = ldc_node_constant(&slicer->nodes, 64, 0);
        int64_t row[LDC_ACCESS_COLUMNS] = {
            [LDC_COLUMN_BLOCK] = ldc_slicer_block_number(slicer, step->block),
            [LDC_COLUMN_PARAMETER] = parameter,
            [LDC_COLUMN_FLAGS] =
                LDC_ACCESS_STEP | LDC_ACCESS_IMAGE | (is_carried ? LDC_ACCESS_CARRIED : 0),
            [LDC_COLUMN_GUARD] = translate(slicer, &step->condition),
            [LDC_COLUMN_OFFSET] = zero,
            [LDC_COLUMN_SIZE] = zero,
            [LDC_COLUMN_UNSURE_PARTS] = step->next ? LDC_ALL_PARTS : unsure_parts,
            [LDC_COLUMN_PREVIOUS] = previous,
        };
        previous = slicer->accesses->len / LDC_ACCESS_COLUMNS;
        g_array_append_vals(slicer->accesses, row, LDC_ACCESS_COLUMNS);
    }
}

void ldc_slicer_add_read(LdcSlicer *slicer, LdcIrAccess read, LdcLoadedLanes lanes)
{
    LLVMValueRef value = read.instruction;
    LdcUse use = ldc_uses_of(slicer->uses, value);
    if (ldc_bytes_per_lane(value)) {
        unsigned used = parts_with(value, lanes, use.used);
        read.unsure_parts = parts_beyond(value, lanes, use.sure);
        read.unused_parts = read.unsure_parts & ~used;
        read.flags |= used ? 0 : LDC_ACCESS_DISCARDED;
    }
    unsigned first = slicer->accessed->len;
    ldc_slicer_add_access(slicer, read);
    for (unsigned i = 0;
         slicer->has_details && read.unsure_parts && use.routes && i < use.routes->len; i++) {
        const LdcRoute *route = &g_array_index(use.routes, LdcRoute, i);
        unsigned unsure = parts_beyond(value, lanes, use.sure | route->bytes);
        for (unsigned j = first; unsure != read.unsure_parts && j < slicer->accessed->len; j++) {
            const LdcAccessedObject *accessed =
                &g_array_index(slicer->accessed, LdcAccessedObject, j);
            if (accessed->row >= 0)
                add_route(slicer, accessed->row, route, unsure);
        }
    }
}
