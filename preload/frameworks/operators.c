// Keeps a stack of operators for each thread, and the script's lines of each forward one.
#include "preload/frameworks/operators.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/registry.h"
#include "preload/core/stacks.h"
#include "preload/frameworks/blocks.h"
#include "preload/frameworks/frameworks.h"
#include "tracepoints/operators.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 64, FORWARD_NODES = 1 << 16 };

struct stack {
    uint32_t depth; // also counts those past MAX_DEPTH, which are not kept
    uint32_t word_count;
    uint32_t filling;   // how many of them fill what they allocate
    uint32_t backward;  // how many steps and nodes of a backward pass are open
    uint32_t aten;      // how many are PyTorch's own, which run no script
    const void *origin; // the script's lines at the forward operator of the latest backward node
    struct operation operations[MAX_DEPTH];
    uint64_t words[TRACE_MAX_OPERAND_WORDS];
};

static _Thread_local struct stack *own;
static _Atomic(struct schema *) last_schema;
static pthread_key_t key;

static void free_stack(void *stack)
{
    own = NULL;
    free(stack);
}

static void make_key(void)
{
    pthread_key_create(&key, free_stack);
}

// Most of its pages are never touched.
static struct stack *own_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (own)
        return own;
    ISOLATED;
    pthread_once(&once, make_key);
    if ((own = calloc(1, sizeof *own)))
        pthread_setspecific(key, own);
    return own;
}

static void restate(struct object *object, bool restated)
{
    (void)object;
    for (const struct schema *schema = last_schema; restated && schema; schema = schema->previous) {
        if (schema->is_announced)
            EMIT_FIELDS(schema, schema->fields);
    }
}

// One object in the registry stands for all schemas.
static void enter_registry(void)
{
    static const struct object_class class = {.kind = TRACE_object_device, .describe = restate};
    struct object *object = registry_new(&class, sizeof *object, &class, NULL);
    if (object)
        registry_add(object);
}

static struct schema *declare(const char *name, const char *parameters, unsigned tags)
{
    static atomic_uint count;
    ISOLATED;
    struct schema *schema = calloc(1, sizeof *schema);
    if (!schema || !(schema->samples = kernel_name_intern(name)) ||
        !(schema->fields.parameters = strndup(parameters, TRACE_TEXT_CHUNK))) {
        free(schema);
        return NULL;
    }
    schema->fields.number = ++count;
    schema->fields.name = schema->samples->text;
    schema->fields.tags = (uint8_t)tags;
    schema->is_aten = strncmp(name, "aten::", strlen("aten::")) == 0;
    schema->fills = schema->is_aten && !strstr(name, "empty") && !strstr(name, "resize");
    schema->previous = last_schema;
    while (!atomic_compare_exchange_weak(&last_schema, &schema->previous, schema)) {
    }
    if (schema->fields.number == 1)
        enter_registry();
    return schema;
}

bool operators_are_followed(void)
{
    return last_schema != NULL;
}

static struct operation *innermost(void)
{
    return own && own->depth - 1 < MAX_DEPTH ? &own->operations[own->depth - 1] : NULL;
}

struct operation *operators_current(void)
{
    struct operation *operation = innermost();
    struct schema *schema = operation ? operation->schema : NULL;
    // Two threads may both announce it. That is harmless, and neither has to wait for the other.
    if (schema && !schema->is_announced) {
        EMIT_FIELDS(schema, schema->fields);
        schema->is_announced = true;
    }
    return schema ? operation : NULL;
}

static void begin(struct schema *schema, const void *frame)
{
    struct stack *stack = own_stack();
    if (!stack || stack->depth++ >= MAX_DEPTH)
        return;
    stack->operations[stack->depth - 1] = (struct operation){
        schema, frame, stack->word_count, .traits = stack->backward ? TRACE_OPERATOR_BACKWARD : 0};
    stack->filling += schema && schema->fills;
    stack->aten += schema && schema->is_aten;
    stacks_script_state.stands_still = stack->aten;
}

