// The edges that `depend` clauses give between the children of one task.
#include "analyzer/views/tasks/state.h"

// OMPT's values.
enum { IN = 1, OUT, MUTEXINOUTSET = 4, INOUTSET = 7, OUT_ALL_MEMORY = 34, INOUT_ALL_MEMORY };

// Two larger sets are joined through one node, and not pair by pair.
enum { MAX_PAIRED = 64 };

// Consecutive tasks that name a variable with the same type of dependence form a set; a writer is a
// set by itself. Each task depends on all tasks of the set before its own.
typedef struct {
    uint64_t type;
    GPtrArray *latest, *before;
    bool has_junction;
    guint junction; // follows all of `before`
} Variable;

struct LdcSiblings {
    GHashTable *variables; // named since `writer_of_all`, by address
    LdcTask *writer_of_all;
    GArray *awaited; // the dependences of the latest wait
};

static void free_variable(void *data)
{
    Variable *variable = data;
    g_ptr_array_unref(variable->latest);
    g_ptr_array_unref(variable->before);
    g_free(variable);
}

void ldc_siblings_free(LdcSiblings *siblings)
{
    g_hash_table_unref(siblings->variables);
    g_array_unref(siblings->awaited);
    g_free(siblings);
}

static LdcSiblings *siblings_of(const LdcTask *task)
{
    LdcSiblings **siblings = &task->parent->children;
    if (!*siblings) {
        *siblings = g_new(LdcSiblings, 1);
        **siblings = (LdcSiblings){g_hash_table_new_full(NULL, NULL, NULL, free_variable), NULL,
                                   g_array_new(FALSE, FALSE, sizeof(LdcDependence))};
    }
    return *siblings;
}

static void add_link(LdcTaskProcess *process, const LdcTask *from, guint to)
{
    if (to != LDC_NO_WORK)
        g_array_append_vals(process->links, &(LdcTaskLink){from, to}, 1);
}

static void depend_on(LdcTaskProcess *process, const LdcTask *task, LdcTask *earlier)
{
    if (!earlier || earlier->successor == task)
        return;
    earlier->successor = task;
    process->graph->dependences += !task->is_wait;
    add_link(process, earlier, task->first);
}

static void depend_on_set(LdcTaskProcess *process, const LdcTask *task, const GPtrArray *set)
{
    for (guint i = 0; i < set->len; i++)
        depend_on(process, task, set->pdata[i]);
}

static void depend_on_large_set(LdcTaskProcess *process, const LdcTask *task, Variable *variable)
{
    if (!variable->has_junction) {
        variable->has_junction = true;
        variable->junction = ldc_task_add_junction(process, "dependences", NULL);
        for (guint i = 0; i < variable->before->len; i++)
            add_link(process, variable->before->pdata[i], variable->junction);
    }
    ldc_task_join(process, variable->junction, task->first, LDC_EDGE_DEPENDENCE);
    process->graph->dependences += task->is_wait ? 0 : variable->before->len;
}

// Returns whether it took the short cut for large sets.
static bool name_variable(LdcTaskProcess *process, LdcTask *task, LdcDependence dependence)
{
    LdcSiblings *siblings = siblings_of(task);
    Variable *variable = g_hash_table_lookup(siblings->variables, LDC_KEY(dependence.variable));
    if (!variable && task->is_wait) {
        depend_on(process, task, siblings->writer_of_all);
        return false;
    }
    if (!variable) {
        variable = g_new(Variable, 1);
        *variable = (Variable){OUT, g_ptr_array_new(), g_ptr_array_new(), false, LDC_NO_WORK};
        g_ptr_array_add(variable->latest, siblings->writer_of_all);
        g_hash_table_insert(siblings->variables, LDC_KEY(dependence.variable), variable);
    }
    bool is_new_set = dependence.type == OUT || dependence.type != variable->type;
    bool is_large_set =
        !is_new_set && variable->before->len > MAX_PAIRED && variable->latest->len >= MAX_PAIRED;
    if (is_large_set)
        depend_on_large_set(process, task, variable);
    else
        depend_on_set(process, task, is_new_set ? variable->latest : variable->before);
    if (task->is_wait)
        return false;
    if (is_new_set) {
        GPtrArray *spare = variable->before;
        g_ptr_array_set_size(spare, 0);
        *variable = (Variable){dependence.type, spare, variable->latest, false, LDC_NO_WORK};
    }
    g_ptr_array_add(variable->latest, task);
    return is_large_set;
}

static void name_all_memory(LdcTaskProcess *process, LdcTask *task)
{
    LdcSiblings *siblings = siblings_of(task);
    if (g_hash_table_size(siblings->variables) == 0)
        depend_on(process, task, siblings->writer_of_all);
    GHashTableIter variables;
    g_hash_table_iter_init(&variables, siblings->variables);
    for (Variable *variable; g_hash_table_iter_next(&variables, NULL, (void **)&variable);)
        depend_on_set(process, task, variable->latest);
    if (!task->is_wait) {
        g_hash_table_remove_all(siblings->variables);
        siblings->writer_of_all = task;
    }
}

static int compare_variables(const void *left, const void *right)
{
    const LdcDependence *a = left, *b = right;
    return (a->variable > b->variable) - (a->variable < b->variable);
}

// A variable that one task names in two ways is written.
static void name_each(LdcTaskProcess *process, LdcTask *task, GArray *list)
{
    g_array_sort(list, compare_variables);
    const LdcDependence *items = &g_array_index(list, LdcDependence, 0);
    for (guint i = 0; i < list->len;) {
        LdcDependence merged = items[i];
        if (merged.type != IN && merged.type != MUTEXINOUTSET && merged.type != INOUTSET)
            merged.type = OUT;
        for (; i < list->len && items[i].variable == merged.variable; i++)
            merged.type = items[i].type == merged.type ? merged.type : OUT;
        if (name_variable(process, task, merged) && list->len > 1)
            process->graph->has_bulk_dependences = true;
    }
}

void ldc_link_dependences(LdcTaskProcess *process, LdcTaskThread *thread)
{
    LdcTask *task = g_steal_pointer(&thread->created);
    GArray *list = thread->dependences;
    if (!task || !list->len)
        return;
    bool names_all = false;
    for (guint i = 0; i < list->len; i++) {
        uint64_t type = g_array_index(list, LdcDependence, i).type;
        names_all |= type == OUT_ALL_MEMORY || type == INOUT_ALL_MEMORY;
    }
    if (names_all)
        name_all_memory(process, task);
    else
        name_each(process, task, list);
    if (task->is_wait)
        g_array_append_vals(g_array_set_size(siblings_of(task)->awaited, 0), list->data, list->len);
    g_array_set_size(list, 0);
}

void ldc_reuse_dependences(LdcTaskThread *thread, const LdcTask *parent)
{
    if (parent->children)
        g_array_append_vals(thread->dependences, parent->children->awaited->data,
                            parent->children->awaited->len);
}
