// Looks for a read of bytes that nothing in the launch can have written before.
//
// Bytes whose value the kernel never uses, such as a spare lane of a vector, do not count as read.
//
// A store is blind unless its work-item has read those bytes earlier. If no work-item has a blind
// store to some bytes, then in any order of work-items the first access to them is a read.
#include "analyzer/kernels/checks/bisection.h"

// One bit for each of the first bytes of a read; the widest vector has 128.
__extension__ typedef unsigned __int128 Bytes;
enum { MOST_BYTES = 128, READS_OF_AN_ITEM = 32 };

typedef struct {
    const LdcQuestion *question;
    LdcBisection reads, stores;
    LdcAccessEvent candidates[READS_OF_AN_ITEM];
    int candidate_count;

    LdcExtent extent; // of the candidate in hand
    Bytes unwritten;  // by any blind store seen so far
    Bytes read;       // by the work-item in hand

    LdcWitness *witness;
    bool found;
} Search;

static Bytes bytes_of(const Search *search, LdcExtent extent)
{
    int64_t base = search->extent.begin;
    int64_t first = MAX(extent.begin, base), end = MIN(extent.end, search->extent.end);
    return first < end ? ~(Bytes)0 >> (MOST_BYTES - (end - first)) << (first - base) : 0;
}

static LdcExtent part_of(const LdcAccessEvent *read, int index)
{
    uint64_t size = (uint64_t)read->extent.end - (uint64_t)read->extent.begin;
    LdcWide begin = read->extent.begin + (LdcWide)index * ldc_part_size(size);
    return (LdcExtent){(int64_t)MIN(begin, read->extent.end),
                       (int64_t)MIN(begin + ldc_part_size(size), read->extent.end)};
}

// The bytes of an exact read that lie in none of the parts.
static Bytes bytes_outside(const Search *search, const LdcAccessEvent *read, unsigned parts)
{
    Bytes bytes = bytes_of(search, read->extent);
    for (int i = 0; parts && i < LDC_PARTS; i++)
        if (parts >> i & 1)
            bytes &= ~bytes_of(search, part_of(read, i));
    return bytes;
}

static bool uses_only(const LdcAccessEvent *read, LdcExtent within)
{
    for (int i = 0; i < LDC_PARTS; i++) {
        LdcExtent part = part_of(read, i);
        if (!(read->access->unused_parts >> i & 1) && part.begin < part.end &&
            (part.begin < within.begin || part.end > within.end))
            return false;
    }
    return true;
}

// Behind a pointer of another type, a struct's padding could be anywhere.
static Bytes copied_values(const Search *search)
{
    const LdcType *type = search->question->kernel->parameters[search->question->parameter].type;
    if (type->kind != LDC_TYPE_STRUCT || type->size == 0 || search->extent.begin < 0)
        return 0;
    Bytes bytes = 0;
    for (int64_t offset = search->extent.begin; offset < search->extent.end; offset++)
        if (ldc_type_number_at(type, (size_t)offset % type->size, &(size_t){0}))
            bytes |= (Bytes)1 << (offset - search->extent.begin);
    return bytes;
}

static bool observe_store(const LdcAccessEvent *event, void *data)
{
    Search *search = data;
    if (event->access->direction == LDC_WRITE)
        search->unwritten &= ~bytes_of(search, event->extent) | search->read;
    else if (event->exact && event->uncertainty == 0 && !(event->access->flags & LDC_ACCESS_EARLY))
        search->read |= bytes_outside(search, event, event->access->unused_parts);
    return search->unwritten != 0;
}

static bool examine_stores(const LdcBox *item, void *data)
{
    Search *search = data;
    LdcBisection both = search->stores;
    both.watch.directions |= 1U << LDC_READ;
    search->read = 0;
    return ldc_bisection_run_item(&both, item, observe_store);
}

static LdcExtent first_run_of_unwritten(const Search *search)
{
    int64_t first = 0;
    while (!(search->unwritten >> first & 1))
        first++;
    int64_t end = first;
    while (end < MOST_BYTES && search->unwritten >> end & 1)
        end++;
    return (LdcExtent){search->extent.begin + first, search->extent.begin + end};
}

