// Random command graphs: the rules on order and ranges against brute force over all pairs and
// bytes.
#include "tests/analyzer/rules/script.h"
#include "tests/unit.h"

enum { NODES = 40, QUEUES = 3, BYTES = 64, SEEDS = 3000 };
enum { QUEUE_HANDLES = 0x100, MEMORY_HANDLES = 0x200, EVENT_HANDLES = 0x300, HOST = 0x100000 };

#define BIT(index) (UINT64_C(1) << (index))

// Buffer 0, two sub-buffers of it that overlap, and buffer 1.
static const struct {
    uint64_t number;
    LdcRange range;
} views[] = {{0, {0, BYTES}}, {0, {8, 40}}, {0, {32, BYTES}}, {1, {0, BYTES}}};

// A command or a user event. Its index is its call site.
typedef struct {
    uint64_t before; // the nodes that directly precede it
    uint64_t number, bytes;
    bool writes;
} Node;

typedef struct {
    Script script;
    GRand *random;
    int caution; // how often in 10 a command waits for those that it conflicts with
    bool in_order[QUEUES];
    uint64_t members[QUEUES], barriers[QUEUES];
    size_t count;
    Node nodes[NODES];
    uint64_t complete, shut_gates;
} Graph;

static uint64_t pick(Graph *graph, uint64_t limit)
{
    return (uint64_t)g_rand_int_range(graph->random, 0, (int)limit);
}

static uint64_t closure(const Graph *graph, uint64_t nodes)
{
    for (uint64_t known = 0; known != nodes;) {
        known = nodes;
        for (size_t i = 0; i < graph->count; i++)
            nodes |= nodes & BIT(i) ? graph->nodes[i].before : 0;
    }
    return nodes;
}

static bool conflict(const Node *a, const Node *b)
{
    return a->number == b->number && a->bytes & b->bytes && (a->writes || b->writes);
}

static LdcRecord *random_transfer(Graph *graph, Node *node)
{
    size_t view = pick(graph, G_N_ELEMENTS(views));
    uint64_t width = 1 + pick(graph, 8), rows = 1 + pick(graph, 3), pitch = width + pick(graph, 4);
    uint64_t room = views[view].range.end - views[view].range.begin;
    uint64_t offset = pick(graph, room - (rows - 1) * pitch - width + 1);
    *node = (Node){.number = views[view].number, .writes = pick(graph, 3)};
    for (uint64_t i = 0; i < width * rows; i++)
        node->bytes |= BIT(views[view].range.begin + offset + i / width * pitch + i % width);

    LdcRecord *record = script_call(LDC_RECORD_TRANSFER, graph->count);
    uint64_t shape[13] = {width, rows, 1}, *device = shape + (node->writes ? 8 : 3);
    device[0] = offset;
    device[3] = pitch;
    record->as.transfer.kind = node->writes ? LDC_TRANSFER_WRITE : LDC_TRANSFER_READ;
    record->as.transfer.shape = script_words(record, shape, G_N_ELEMENTS(shape));
    *(node->writes ? &record->as.transfer.target : &record->as.transfer.source) =
        MEMORY_HANDLES + view;
    *(node->writes ? &record->as.transfer.source_offset : &record->as.transfer.target_offset) =
        HOST * (graph->count + 1);
    return record;
}

static void enqueue(Graph *graph)
{
    Node *node = &graph->nodes[graph->count];
    bool is_transfer = pick(graph, 5), is_barrier = !is_transfer && pick(graph, 2);
    LdcRecord *record =
        is_transfer ? random_transfer(graph, node) : script_call(LDC_RECORD_COMMAND, graph->count);
    if (!is_transfer)
        record->as.command.kind = is_barrier ? LDC_PLAIN_BARRIER : LDC_PLAIN_MARKER;
    uint64_t queue = pick(graph, QUEUES), waits[NODES];
    size_t wait_count = 0;
    for (size_t i = 0; i < graph->count; i++) {
        if (conflict(node, &graph->nodes[i]) ? (int)pick(graph, 10) < graph->caution
                                             : !pick(graph, 12)) {
            waits[wait_count++] = EVENT_HANDLES + i;
            node->before |= BIT(i);
        }
    }
    node->before |= graph->complete | graph->barriers[queue];
    if (graph->in_order[queue] || (!is_transfer && !wait_count))
        node->before |= graph->members[queue];
    graph->members[queue] |= BIT(graph->count);
    graph->barriers[queue] |= is_barrier ? BIT(graph->count) : 0;

    uint64_t all = closure(graph, node->before) | BIT(graph->count);
    record->blocking = is_transfer && !pick(graph, 8) && !(all & graph->shut_gates);
    graph->complete |= record->blocking ? all : 0;
    record->queue = QUEUE_HANDLES + queue;
    record->waits = script_words(record, waits, wait_count);
    script_feed(&graph->script, record);
    script_return(&graph->script, EVENT_HANDLES + graph->count++);
}

