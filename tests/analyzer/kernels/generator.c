// Makes random kernels of branches, loops and accesses, and runs them by brute force.
#include "tests/analyzer/kernels/generator.h"

typedef enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    AND,
    XOR,
    SHIFT,
    MINIMUM,
    MAXIMUM,
    NARROW,
    LESS,
    BELOW,
    EQUAL,
    DIFFERENT,
    BOTH,
    EITHER,
    CONSTANT,
    VARIABLE,
    DATA,
    SEQUENCE,
    IF,
    UP,
    DOWN,
    ASSIGN,
    ADVANCE,
    READ,
    WRITE,
    UPDATE,
    BREAK,
    CONTINUE,
    RETURN,
} Kind;

// $ and # are the first two children, @ the third, and N the number. Every value is a uint, so
// that overflow is defined.
static const char *const spellings[] = {
    [ADD] = "($ + #)",
    [SUBTRACT] = "($ - #)",
    [MULTIPLY] = "($ * #)",
    [DIVIDE] = "(uint)((int)$ / (N + 1))",
    [REMAINDER] = "($ % (# | 1u))",
    [AND] = "($ & #)",
    [XOR] = "($ ^ #)",
    [SHIFT] = "(uint)((int)$ >> N % 4)",
    [MINIMUM] = "(uint)min((int)$, (int)#)",
    [MAXIMUM] = "max($, #)",
    [NARROW] = "(uint)(char)$",
    [LESS] = "(uint)((int)$ < (int)#)",
    [BELOW] = "(uint)($ <= #)",
    [EQUAL] = "(uint)($ == #)",
    [DIFFERENT] = "(uint)($ != #)",
    [BOTH] = "(uint)($ && #)",
    [EITHER] = "(uint)($ || #)",
    [CONSTANT] = "Nu",
    [VARIABLE] = "vN",
    [DATA] = "data[$ % 8]",
    [SEQUENCE] = "$#@",
    [IF] = "if ($) {\n#} else {\n@}\n",
    [UP] = "for (vN = min($, 9u); (int)vN < min((int)#, 40); vN += 1 + N % 2, v5 += 3) {\n@}\n",
    [DOWN] = "for (vN = $ % 16; vN > 0 && #; vN--) {\n@}\n",
    [ASSIGN] = "vN = $;\n",
    [ADVANCE] = "vN += $;\n",
    [READ] = "sum += p[(int)$];\n",
    [WRITE] = "p[(int)$] = sum;\n",
    [UPDATE] = "p[(int)$]++;\n",
    [BREAK] = "break;\n",
    [CONTINUE] = "continue;\n",
    [RETURN] = "return;\n",
};

// The first four variables hold the ids and scalars, two are assigned, and the rest count loops.
enum {
    FIRST_ASSIGNED = 4,
    FIRST_COUNTER = 6,
    LOOP_DEPTH = 2,
    VARIABLES = FIRST_COUNTER + LOOP_DEPTH
};

struct Tree {
    Kind kind;
    uint32_t number;
    Tree *children[3];
};

typedef struct {
    GRand *dice;
    RandomKernel *kernel;
    uint32_t loops; // around the present statement
} Maker;

static uint32_t pick(Maker *maker, uint32_t first, uint32_t last)
{
    return first + g_rand_int(maker->dice) % (last - first + 1);
}

static Tree *tree_new(Maker *maker, Kind kind, uint32_t number)
{
    Tree *tree = g_new0(Tree, 1);
    *tree = (Tree){.kind = kind, .number = number};
    g_ptr_array_add(maker->kernel->trees, tree);
    return tree;
}

static Tree *make_expression(Maker *maker, uint32_t depth)
{
    if (depth == 0 || pick(maker, 0, 3) == 0)
        return pick(maker, 0, 3)
                   ? tree_new(maker, VARIABLE, pick(maker, 0, FIRST_COUNTER + maker->loops - 1))
                   : tree_new(maker, CONSTANT, pick(maker, 0, 12));
    Kind kind = pick(maker, 0, 1) ? pick(maker, ADD, MULTIPLY) : pick(maker, ADD, LESS);
    if (maker->kernel->uses_data && pick(maker, 0, 4) == 0)
        kind = DATA;
    Tree *tree = tree_new(maker, kind, pick(maker, 0, 7));
    for (int i = 0; i < 2; i++)
        tree->children[i] = make_expression(maker, depth - 1);
    return tree;
}

static Tree *make_condition(Maker *maker)
{
    Tree *tree = tree_new(maker, pick(maker, LESS, EITHER), 0);
    bool joins = tree->kind >= BOTH;
    for (int i = 0; i < 2; i++)
        tree->children[i] =
            joins ? make_condition(maker) : make_expression(maker, pick(maker, 0, 2));
    return tree;
}

static Tree *make_statement(Maker *maker, uint32_t depth)
{
    Kind kind = depth ? pick(maker, SEQUENCE, DOWN) : pick(maker, ASSIGN, RETURN);
    if ((kind == UP || kind == DOWN) && maker->loops == LOOP_DEPTH)
        kind = IF;
    if ((kind == BREAK || kind == CONTINUE) && maker->loops == 0)
        kind = WRITE;
    Tree *tree = tree_new(maker, kind, pick(maker, FIRST_ASSIGNED, FIRST_COUNTER - 1));
    if (kind >= BREAK) {
        Tree *guard = tree_new(maker, IF, 0);
        guard->children[0] = make_condition(maker);
        guard->children[1] = tree;
        return guard;
    }
    bool loops = kind == UP || kind == DOWN;
    int statements = kind == SEQUENCE ? 3 : kind == IF ? 2 : loops;
    for (int i = 0; i < 3 - statements; i++)
        tree->children[i] = kind == IF || (kind == DOWN && i == 1) ? make_condition(maker)
                                                                   : make_expression(maker, 2);
    if (loops)
        tree->number = FIRST_COUNTER + maker->loops++;
    for (int i = 3 - statements; i < 3; i++)
        tree->children[i] = make_statement(maker, pick(maker, 0, depth - 1));
    maker->loops -= loops;
    return tree;
}