static void add(const uint64_t *words, uint32_t count)
{
    struct operation *operation = innermost();
    if (!operation)
        return;
    if (!count || count > TRACE_MAX_OPERAND_WORDS - own->word_count) {
        operation->traits |= TRACE_OPERATOR_PARTIAL;
        return;
    }
    memcpy(own->words + own->word_count, words, count * sizeof *words);
    own->word_count += count;
}

static bool has_launched(void)
{
    const struct operation *operation = innermost();
    return operation && operation->finish;
}

static void end(void)
{
    struct operation *operation = innermost();
    if (operation) {
        if (operation->finish)
            operation->finish(operation);
        own->filling -= operation->schema && operation->schema->fills;
        own->word_count = operation->first_word;
        own->aten -= operation->schema && operation->schema->is_aten;
        if (!own->aten)
            stacks_script_state = (struct script_state){.inherited = stacks_script_state.inherited};
    }
    if (own && own->depth)
        own->depth--;
}

struct trace_list operators_operands(const struct operation *operation)
{
    return (struct trace_list){own->words + operation->first_word,
                               own->word_count - operation->first_word};
}

struct trace_operator operators_describe(const struct operation *operation)
{
    return (struct trace_operator){operation->schema->fields.number, operation->first_call,
                                   operation->traits, operators_operands(operation)};
}

void operators_record(struct trace_operator fields)
{
    enum { MOST = TRACE_BYTES_CHUNK / sizeof(uint64_t) };
    for (; fields.operands.count > MOST; fields.operands.count -= MOST) {
        EMIT(operator, fields.schema, fields.first, TRACE_OPERATOR_CONTINUED,
             {fields.operands.items, MOST});
        fields.operands.items = (const uint64_t *)fields.operands.items + MOST;
    }
    EMIT_FIELDS(operator, fields);
}

// Of the latest nodes only. An entry is void while its name is 0.
static struct forward {
    _Atomic uint64_t name;
    _Atomic(const void *) lines;
} forwards[FORWARD_NODES];

static struct forward *find_forward(uint64_t thread, int64_t node, uint64_t *name)
{
    *name = thread << 48 ^ ((uint64_t)node + 1);
    return &forwards[((uint64_t)node + thread * 0x9e37) % FORWARD_NODES];
}

// An operator that makes no node has the number of the next one that does, which then overwrites.
static void note_forward(uint64_t thread, int64_t node)
{
    const void *lines = recorder_is_on() ? stacks_script() : NULL;
    uint64_t name;
    struct forward *forward = find_forward(thread, node, &name);
    atomic_store_explicit(&forward->name, 0, memory_order_release);
    atomic_store_explicit(&forward->lines, lines, memory_order_release);
    atomic_store_explicit(&forward->name, name, memory_order_release);
}

// What has no node of its own, such as the sum into a parameter's gradient, directly follows the
// node whose gradient it takes.
static void enter_backward(uint64_t thread, int64_t node)
{
    struct stack *stack = own_stack();
    if (!stack)
        return;
    stack->backward++;
    if (node >= 0) {
        uint64_t name;
        const struct forward *forward = find_forward(thread, node, &name);
        const void *lines = forward->name == name ? forward->lines : NULL;
        stack->origin = forward->name == name ? lines : NULL;
    }
    stacks_script_state.inherited = stack->origin;
}

static void leave_backward(void)
{
    if (own && own->backward && !--own->backward)
        stacks_script_state.inherited = NULL;
}

static void allocated(uint64_t address, uint64_t size, uint64_t stream, bool is_of_graph)
{
    blocks_add(address, size, stream,
               (is_of_graph ? TRACE_BLOCK_OF_GRAPH : 0) |
                   (is_of_graph || (own && own->filling) ? TRACE_BLOCK_FILLED : 0));
}

const struct adapter_host operators_host = {
    declare,        begin,     add,           has_launched,       end, note_forward, enter_backward,
    leave_backward, allocated, blocks_remove, frameworks_redirect};
