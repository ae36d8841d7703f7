// Asks the kernel's code for certain stores to each number at an extent's start, middle and end.
#include "analyzer/views/diff/filling.h"

#include "analyzer/views/diff/summary.h"

// A search takes far longer than a launch takes to read, so each kernel gets only so many.
enum { WINDOW = 128, MAX_SEARCHES = 256 };

struct LdcFillings {
    GHashTable *kernels; // a name to a table of answers, by the hash of the question
};

typedef struct {
    int64_t begin;
    size_t size, unwritten;
    LdcMark marks[WINDOW]; // cleared as stores are found
} Window;

LdcFillings *ldc_fillings_new(void)
{
    LdcFillings *fillings = g_new(LdcFillings, 1);
    fillings->kernels = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return fillings;
}

void ldc_fillings_free(LdcFillings *fillings)
{
    g_hash_table_unref(fillings->kernels);
    g_free(fillings);
}

static bool take_store(const LdcWitness *witness, void *data)
{
    Window *window = data;
    int64_t end = MIN(witness->extent.end, window->begin + (int64_t)window->size);
    for (int64_t at = MAX(witness->extent.begin, window->begin); at < end; at++) {
        window->unwritten -= window->marks[at - window->begin] != 0;
        window->marks[at - window->begin] = 0;
    }
    return window->unwritten > 0;
}

static bool fills_window(const LdcLaunch *launch, size_t index, uint64_t begin, uint64_t end)
{
    const LdcType *element = launch->parameters[index].type;
    begin -= begin % element->size;
    Window window = {.begin = (int64_t)begin, .size = MIN(end - begin, WINDOW)};
    ldc_marks_fill(window.marks, window.size, element, 0);
    for (size_t i = 0; i < window.size; i++)
        window.unwritten += window.marks[i] != 0;
    LdcExtent within = {window.begin, window.begin + (int64_t)window.size};
    ldc_invocation_visit_accesses(&launch->invocation, index, LDC_WRITE, within, take_store,
                                  &window);
    return window.unwritten == 0;
}

static bool fills_buffer(const LdcLaunch *launch, size_t index, LdcRange extent)
{
    uint64_t size = extent.end - extent.begin;
    return fills_window(launch, index, extent.begin, extent.end) &&
           (size <= WINDOW || (fills_window(launch, index, extent.end - WINDOW, extent.end) &&
                               fills_window(launch, index, extent.begin + size / 2, extent.end)));
}

static bool item_stores(LdcInvocation invocation, size_t index, const uint64_t item[3])
{
    for (size_t i = 0; i < MIN(invocation.grid.dimensions, 3); i++) {
        invocation.grid.offset[i] += item[i];
        invocation.grid.global[i] = invocation.grid.local[i] = 1;
    }
    LdcWitness witness;
    return ldc_invocation_find_access(&invocation, index, LDC_WRITE, LDC_EXTENT_ANY, &witness) ==
               LDC_SEARCH_FOUND &&
           witness.certain;
}

// The analysis does not follow coordinates. An image counts as filled if there is a work-item for
// each pixel, and the first and the last of them store to it.
static bool fills_image(const LdcLaunch *launch, size_t index, LdcRange extent)
{
    (void)extent;
    const LdcGrid *grid = &launch->invocation.grid;
    const uint64_t *size = launch->arguments[index].memory->image.size;
    uint64_t items[3], last[3];
    for (size_t i = 0; i < 3; i++)
        items[i] = i < grid->dimensions ? grid->global[i] : 1;
    bool is_exact = items[0] * items[1] * items[2] == size[0] * size[1] * size[2];
    for (size_t i = 0; i < 3; i++) {
        last[i] = (is_exact ? items[i] : size[i]) - 1;
        if (last[i] >= items[i])
            return false;
    }
    return item_stores(launch->invocation, index, (uint64_t[3]){0}) &&
           item_stores(launch->invocation, index, last);
}