// Returns whether the read comes first, and then cuts it to the bytes for which it does.
static bool comes_first(Search *search, const LdcBox *item, LdcAccessEvent *read)
{
    const LdcQuestion *question = search->question;
    if (!read->exact) {
        search->stores.watch.within = LDC_EXTENT_ANY;
        search->reads.unsure = true;
        return !ldc_bisection_may_access(&search->stores, &question->all);
    }
    int64_t begin = MAX(read->extent.begin, question->within.begin);
    int64_t end = MIN(read->extent.end, question->within.end);
    if ((LdcWide)end - begin > MOST_BYTES) {
        end = begin + MOST_BYTES;
        search->reads.unsure = true;
    }
    search->stores.watch.within = search->extent = (LdcExtent){begin, end};
    Bytes used = bytes_outside(search, read, read->access->unused_parts);
    if (read->access->flags & LDC_ACCESS_COPY)
        used &= copied_values(search);
    search->unwritten = used;
    bool complete = search->unwritten && examine_stores(item, search) &&
                    ldc_bisection_run(&search->stores, &question->all);
    search->reads.unsure |= question->machine->steps < 0;
    if (!complete || !search->unwritten)
        return false;
    // Where it is not known which bytes are used, all that may be have to be unwritten.
    unsigned unsure = question->rows == LDC_ROWS_WITH_STEPS
                          ? ldc_question_find_unsure_parts(question, item, read)
                          : read->access->unsure_parts;
    Bytes sure = search->unwritten & bytes_outside(search, read, unsure);
    if (sure) {
        search->unwritten = sure;
    } else if (search->unwritten != used || !uses_only(read, question->within)) {
        search->reads.unsure = true;
        return false;
    }
    read->extent = first_run_of_unwritten(search);
    return true;
}

static bool is_worth_halving(const LdcAccessEvent *event, void *data)
{
    const Search *search = data;
    return !(event->uncertainty & LDC_TAINT_ALWAYS) && !(event->access->flags & LDC_ACCESS_EARLY) &&
           (!(event->taint & LDC_TAINT_ALWAYS) || ldc_extent_is_any(search->question->within));
}

static bool observe_read(const LdcAccessEvent *event, void *data)
{
    Search *search = data;
    if (event->uncertainty == 0 && !(event->access->flags & LDC_ACCESS_EARLY) &&
        (event->exact || ldc_extent_is_any(search->question->within)))
        search->candidates[search->candidate_count++] = *event;
    else
        search->reads.unsure = true;
    return search->candidate_count < READS_OF_AN_ITEM;
}

static bool examine_reads(const LdcBox *item, void *data)
{
    Search *search = data;
    search->candidate_count = 0;
    ldc_bisection_run_item(&search->reads, item, observe_read);
    for (int i = 0; i < search->candidate_count && !search->found; i++) {
        search->found = comes_first(search, item, &search->candidates[i]);
        if (search->found)
            *search->witness = ldc_question_witness(search->question, item, &search->candidates[i]);
    }
    return !search->found;
}

LdcSearch ldc_question_find_first_read(const LdcQuestion *question, LdcWitness *witness)
{
    // A store through a pointer that is not followed could come first.
    const LdcKernelSlice *slice = question->kernel->slice;
    if (slice->lost[question->parameter] || slice->follows_stored_pointers)
        return LDC_SEARCH_UNKNOWN;

    Search search = {.question = question, .witness = witness};
    search.reads = (LdcBisection){.machine = question->machine,
                                  .watch = {.directions = 1U << LDC_READ,
                                            .skipped_flags = LDC_ACCESS_READ_AFTER_WRITE |
                                                             LDC_ACCESS_DISCARDED | LDC_ACCESS_STEP,
                                            .within = question->within},
                                  .is_worth_halving = is_worth_halving,
                                  .examine = examine_reads,
                                  .data = &search};
    search.stores =
        (LdcBisection){.machine = question->machine,
                       .watch = {.directions = 1U << LDC_WRITE,
                                 .skipped_flags = LDC_ACCESS_WRITE_AFTER_READ |
                                                  LDC_ACCESS_DISCARDED | LDC_ACCESS_STEP},
                       .examine = examine_stores,
                       .data = &search};
    if (!ldc_bisection_may_access(&search.reads, &question->all))
        return LDC_SEARCH_NONE;
    ldc_bisection_run(&search.reads, &question->all);
    if (search.found)
        return LDC_SEARCH_FOUND;
    return search.reads.unsure ? LDC_SEARCH_UNKNOWN : LDC_SEARCH_NONE;
}
