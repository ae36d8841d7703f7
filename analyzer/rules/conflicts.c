// Finds common bytes between regions and work-items.
#include "analyzer/rules/conflicts.h"

#include "analyzer/model/text.h"

// Of one launch's accesses, this many are looked for in another's.
enum { MAX_COMPARED = 64 };

LdcExtent ldc_access_to_extent(const LdcAccess *access, LdcRange range)
{
    uint64_t base = ldc_access_base(access);
    return (LdcExtent){(int64_t)(range.begin - base), (int64_t)(range.end - base)};
}

LdcRange ldc_access_to_range(const LdcAccess *access, LdcExtent extent)
{
    LdcExtent inside = ldc_access_to_extent(access, access->memory->range);
    uint64_t base = ldc_access_base(access);
    return (LdcRange){base + (uint64_t)CLAMP(extent.begin, inside.begin, inside.end),
                      base + (uint64_t)CLAMP(extent.end, inside.begin, inside.end)};
}

// Whether a kernel's code tells which bytes of the region are touched.
static bool is_launch(const LdcAccess *access)
{
    return access->command->kind == LDC_COMMAND_LAUNCH && !access->share;
}

// A work-item that may or may not make the access counts as no answer.
static LdcSearch find(const LdcAccess *access, LdcExtent within, LdcWitness *witness)
{
    LdcSearch search = ldc_invocation_find_access(
        &access->command->launch.invocation, access->parameter, access->direction, within, witness);
    return search == LDC_SEARCH_FOUND && !witness->certain ? LDC_SEARCH_UNKNOWN : search;
}

typedef struct {
    const LdcAccess *visited, *other;
    LdcWitness *visited_witness, *other_witness;
    LdcRange bytes;
    size_t compared;
} OverlapSearch;

static bool meets_other(const LdcWitness *witness, void *data)
{
    OverlapSearch *overlap = data;
    LdcRange range = ldc_access_to_range(overlap->visited, witness->extent);
    *overlap->visited_witness = *witness;
    if (!is_launch(overlap->other)) {
        overlap->bytes = ldc_region_first_run(&overlap->other->region, range);
        return ldc_range_is_empty(overlap->bytes);
    }
    range = ldc_range_intersect(range, overlap->other->region.bounds);
    if (find(overlap->other, ldc_access_to_extent(overlap->other, range), overlap->other_witness) ==
            LDC_SEARCH_FOUND &&
        !(witness->is_atomic && overlap->other_witness->is_atomic))
        overlap->bytes = ldc_range_intersect(
            range, ldc_access_to_range(overlap->other, overlap->other_witness->extent));
    return ldc_range_is_empty(overlap->bytes) && ++overlap->compared < MAX_COMPARED;
}

static LdcSearch prove_of_launch(OverlapSearch *overlap)
{
    const LdcAccess *launch = overlap->visited, *other = overlap->other;
    LdcRange common = ldc_range_intersect(launch->region.bounds, other->region.bounds);
    LdcExtent within = ldc_access_to_extent(launch, common);
    LdcSearch search = find(launch, within, overlap->visited_witness);
    if (search == LDC_SEARCH_FOUND && meets_other(overlap->visited_witness, overlap)) {
        // The other's own first access is a good guess too, before all of this launch's are tried.
        OverlapSearch reverse = {other, launch, overlap->other_witness, overlap->visited_witness,
                                 {0},   0};
        if (is_launch(other)) {
            search = find(other, ldc_access_to_extent(other, common), overlap->other_witness);
            if (search != LDC_SEARCH_FOUND)
                return search;
            meets_other(overlap->other_witness, &reverse);
            overlap->bytes = reverse.bytes;
        }
        if (ldc_range_is_empty(overlap->bytes))
            ldc_invocation_visit_accesses(&launch->command->launch.invocation, launch->parameter,
                                          launch->direction, within, meets_other, overlap);
        return ldc_range_is_empty(overlap->bytes) ? LDC_SEARCH_UNKNOWN : LDC_SEARCH_FOUND;
    }
    // Wherever the data sends the access, it lands in a transfer of the whole object.
    if (search == LDC_SEARCH_UNKNOWN && !is_launch(other) && !other->region.row_size &&
        ldc_range_contains(other->region.bounds, launch->memory->range)) {
        LdcWitness *witness = overlap->visited_witness;
        if (find(launch, LDC_EXTENT_ANY, witness) == LDC_SEARCH_FOUND &&
            witness->extent.begin == INT64_MIN)
            return LDC_SEARCH_FOUND;
    }
    return search;
}

static bool covers(const LdcRegion *outer, const LdcRegion *inner)
{
    return outer->row_size ? memcmp(outer, inner, sizeof *outer) == 0
                           : ldc_range_contains(outer->bounds, inner->bounds);
}

// `vague` is an operator's, and touches only some of its region, or perhaps none.
static bool prove_of_vague(LdcReport *report, const LdcAccess *vague, const LdcAccess *other)
{
    if (ldc_range_is_empty(ldc_region_intersect(&vague->region, &other->region)))
        return false;
    bool is_sure = vague->share == LDC_SHARE_SOME && ldc_access_is_exact(other) &&
                   covers(&other->region, &vague->region);
    return ldc_report_search(report, vague, LDC_OPEN_OVERLAP,
                             is_sure ? LDC_SEARCH_FOUND : LDC_SEARCH_UNKNOWN);
}

bool ldc_conflict_prove(LdcReport *report, const LdcAccess *first, const LdcAccess *second,
                        LdcConflict *conflict)
{
    *conflict = (LdcConflict){0};
    if (!first->is_valid || !second->is_valid ||
        !ldc_ranges_overlap(first->region.bounds, second->region.bounds))
        return false;
    if (first->share && !ldc_access_is_exact(first))
        return prove_of_vague(report, first, second);
    if (second->share && !ldc_access_is_exact(second))
        return prove_of_vague(report, second, first);
    if (!is_launch(first) && !is_launch(second)) {
        conflict->bytes = ldc_region_intersect(&first->region, &second->region);
        return !ldc_range_is_empty(conflict->bytes);
    }
    const LdcAccess *accesses[] = {first, second};
    size_t visited = !is_launch(first);
    OverlapSearch overlap = {accesses[visited],
                             accesses[!visited],
                             &conflict->witnesses[visited],
                             &conflict->witnesses[!visited],
                             {0},
                             0};
    bool is_proven =
        ldc_report_search(report, accesses[visited], LDC_OPEN_OVERLAP, prove_of_launch(&overlap));
    conflict->bytes = overlap.bytes;
    return is_proven;
}

char *ldc_conflict_describe(const LdcConflict *conflict, const LdcAccess *access)
{
    if (ldc_range_is_empty(conflict->bytes) || access->memory->kind == LDC_MEMORY_IMAGE)
        return g_strdup(ldc_storage_text(access->memory));
    return g_strdup_printf("%s of %s", ldc_range_text(conflict->bytes),
                           ldc_storage_text(access->memory));
}

void ldc_conflict_cite(LdcFinding *finding, const LdcAccess *access, const LdcWitness *witness)
{
    if (!is_launch(access))
        return;
    finding->kernel = access->command->launch.name;
    ldc_finding_set_witness(finding, witness);
}