static void add_gate(Graph *graph)
{
    LdcRecord *record = script_object(LDC_RECORD_OBJECT, EVENT_HANDLES + graph->count);
    record->as.object.kind = LDC_OBJECT_USER_EVENT;
    script_feed(&graph->script, record);
    graph->shut_gates |= BIT(graph->count++);
}

static void open_gate(Graph *graph)
{
    int gate = __builtin_ctzll(graph->shut_gates);
    LdcRecord *record = script_call(LDC_RECORD_SIGNAL, 0);
    record->as.notice.handle = EVENT_HANDLES + (uint64_t)gate;
    script_feed(&graph->script, record);
    graph->nodes[gate].before = graph->complete;
    graph->shut_gates &= ~BIT(gate);
}

static void wait_for_queue_or_event(Graph *graph)
{
    uint64_t queue = pick(graph, QUEUES), event = graph->count ? pick(graph, graph->count) : 0;
    bool is_finish = !graph->count || pick(graph, 2);
    uint64_t all = closure(graph, is_finish ? graph->members[queue] : BIT(event));
    if (all & graph->shut_gates)
        return;
    graph->complete |= all;
    LdcRecord *record = script_call(LDC_RECORD_WAIT, 0);
    record->queue = is_finish ? QUEUE_HANDLES + queue : 0;
    record->waits = script_words(record, &(uint64_t){EVENT_HANDLES + event}, !is_finish);
    script_feed(&graph->script, record);
    script_return(&graph->script, 0);
}

static void generate(Graph *graph)
{
    for (size_t i = 0; i < QUEUES; i++)
        script_queue(&graph->script, QUEUE_HANDLES + i, graph->in_order[i] = pick(graph, 2));
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        script_memory(&graph->script, MEMORY_HANDLES + i, views[i].number, views[i].range);
    while (graph->count < NODES) {
        uint64_t choice = pick(graph, 20);
        if (choice == 0)
            add_gate(graph);
        else if (choice < 3 && graph->shut_gates)
            open_gate(graph);
        else if (choice < 5)
            wait_for_queue_or_event(graph);
        else
            enqueue(graph);
    }
    while (graph->shut_gates)
        open_gate(graph);
    ldc_model_finish(graph->script.model);
}

// Returns whether the graph has a race.
static bool compare(const Graph *graph)
{
    uint64_t before[NODES], racing[NODES] = {0}, uninitialized = 0;
    for (size_t i = 0; i < NODES; i++)
        before[i] = closure(graph, graph->nodes[i].before);
    bool has_race = false;
    for (size_t a = 0; a < NODES; a++) {
        const Node *node = &graph->nodes[a];
        uint64_t unwritten = node->writes ? 0 : node->bytes;
        for (size_t b = 0; b < NODES; b++) {
            if (a == b || !conflict(node, &graph->nodes[b]))
                continue;
            racing[a] |= before[a] & BIT(b) || before[b] & BIT(a) ? 0 : BIT(b);
            unwritten &= before[a] & BIT(b) ? ~graph->nodes[b].bytes : UINT64_MAX;
        }
        uninitialized |= unwritten ? BIT(a) : 0;
        has_race |= racing[a] != 0;
    }

    uint64_t found_racing = 0, found_uninitialized = 0;
    for (guint i = 0; i < graph->script.report->findings->len; i++) {
        const LdcFinding *finding = graph->script.report->findings->pdata[i];
        uint64_t site = script_site_of(finding->location);
        if (finding->rule == &ldc_rule_race && finding->severity == LDC_ERROR) {
            assert_true(
                racing[site] &
                BIT(script_site_of(g_array_index(finding->remarks, LdcRemark, 0).location)));
            found_racing |= BIT(site);
        } else if (finding->rule == &ldc_rule_uninitialized_read) {
            found_uninitialized |= BIT(site);
        } else {
            assert_int_equal(finding->severity, LDC_NOTE);
        }
    }
    for (size_t i = 0; i < NODES; i++)
        assert_true(found_racing & BIT(i) || !(racing[i] & ~found_racing));
    // A read that races with a write may or may not come first.
    assert_int_equal(found_uninitialized & ~uninitialized, 0);
    if (!has_race)
        assert_int_equal(found_uninitialized, uninitialized);
    return has_race;
}

static void findings_agree_with_brute_force(void **state)
{
    (void)state;
    size_t racy = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Graph graph = {.random = random, .caution = (int)(seed % 4) * 3 + 1};
        script_open(&graph.script);
        generate(&graph);
        racy += compare(&graph);
        script_close(&graph.script);
    }
    assert_in_range(racy, SEEDS / 4, SEEDS - SEEDS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(findings_agree_with_brute_force)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
