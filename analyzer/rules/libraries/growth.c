// A cache or a pool uses its objects again, and stops growing. A leak never uses its older objects,
// or grows for as long as the run lasts.
#include "analyzer/rules/libraries/growth.h"

#include "analyzer/rules/libraries/ownership.h"

#include <stdlib.h>

enum {
    // A library needs only the latest of those events that cannot be used again.
    FEW_EVENTS = 2,
    // Up to these counts, objects that differ from each other are no leak. A library has a program
    // for each
    // operation and type, and a short run may need each just once.
    FEW_THAT_DIFFER = 32,
    FEW_OF_CODE = 128,
    PARTS = 4,
};

static bool is_single_use(const LdcObject *object)
{
    return object->kind == LDC_OBJECT_EVENT && !object->api->has_reusable_events;
}

static bool is_code(const LdcObject *object)
{
    return object->kind == LDC_OBJECT_PROGRAM || object->kind == LDC_OBJECT_KERNEL;
}

// Equal for objects of one kind that could stand in for each other.
static uint64_t likeness_of(const LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY)
        return ldc_memory_size((const LdcMemory *)object);
    // Programs whose code is unknown count as different.
    return is_code(object) && !object->code_hash ? ~object->serial : object->code_hash;
}

static int compare_words(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

// A library loses the events of one call of its own, whoever has called the library.
static int compare_places(const LdcObject *a, const LdcObject *b)
{
    if (a->kind != b->kind)
        return compare_words(a->kind, b->kind);
    if (is_single_use(a) != is_single_use(b))
        return compare_words(is_single_use(a), is_single_use(b));
    if (!is_single_use(a) || !a->created || !b->created)
        return compare_words((uintptr_t)a->created, (uintptr_t)b->created);
    const LdcStackFrame *left = ldc_location_caller(a->created),
                        *right = ldc_location_caller(b->created);
    int order = compare_words((uintptr_t)left->module, (uintptr_t)right->module);
    return order ? order : compare_words(left->offset, right->offset);
}

static int by_place(const void *left, const void *right)
{
    const LdcObject *a = *(LdcObject *const *)left, *b = *(LdcObject *const *)right;
    int order = compare_places(a, b);
    return order ? order : compare_words(a->serial, b->serial);
}

static int by_likeness(const void *left, const void *right)
{
    const LdcObject *a = *(LdcObject *const *)left, *b = *(LdcObject *const *)right;
    int order = compare_words(likeness_of(a), likeness_of(b));
    return order ? order : compare_words(a->serial, b->serial);
}

// Libraries make queues and events in advance, and may never need them all. A large pool of them is
// made at once, with hardly another call between.
static bool is_made_in_advance(const LdcObject *object, const LdcObject *later, size_t count)
{
    return (object->kind == LDC_OBJECT_QUEUE || object->kind == LDC_OBJECT_EVENT) &&
           !object->used_at &&
           (count <= FEW_THAT_DIFFER || later->made_at - object->made_at <= (uint64_t)2 * LDC_FEW);
}

// A kernel that was not followed may have used any memory.
static bool may_be_used_unseen(const LdcProcess *process, const LdcObject *object)
{
    return object->kind == LDC_OBJECT_MEMORY &&
           ((const LdcMemory *)object)->storage->contents_epoch != process->contents_epoch;
}

// Whether the library was done with most objects once it had made a few more. The oldest is first.
static bool are_forgotten(const LdcProcess *process, LdcObject *const *objects, size_t count)
{
    size_t forgotten = 0;
    for (size_t i = 0; i + LDC_FEW < count; i++) {
        const LdcObject *object = objects[i], *later = objects[i + LDC_FEW];
        forgotten += object->used_at < later->made_at && !may_be_used_unseen(process, object) &&
                     !is_made_in_advance(object, later, count);
    }
    return count > LDC_FEW && 2 * forgotten > count - LDC_FEW;
}

static bool span_the_run(const LdcProcess *process, LdcObject *const *objects, size_t count)
{
    unsigned parts = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < LDC_FEW || !is_made_in_advance(objects[i - LDC_FEW], objects[i], count))
            parts |= 1U << objects[i]->made_at / (process->calls / PARTS + 1);
    }
    return parts == (1U << PARTS) - 1;
}

// Of the objects of one kind and place, oldest first. May put them in another order.
static bool pile_up(const LdcProcess *process, LdcObject **objects, size_t count)
{
    // A runtime may keep the latest event of each queue.
    if (is_single_use(objects[0]))
        return count > MAX(FEW_EVENTS, process->queues);
    if (count > (is_code(objects[0]) ? FEW_OF_CODE : FEW_THAT_DIFFER) &&
        (are_forgotten(process, objects, count) || span_the_run(process, objects, count)))
        return true;
    qsort((void *)objects, count, sizeof *objects, by_likeness);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && likeness_of(objects[end]) == likeness_of(objects[begin]))
            end++;
        if (are_forgotten(process, objects + begin, end - begin))
            return true;
    }
    return false;
}

GHashTable *ldc_find_growth(const LdcProcess *process, const GPtrArray *objects)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)objects, NULL, NULL);
    g_ptr_array_sort(sorted, by_place);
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
