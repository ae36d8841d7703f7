// Runs one work-item, and follows a read's value through the steps that lead to its uses.
#include "analyzer/kernels/checks/bisection.h"

typedef struct {
    const LdcAccessEvent *read;
    LdcWatch watch;
    GHashTable *passed; // the set of rows, plus one, that the value has come through
    bool is_latest;     // its instruction has not loaded another since
    unsigned unsure_parts;
} Search;

static void pass(Search *search, const LdcSliceAccess *access)
{
    g_hash_table_add(search->passed, GINT_TO_POINTER(access->row + 1));
}

static bool observe(const LdcAccessEvent *event, void *data)
{
    Search *search = data;
    const LdcSliceAccess *access = event->access;
    if (access == search->read->access) {
        search->is_latest = event->uncertainty == 0 && event->exact &&
                            event->extent.begin == search->read->extent.begin;
        // The watch is kept narrow where possible, so that the machine can skip iterations of
        // loops.
        search->watch.within = search->is_latest ? LDC_EXTENT_ANY : search->read->extent;
        if (search->is_latest) {
            search->watch.skipped_flags = 0;
            pass(search, access);
        }
    } else if (access->flags & LDC_ACCESS_STEP && event->uncertainty == 0 &&
               (search->is_latest || access->flags & LDC_ACCESS_CARRIED) &&
               g_hash_table_contains(search->passed, GINT_TO_POINTER(access->previous + 1))) {
        pass(search, access);
        search->unsure_parts &= access->unsure_parts;
    }
    return search->unsure_parts != search->read->access->unused_parts;
}

unsigned ldc_question_find_unsure_parts(const LdcQuestion *question, const LdcBox *item,
                                        const LdcAccessEvent *read)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    Search search = {.read = read, .passed = passed, .unsure_parts = read->access->unsure_parts};
    search.watch = (LdcWatch){1U << LDC_READ, LDC_ACCESS_STEP, read->extent, observe, &search};
    ldc_machine_run(question->machine, item, true, &search.watch);
    return search.unsure_parts;
}