static void spell(const Tree *tree, GString *source)
{
    static const char marks[] = "$#@";
    for (const char *next = tree ? spellings[tree->kind] : ""; *next; next++) {
        const char *mark = strchr(marks, *next);
        if (mark)
            spell(tree->children[mark - marks], source);
        else if (*next == 'N')
            g_string_append_printf(source, "%u", tree->number);
        else
            g_string_append_c(source, *next);
    }
}

RandomKernel *random_kernel_new(GRand *dice, const char *name, GString *source)
{
    RandomKernel *kernel = g_new(RandomKernel, 1);
    kernel->trees = g_ptr_array_new_with_free_func(g_free);
    kernel->uses_data = g_rand_boolean(dice);
    Maker maker = {dice, kernel, 0};
    kernel->body = tree_new(&maker, SEQUENCE, 0);
    for (uint32_t i = 0; i < 3; i++)
        kernel->body->children[i] = make_statement(&maker, pick(&maker, 0, 4 - i));
    g_string_append_printf(
        source,
        "kernel void %s(global int *p, global const uint *data, uint a, uint b) {\n"
        "uint v0 = get_global_id(0), v1 = get_local_id(0), v2 = a, v3 = b;\n"
        "uint v4 = v0, v5 = 0, v6, v7; int sum = 0;\n",
        name);
    spell(kernel->body, source);
    g_string_append(source, "}\n");
    return kernel;
}

void random_kernel_free(RandomKernel *kernel)
{
    g_ptr_array_unref(kernel->trees);
    g_free(kernel);
}

typedef struct {
    const WorkItem *item;
    uint32_t variables[VARIABLES];
    GArray *touches;
} Runner;

static uint32_t evaluate(const Runner *runner, const Tree *tree)
{
    if (tree->kind == CONSTANT || tree->kind == VARIABLE)
        return tree->kind == CONSTANT ? tree->number : runner->variables[tree->number];
    uint32_t a = evaluate(runner, tree->children[0]), b = evaluate(runner, tree->children[1]);
    int32_t x = (int32_t)a, y = (int32_t)b;
    const int64_t results[] = {
        [ADD] = a + b,
        [SUBTRACT] = a - b,
        [MULTIPLY] = (uint32_t)(a * b),
        [DIVIDE] = x / (int32_t)(tree->number + 1),
        [REMAINDER] = a % (b | 1),
        [AND] = a & b,
        [XOR] = a ^ b,
        [SHIFT] = x >> tree->number % 4,
        [MINIMUM] = MIN(x, y),
        [MAXIMUM] = MAX(a, b),
        [NARROW] = (int)(a & 127) - (int)(a & 128),
        [LESS] = x < y,
        [BELOW] = a <= b,
        [EQUAL] = a == b,
        [DIFFERENT] = a != b,
        [BOTH] = a && b,
        [EITHER] = a || b,
        [DATA] = runner->item->data[a % 8],
    };
    return (uint32_t)results[tree->kind];
}

static Kind run(Runner *runner, const Tree *tree);

static bool continues(const Runner *runner, const Tree *loop)
{
    uint32_t counter = runner->variables[loop->number],
             second = evaluate(runner, loop->children[1]);
    return loop->kind == UP ? (int32_t)counter < MIN((int32_t)second, 40) : counter > 0 && second;
}

static Kind run_loop(Runner *runner, const Tree *loop)
{
    uint32_t *counter = &runner->variables[loop->number],
             start = evaluate(runner, loop->children[0]);
    for (*counter = loop->kind == UP ? MIN(start, 9) : start % 16; continues(runner, loop);) {
        Kind ending = run(runner, loop->children[2]);
        if (ending == BREAK || ending == RETURN)
            return ending == RETURN ? RETURN : SEQUENCE;
        *counter += loop->kind == UP ? 1 + loop->number % 2 : UINT32_MAX;
        runner->variables[5] += loop->kind == UP ? 3 : 0;
    }
    return SEQUENCE;
}

// Returns the jump that ended the statement, or SEQUENCE.
static Kind run(Runner *runner, const Tree *tree)
{
    if (!tree || tree->kind >= BREAK)
        return tree ? tree->kind : SEQUENCE;
    if (tree->kind == UP || tree->kind == DOWN)
        return run_loop(runner, tree);
    if (tree->kind == SEQUENCE) {
        Kind ending = SEQUENCE;
        for (int i = 0; i < 3 && ending == SEQUENCE; i++)
            ending = run(runner, tree->children[i]);
        return ending;
    }
    uint32_t value = evaluate(runner, tree->children[0]);
    if (tree->kind == IF)
        return run(runner, tree->children[value ? 1 : 2]);
    if (tree->kind == ASSIGN || tree->kind == ADVANCE)
        runner->variables[tree->number] =
            value + (tree->kind == ADVANCE ? runner->variables[tree->number] : 0);
    for (int writes = 0; writes < 2; writes++) {
        Touch touch = {runner->item->item, writes, 4 * (int64_t)(int32_t)value};
        if (tree->kind == UPDATE || tree->kind == (writes ? WRITE : READ))
            g_array_append_val(runner->touches, touch);
    }
    return SEQUENCE;
}

void random_kernel_run(const RandomKernel *kernel, const WorkItem *item, GArray *touches)
{
    Runner runner = {
        item, {item->item, item->item % item->local_size, item->a, item->b, item->item}, touches};
    run(&runner, kernel->body);
}
