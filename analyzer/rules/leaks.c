// The rule on objects that are never released, and on mappings that are never unmapped.
#include "analyzer/model/text.h"
#include "analyzer/rules/failures.h"
#include "analyzer/rules/libraries/growth.h"
#include "analyzer/rules/report.h"
#include "tracepoints/runtimes.h"

typedef enum { OF_PROGRAM, KEPT_BY_LIBRARY, LEAKED_BY_LIBRARY, KINDS_OF_LEAK } Leak;

// Without its handle nothing can unmap the memory, and drivers keep it for as long as it is mapped.
static void check_mappings(LdcReport *report, const LdcCall *call, const LdcMemory *memory)
{
    for (const GList *link = ldc_storage_mappings(memory->storage)->head; link; link = link->next) {
        const LdcCommand *map = link->data;
        if (map->accesses[0].memory != memory || map->mapping.has_unmap)
            continue;
        LdcCause cause = {.rule = &ldc_rule_leak, .call = &map->call};
        LdcFinding *finding = ldc_report_add(report, &cause);
        ldc_demote_if_rare(report->demotions, &cause);
        if (!finding)
            continue;
        ldc_finding_say(finding, "%s is mapped here, and never unmapped", ldc_object_text(memory));
        ldc_finding_remark(finding, call->location, "its last reference was released here");
    }
}

static void on_object_released(void *report, const LdcCall *call, LdcObject *object)
{
    const LdcMemory *memory = (const LdcMemory *)object;
    if (object->kind == LDC_OBJECT_MEMORY && memory->kind != LDC_MEMORY_SVM &&
        ldc_process_trusts(call->process, object))
        check_mappings(report, call, memory);
}

// A launch's call does not name its arguments, so their use is noted here.
static void on_enqueued(void *report, LdcCommand *command)
{
    (void)report;
    for (size_t i = 0; i < command->access_count; i++) {
        if (command->accesses[i].memory)
            command->accesses[i].memory->object.used_at = command->call.process->calls;
    }
}

static void report_leak(LdcReport *report, LdcProcess *process, const LdcObject *object, Leak leak)
{
    static const char *const endings[] = {
        [OF_PROGRAM] = "",
        [KEPT_BY_LIBRARY] = "; a library keeps it",
        [LEAKED_BY_LIBRARY] = "; a library leaves more and more of these as the run goes on",
    };
    const LdcMemory *memory = object->kind == LDC_OBJECT_MEMORY ? (const void *)object : NULL;
    const char *kernel =
        object->kind == LDC_OBJECT_KERNEL ? ((const LdcKernel *)object)->name : NULL;
    LdcCall making = {.process = process, .location = object->created, .scope = object->scope};
    // A mapping's cause has the detail 0. Each variable that one line maps is a leak of its own,
    // and so is each kernel that it makes.
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_leak,
                                           .call = &making,
                                           .detail = 1 + KINDS_OF_LEAK * object->kind + leak,
                                           .other = memory ? memory->storage->variable : kernel});
    if (!finding)
        return;
    finding->kernel = kernel;
    const char *fix = NULL;
    g_autofree char *what = LDC_WORDING(object->api, describe_leak)(object, &fix);
    ldc_finding_say(finding, "%s%s", what, endings[leak]);
    if (leak == KEPT_BY_LIBRARY)
        finding->severity = LDC_NOTE;
    else if (fix)
        ldc_finding_fix(finding, "%s", fix);
}

static bool is_leaked(const LdcProcess *process, const LdcObject *object)
{
    // After a sticky error nothing can be freed.
    return object->references && !object->is_restated && !object->is_lent &&
           !ldc_has_sticky_error(process, object->api);
}

// A framework's pool keeps its segments by design, and grows with what the program holds. PyTorch
// keeps pinned memory and events in the same way.
static bool is_cache(const LdcReport *report, const LdcObject *object)
{
    const char *library = ldc_location_library(object->created);
    if (library &&
        trace_module_is_among(library, (const char *[]){"libc10_cuda.", "libtorch_cuda.", NULL}))
        return true;
    return object->kind == LDC_OBJECT_MEMORY && ((const LdcMemory *)object)->is_segment &&
           ldc_libraries_own_object(report->libraries, object);
}

static void on_process_ended(void *data, LdcProcess *process)
{
    LdcReport *report = data;
    if (!ldc_process_exited_in_full(process))
        return;
    g_autoptr(GPtrArray) objects = ldc_process_list_live(process);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (guint i = 0; i < objects->len; i++) {
        LdcObject *object = objects->pdata[i];
        if (is_leaked(process, object) && ldc_libraries_own_object(report->libraries, object) &&
            !is_cache(report, object))
            g_ptr_array_add(kept, object);
    }
    g_autoptr(GHashTable) growing = ldc_find_growth(process, kept);
    for (guint i = 0; i < objects->len; i++) {
        const LdcObject *object = objects->pdata[i];
        if (!is_leaked(process, object) || is_cache(report, object))
            continue;
        Leak leak = g_hash_table_contains(growing, object)                ? LEAKED_BY_LIBRARY
                    : ldc_libraries_own_object(report->libraries, object) ? KEPT_BY_LIBRARY
                                                                          : OF_PROGRAM;
        report_leak(report, process, object, leak);
    }
}

static const LdcObserver observer = {.enqueued = on_enqueued,
                                     .object_released = on_object_released,
                                     .process_ended = on_process_ended};

const LdcRule ldc_rule_leak = {"leak", LDC_WARNING, &observer};
