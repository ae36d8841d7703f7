// A backward data-flow analysis: it goes from each use to the values that it needs, until nothing
// changes.
#include "analyzer/kernels/frontends/compile/slicer/uses.h"

#include "analyzer/kernels/frontends/compile/slicer/arrays.h"
#include "analyzer/kernels/graph.h"

// A route past these limits is dropped, which leaves its bytes undecided.
enum { MOST_STEPS = 4, ROUTES_OF_A_VALUE = 32, MOST_ROUTES = 1 << 16 };

struct LdcUses {
    GHashTable *by_value;
    GHashTable *steps; // a set, so that equal ones have one address
};

typedef struct {
    LdcSlicer *slicer;
    LdcArrays *arrays;
    LdcUses *uses;
    GPtrArray *open;
    unsigned route_count;
    // By block: its subtree among the postdominators has the numbers from `first` to before `end`.
    int *first, *end;
    // By block, in reverse postorder. Only a back edge leads to a rank that is not higher.
    int *rank;
} Finder;

// What one user asks of one of its operands.
typedef struct {
    Finder *finder;
    LLVMValueRef user;
    unsigned index;
    const LdcRoute *route; // of the user's own bytes; NULL where they only may be used
} Request;

static int number_of(const Finder *finder, LLVMBasicBlockRef block)
{
    return ldc_slicer_block_number(finder->slicer, block);
}

static void rank_blocks(Finder *finder)
{
    const GPtrArray *blocks = finder->slicer->blocks;
    g_auto(LdcGraph) graph;
    ldc_graph_init(&graph, (int)blocks->len);
    for (int i = 0; i < graph.count; i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(blocks->pdata[i]);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(end); j++)
            ldc_graph_add_edge(&graph, i, number_of(finder, LLVMGetSuccessor(end, j)));
    }
    ldc_graph_find_dominators(&graph, 0);
    memcpy(finder->rank, graph.rank, blocks->len * sizeof *graph.rank);
}

static void number_postdominators(Finder *finder)
{
    const LdcSlicer *slicer = finder->slicer;
    int count = (int)slicer->blocks->len;
    g_auto(LdcGraph) graph;
    ldc_graph_init(&graph, count + 1);
    for (int i = 0; i < count; i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(slicer->blocks->pdata[i]);
        if (LLVMGetNumSuccessors(end) == 0)
            ldc_graph_add_edge(&graph, count, i);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(end); j++)
            ldc_graph_add_edge(&graph, number_of(finder, LLVMGetSuccessor(end, j)), i);
    }
    ldc_graph_find_dominators(&graph, count);
    g_autofree int *sizes = g_new0(int, (size_t)count + 1);
    for (int i = graph.reached - 1; i > 0; i--)
        sizes[graph.dominator[graph.order[i]]] += ++sizes[graph.order[i]];
    finder->end[count] = 1;
    for (int i = 1; i < graph.reached; i++) {
        int block = graph.order[i], *next = &finder->end[graph.dominator[block]];
        finder->first[block] = *next;
        finder->end[block] = *next + 1;
        *next += sizes[block];
    }
}

static bool always_follows(const Finder *finder, LLVMBasicBlockRef later, LLVMValueRef value)
{
    int to = number_of(finder, later), from = number_of(finder, LLVMGetInstructionParent(value));
    return to == from || (to >= 0 && from >= 0 && finder->first[to] <= finder->first[from] &&
                          finder->first[from] < finder->end[to]);
}

static guint hash_step(const void *data)
{
    const LdcUseStep *step = data;
    return 31 * (31 * g_direct_hash(step->block) + g_direct_hash(step->next)) +
           g_direct_hash(step->condition.value) + (guint)step->condition.expected +
           17 * step->condition.lane;
}

static bool is_same_place(const LdcUseStep *left, const LdcUseStep *right)
{
    const LdcCondition *a = &left->condition, *b = &right->condition;
    return left->block == right->block && a->value == b->value && a->mask == b->mask &&
           a->expected == b->expected && a->lane == b->lane && a->is_negated == b->is_negated &&
           a->is_of_offset == b->is_of_offset;
}

static gboolean is_same_step(const void *left, const void *right)
{
    const LdcUseStep *a = left, *b = right;
    return is_same_place(a, b) && a->next == b->next;
}

