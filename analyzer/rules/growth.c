// A cache holds different things, and a pool uses its things again. A leak makes the same thing
// over and over, and forgets the last.
#include "analyzer/rules/growth.h"

#include "analyzer/rules/libraries.h"

enum {
    // OpenCL's event stands for one command and cannot serve again, so only the latest are kept.
    FEW_EVENTS = 2,
    // More objects than this grow with the run if each part of the run adds some.
    MANY = 64,
    PARTS = 4,
};

static bool is_single_use(const LdcObject *object)
{
    return object->kind == LDC_OBJECT_EVENT && !object->is_cuda;
}

static bool is_code(const LdcObject *object)
{
    return object->kind == LDC_OBJECT_PROGRAM || object->kind == LDC_OBJECT_KERNEL;
}

// Of the commands at one site, only the first has a backtrace.
static const LdcLocation *place_of(const LdcObject *object)
{
    return is_single_use(object) ? ldc_location_site(object->created) : object->created;
}

// Equal for objects of one kind that could stand in for each other.
static uint64_t likeness_of(const LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY)
        return ldc_memory_size((const LdcMemory *)object);
    // Two binaries may be anything.
    return is_code(object) && !object->code_hash ? ~object->serial : object->code_hash;
}

static int compare_words(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_places(const LdcObject *a, const LdcObject *b)
{
    return a->kind != b->kind ? compare_words(a->kind, b->kind)
                              : compare_words((uintptr_t)place_of(a), (uintptr_t)place_of(b));
}

static int compare_objects(const void *left, const void *right)
{
    const LdcObject *a = *(LdcObject *const *)left, *b = *(LdcObject *const *)right;
    int order = compare_places(a, b);
    order = order ? order : compare_words(likeness_of(a), likeness_of(b));
    return order ? order : compare_words(a->serial, b->serial);
}

// Whether the trace shows that the library was done with one object when it made the later one.
static bool is_forgotten(const LdcProcess *process, const LdcObject *object, const LdcObject *later)
{
    // A kernel that was not followed may have used any memory.
    if (object->kind == LDC_OBJECT_MEMORY &&
        ((const LdcMemory *)object)->storage->contents != process->contents)
        return false;
    // Libraries lay in a stock of these, and may never need them all.
    bool is_stock = object->kind == LDC_OBJECT_QUEUE || object->kind == LDC_OBJECT_CONTEXT ||
                    object->kind == LDC_OBJECT_EVENT;
    return object->used_at < later->made_at && (object->used_at || !is_stock);
}

// Of objects that are alike, oldest first.
static bool are_replaced(const LdcProcess *process, LdcObject *const *objects, size_t count)
{
    size_t forgotten = 0;
    for (size_t i = 0; i + LDC_FEW < count; i++)
        forgotten += is_forgotten(process, objects[i], objects[i + LDC_FEW]);
    return count > LDC_FEW && 2 * forgotten > count - LDC_FEW;
}

static bool span_the_run(const LdcProcess *process, LdcObject *const *objects, size_t count)
{
    unsigned parts = 0;
    for (size_t i = 0; i < count; i++)
        parts |= 1U << objects[i]->made_at / (process->calls / PARTS + 1);
    return parts == (1U << PARTS) - 1;
}

// Of the objects of one kind and place, sorted by likeness.
static bool pile_up(const LdcProcess *process, LdcObject *const *objects, size_t count)
{
    if (is_single_use(objects[0]))
        return count > FEW_EVENTS;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && likeness_of(objects[end]) == likeness_of(objects[begin]))
            end++;
        if (are_replaced(process, objects + begin, end - begin))
            return true;
    }
    // A cache of code has as many entries as the program has uses for, however long it runs.
    return !is_code(objects[0]) && count > MANY && span_the_run(process, objects, count);
}

GHashTable *ldc_find_growth(const LdcProcess *process, const GPtrArray *objects)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)objects, NULL, NULL);
    g_ptr_array_sort(sorted, compare_objects);
    LdcObject **all = (LdcObject **)sorted->pdata;
    GHashTable *growing = g_hash_table_new(NULL, NULL);
    for (size_t begin = 0, end = 0; begin < sorted->len; begin = end) {
        while (end < sorted->len && compare_places(all[begin], all[end]) == 0)
            end++;
        bool grows = pile_up(process, all + begin, end - begin);
        for (size_t i = begin; grows && i < end; i++)
            g_hash_table_add(growing, all[i]);
    }
    return growing;
}