static bool skips_padding(const LdcLaunch *launch, size_t index, LdcRange extent)
{
    const LdcType *element = launch->parameters[index].type;
    LdcMark marks[WINDOW];
    ldc_marks_fill(marks, element->size, element, 0);
    const uint64_t places[] = {extent.begin, extent.begin / 2 + extent.end / 2, extent.end - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        int64_t base = (int64_t)(places[i] - places[i] % element->size);
        for (size_t at = 0, end; at < element->size; at = end) {
            end = at + (marks[at] ? ldc_mark_type(marks[at]).size : 1);
            while (!marks[at] && end < element->size && !marks[end])
                end++;
            LdcExtent bytes = {base + (int64_t)at, base + (int64_t)end};
            LdcWitness witness;
            if (!marks[at] && ldc_invocation_find_access(&launch->invocation, index, LDC_WRITE,
                                                         bytes, &witness) != LDC_SEARCH_NONE)
                return false;
        }
    }
    return true;
}

typedef bool Search(const LdcLaunch *launch, size_t index, LdcRange extent);

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ word) * UINT64_C(0x100000001b3);
}

// Floats are left out: they often change with each step, and seldom decide where a store goes.
static uint64_t hash_question(Search *search, const LdcLaunch *launch, size_t index,
                              LdcRange extent)
{
    const LdcInvocation *invocation = &launch->invocation;
    uint64_t hash = mix(mix(mix(0, (uintptr_t)search), (uintptr_t)invocation->kernel), index);
    hash = mix(mix(hash, extent.begin), extent.end);
    for (size_t i = 0; i < G_N_ELEMENTS(invocation->grid.global); i++)
        hash = mix(hash, invocation->grid.global[i]);
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcArgumentValue *value = &invocation->arguments[i];
        if (!value->bytes || launch->parameters[i].type->kind == LDC_TYPE_FLOAT)
            continue;
        for (size_t at = 0; at < value->size; at++)
            hash = mix(hash, value->bytes[at]);
    }
    return hash;
}

static bool ask(LdcFillings *fillings, Search *search, const LdcLaunch *launch, size_t index,
                LdcRange extent)
{
    GHashTable *answers = g_hash_table_lookup(fillings->kernels, launch->name);
    if (!answers) {
        answers = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(fillings->kernels, (void *)launch->name, answers);
    }
    void *question = LDC_KEY(hash_question(search, launch, index, extent)), *answer;
    if (g_hash_table_lookup_extended(answers, question, NULL, &answer))
        return answer != NULL;
    if (g_hash_table_size(answers) == MAX_SEARCHES)
        return false;
    bool holds = search(launch, index, extent);
    g_hash_table_insert(answers, question, LDC_KEY(holds));
    return holds;
}

static bool is_typed_buffer(const LdcLaunch *launch, size_t index)
{
    return launch->parameters[index].kind == LDC_PARAMETER_GLOBAL &&
           ldc_type_is_known(launch->parameters[index].type);
}

bool ldc_launch_fills(LdcFillings *fillings, const LdcLaunch *launch, size_t index, LdcRange extent)
{
    if (launch->operands)
        return launch->operands[index].is_filled &&
               launch->operands[index].size == extent.end - extent.begin;
    if (launch->unanalyzed || ldc_range_is_empty(extent))
        return false;
    const LdcMemory *memory = launch->arguments[index].memory;
    if (memory && memory->kind == LDC_MEMORY_IMAGE)
        return ask(fillings, fills_image, launch, index, extent);
    return is_typed_buffer(launch, index) && ask(fillings, fills_buffer, launch, index, extent);
}

bool ldc_launch_skips_padding(LdcFillings *fillings, const LdcLaunch *launch, size_t index,
                              LdcRange extent)
{
    if (launch->unanalyzed || ldc_range_is_empty(extent) || !is_typed_buffer(launch, index))
        return false;
    const LdcType *element = launch->parameters[index].type;
    return element->size <= WINDOW && ldc_type_makeup(element).has_holes &&
           ask(fillings, skips_padding, launch, index, extent);
}