// Returns false where the route would get too long.
static bool prepend(Finder *finder, LdcRoute *route, LLVMBasicBlockRef block,
                    LdcCondition condition)
{
    LdcUseStep step = {block, condition, route->first};
    int count = 0;
    for (const LdcUseStep *later = route->first; later; later = later->next, count++)
        if (is_same_place(later, &step))
            return true;
    if (count == MOST_STEPS || finder->route_count > MOST_ROUTES)
        return false;
    LdcUseStep *known = g_hash_table_lookup(finder->uses->steps, &step);
    if (!known)
        g_hash_table_add(finder->uses->steps, known = g_memdup2(&step, sizeof step));
    *route = (LdcRoute){.bytes = route->bytes, .first = known};
    return true;
}

// Whether a work-item that takes the `longer` route also takes the other.
static bool includes(const LdcRoute *longer, const LdcRoute *route)
{
    const LdcUseStep *step = longer->first;
    while (step && step != route->first)
        step = step->next;
    return step && (route->is_carried || (step == longer->first && !longer->is_carried));
}

// Returns whether the route added anything.
static bool add_route(Finder *finder, LdcUse *use, LdcRoute route)
{
    route.bytes &= ~use->sure;
    if (!route.first) {
        use->sure |= route.bytes;
        return route.bytes != 0;
    }
    LdcRoute *same = NULL;
    for (unsigned i = 0; use->routes && i < use->routes->len; i++) {
        LdcRoute *known = &g_array_index(use->routes, LdcRoute, i);
        if (includes(&route, known))
            route.bytes &= ~known->bytes;
        if (known->first == route.first && known->is_carried == route.is_carried)
            same = known;
    }
    if (!route.bytes || (!same && use->routes && use->routes->len == ROUTES_OF_A_VALUE))
        return false;
    if (!use->routes)
        use->routes = g_array_new(false, false, sizeof route);
    if (same)
        same->bytes |= route.bytes;
    else
        g_array_append_val(use->routes, route);
    finder->route_count++;
    return true;
}

// Prepends to the route the steps by which the operand reaches its user. False if those are
// unknown.
static bool lead_to_operand(const Request *request, LdcRoute *route, const LdcCondition *condition)
{
    Finder *finder = request->finder;
    LLVMValueRef user = request->user, operand = LLVMGetOperand(user, request->index);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(user);
    if (condition->value)
        return prepend(finder, route, block, *condition);
    if (LLVMIsAPHINode(user) && LLVMCountIncoming(user) > 1) {
        LLVMBasicBlockRef to = block;
        block = LLVMGetIncomingBlock(user, request->index);
        if (number_of(finder, block) < 0)
            return false;
        route->is_carried |=
            finder->rank[number_of(finder, to)] <= finder->rank[number_of(finder, block)];
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        if (LLVMGetNumSuccessors(end) > 1)
            return ldc_ir_is_branch(end) &&
                   prepend(finder, route, block,
                           (LdcCondition){.value = LLVMGetCondition(end),
                                          .mask = 1,
                                          .expected = LLVMGetSuccessor(end, 0) == to});
    }
    return always_follows(finder, block, operand) || prepend(finder, route, block, *condition);
}

static void demand(void *data, LdcBytes bytes, const LdcCondition *condition)
{
    const Request *request = data;
    Finder *finder = request->finder;
    LLVMValueRef operand = LLVMGetOperand(request->user, request->index);
    if (!bytes || !LLVMIsAInstruction(operand))
        return;
    LdcUse *use = g_hash_table_lookup(finder->uses->by_value, operand);
    if (!use)
        g_hash_table_insert(finder->uses->by_value, operand, use = g_new0(LdcUse, 1));
    bool has_changed = bytes & ~use->used;
    use->used |= bytes;
    if (request->route && condition && bytes & ~use->sure) {
        LdcRoute route = *request->route;
        route.bytes = bytes;
        route.propagated = 0;
        has_changed |= lead_to_operand(request, &route, condition) && add_route(finder, use, route);
    }
    if (has_changed && !use->is_open) {
        use->is_open = true;
        g_ptr_array_add(finder->open, operand);
    }
}

static void demand_operands(Finder *finder, LLVMValueRef user, LdcBytes wanted,
                            const LdcRoute *route)
{
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++)
        if (LLVMIsAInstruction(LLVMGetOperand(user, i)))
            ldc_demands_follow(user, i, wanted, demand, &(Request){finder, user, i, route});
}

static void demand_stored(Finder *finder, LLVMValueRef store, LdcBytes bytes, const LdcRoute *route)
{
    if (ldc_ir_second_result_size(store))
        demand_operands(finder, store, bytes, route);
    else
        demand(&(Request){finder, store, 0, route}, bytes, &(LdcCondition){0});
}

