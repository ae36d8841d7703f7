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

static bool is_launch(const LdcAccess *access)
{
    return access->command->kind == LDC_COMMAND_LAUNCH;
}

// Takes an uncertain witness for no answer.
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
} Tour;

static bool meets_other(const LdcWitness *witness, void *data)
{
    Tour *tour = data;
    LdcRange range = ldc_access_to_range(tour->visited, witness->extent);
    *tour->visited_witness = *witness;
    if (!is_launch(tour->other)) {
        tour->bytes = ldc_region_first_run(&tour->other->region, range);
        return ldc_range_is_empty(tour->bytes);
    }
    range = ldc_range_intersect(range, tour->other->region.bounds);
    if (find(tour->other, ldc_access_to_extent(tour->other, range), tour->other_witness) ==
            LDC_SEARCH_FOUND &&
        !(witness->is_atomic && tour->other_witness->is_atomic))
        tour->bytes = ldc_range_intersect(
            range, ldc_access_to_range(tour->other, tour->other_witness->extent));
    return ldc_range_is_empty(tour->bytes) && ++tour->compared < MAX_COMPARED;
}

static LdcSearch prove_of_launch(Tour *tour)
{
    const LdcAccess *launch = tour->visited, *other = tour->other;
    LdcRange common = ldc_range_intersect(launch->region.bounds, other->region.bounds);
    LdcExtent within = ldc_access_to_extent(launch, common);
    LdcSearch search = find(launch, within, tour->visited_witness);
    if (search == LDC_SEARCH_FOUND && meets_other(tour->visited_witness, tour)) {
        // The other's own first access is a good guess too, before all of this launch's are tried.
        Tour reverse = {other, launch, tour->other_witness, tour->visited_witness, {0}, 0};
        if (is_launch(other)) {
            search = find(other, ldc_access_to_extent(other, common), tour->other_witness);
            if (search != LDC_SEARCH_FOUND)
                return search;
            meets_other(tour->other_witness, &reverse);
            tour->bytes = reverse.bytes;
        }
        if (ldc_range_is_empty(tour->bytes))
            ldc_invocation_visit_accesses(&launch->command->launch.invocation, launch->parameter,
                                          launch->direction, within, meets_other, tour);
        return ldc_range_is_empty(tour->bytes) ? LDC_SEARCH_UNKNOWN : LDC_SEARCH_FOUND;
    }
    // Wherever the data sends the access, it lands in a transfer of the whole object.
    if (search == LDC_SEARCH_UNKNOWN && !is_launch(other) && !other->region.row_size &&
        ldc_range_contains(other->region.bounds, launch->memory->range)) {
        LdcWitness *witness = tour->visited_witness;
        if (find(launch, LDC_EXTENT_ANY, witness) == LDC_SEARCH_FOUND &&
            witness->extent.begin == INT64_MIN)
            return LDC_SEARCH_FOUND;
    }
    return search;
}

bool ldc_conflict_prove(LdcReport *report, const LdcAccess *first, const LdcAccess *second,
                        LdcConflict *conflict)
{
    *conflict = (LdcConflict){0};
    if (!first->is_valid || !second->is_valid ||
        !ldc_ranges_overlap(first->region.bounds, second->region.bounds))
        return false;
    if (!is_launch(first) && !is_launch(second)) {
        conflict->bytes = ldc_region_intersect(&first->region, &second->region);
        return !ldc_range_is_empty(conflict->bytes);
    }
    const LdcAccess *accesses[] = {first, second};
    size_t visited = !is_launch(first);
    Tour tour = {accesses[visited],
                 accesses[!visited],
                 &conflict->witnesses[visited],
                 &conflict->witnesses[!visited],
                 {0},
                 0};
    bool is_proven =
        ldc_report_search(report, accesses[visited], LDC_OPEN_OVERLAP, prove_of_launch(&tour));
    conflict->bytes = tour.bytes;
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