// The request's user is a load. The steps of another work-item cannot be followed, so a load from
// local memory is taken to happen if its offset needs no test.
static void demand_from_store(void *data, LLVMValueRef store, LdcBytes bytes,
                              const LdcCondition *condition, bool is_shared)
{
    const Request *load = data;
    bool is_sure = load->route && condition;
    LdcRoute route = {0};
    if (is_sure && (!is_shared || condition->value)) {
        route = *load->route;
        is_sure = prepend(load->finder, &route, LLVMGetInstructionParent(load->user), *condition);
        route.is_carried = is_shared;
    }
    demand_stored(load->finder, store, bytes, is_sure ? &route : NULL);
}

static void propagate_bytes(Finder *finder, LLVMValueRef value, LdcBytes bytes,
                            const LdcRoute *route)
{
    if (bytes && ldc_demands_pass_through(value))
        demand_operands(finder, value, bytes, route);
    else if (bytes)
        ldc_arrays_follow(finder->arrays, value, bytes, demand_from_store,
                          &(Request){finder, value, 0, route});
}

static LdcBytes take_unpropagated(LdcBytes bytes, LdcBytes *propagated)
{
    LdcBytes fresh = bytes & ~*propagated;
    *propagated |= bytes;
    return fresh;
}

static void propagate(Finder *finder, LLVMValueRef value, LdcUse *use)
{
    propagate_bytes(finder, value, take_unpropagated(use->sure, &use->sure_propagated),
                    &(LdcRoute){0});
    propagate_bytes(finder, value, take_unpropagated(use->used, &use->used_propagated) & ~use->sure,
                    NULL);
    for (unsigned i = 0; use->routes && i < use->routes->len; i++) {
        // A phi can add to its own routes, which moves them.
        LdcRoute *known = &g_array_index(use->routes, LdcRoute, i), route = *known;
        propagate_bytes(finder, value,
                        take_unpropagated(route.bytes, &known->propagated) & ~use->sure, &route);
    }
}

static void start_from(Finder *finder, LLVMValueRef instruction)
{
    const LdcRoute always = {0};
    bool has_second_result = ldc_ir_second_result_size(instruction);
    if (!has_second_result && ldc_demands_pass_through(instruction))
        return;
    LdcStoredUse stored_use = ldc_arrays_stored_use(finder->arrays, instruction);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        bool is_stored = has_second_result ? !ldc_ir_is_reference(operand) : i == 0;
        if (!is_stored || stored_use != LDC_STORED_FOLLOWED)
            demand(&(Request){finder, instruction, i,
                              is_stored && stored_use == LDC_STORED_MAY_BE_USED ? NULL : &always},
                   ldc_bytes_all(operand), &(LdcCondition){0});
    }
}

static void use_free(void *data)
{
    LdcUse *use = data;
    g_clear_pointer(&use->routes, g_array_unref);
    g_free(use);
}

LdcUses *ldc_uses_new(LdcSlicer *slicer)
{
    LdcUses *uses = g_new(LdcUses, 1);
    *uses = (LdcUses){g_hash_table_new_full(NULL, NULL, NULL, use_free),
                      g_hash_table_new_full(hash_step, is_same_step, g_free, NULL)};
    g_autoptr(LdcArrays) arrays = ldc_arrays_new(slicer);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autofree int *first = g_new0(int, slicer->blocks->len + 1);
    g_autofree int *end = g_new0(int, slicer->blocks->len + 1);
    g_autofree int *rank = g_new0(int, slicer->blocks->len);
    Finder finder = {slicer, arrays, uses, open, 0, first, end, rank};
    number_postdominators(&finder);
    rank_blocks(&finder);
    for (unsigned i = 0; i < slicer->blocks->len; i++)
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(slicer->blocks->pdata[i]);
             instruction; instruction = LLVMGetNextInstruction(instruction))
            start_from(&finder, instruction);
    while (open->len > 0) {
        LLVMValueRef value = g_ptr_array_steal_index(open, open->len - 1);
        LdcUse *use = g_hash_table_lookup(uses->by_value, value);
        use->is_open = false;
        propagate(&finder, value, use);
    }
    return uses;
}

void ldc_uses_free(LdcUses *uses)
{
    g_hash_table_unref(uses->by_value);
    g_hash_table_unref(uses->steps);
    g_free(uses);
}

LdcUse ldc_uses_of(const LdcUses *uses, LLVMValueRef value)
{
    const LdcUse *use = g_hash_table_lookup(uses->by_value, value);
    return use ? *use : (LdcUse){0};
}
