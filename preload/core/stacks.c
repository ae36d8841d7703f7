// Unwinding takes longer than a launch. So each stack is unwound once, and from then on recognized
// by finding the same return addresses in the same places.
#include "preload/core/stacks.h"

#include "preload/core/recorder.h"
#include "preload/core/settings.h"
#include "preload/core/sites.h"

#include <pthread.h>
#include <unwind.h>

enum {
    MAX_DEPTH = 32 + TRACE_MAX_FRAMES,
    OPERATOR_FRAMES = 2,
    MAX_NODES = 1 << 18,
    FREE_STACKS = 4096,
    RECENT_BITS = 13
};

// A line of a script has no place on the stack, so its node never matches a return address.
#define SCRIPT_LINE SIZE_MAX

// The known stacks form a tree. A node is one frame, and the path from the root to it has the
// frames that it called. A node that `is_last` ends a whole stack.
struct node {
    size_t place; // of its return address, in words above find()'s frame
    const void *address;
    const struct node *parent;
    struct node *sibling;
    _Atomic(struct node *) children;
    atomic_bool is_last;
    struct node *previous_last;
    _Atomic uintptr_t payer; // the address of the site that it was unwound for, or 0
};

struct walk {
    const void *const *base;
    struct node *node;
    size_t most_frames, depth, frames;
};

static struct node root, operator_root, script_root;
static _Atomic(struct node *) last_nodes;
// The frames of a new stack lie side by side here, so recognizing it misses the cache less often.
static struct node nodes[MAX_NODES];
static atomic_size_t node_count;
static _Atomic(struct node *) first_valid = nodes; // the earlier ones are forgotten

static void announce(const struct node *last)
{
    enum { ROOM = MAX_DEPTH + MAX_SCRIPT_LINES };
    const void *frames[ROOM];
    size_t first = ROOM;
    const struct node *node = last;
    for (; node->place == SCRIPT_LINE; node = node->parent)
        frames[--first] = node->address;
    // The script's lines take the place of the interpreter's frames.
    for (size_t lines = first; node->parent; node = node->parent) {
        if (lines < ROOM && sites_find(node->address)->runs_scripts)
            first = lines;
        else
            frames[--first] = node->address;
    }
    while (first < ROOM && sites_find(frames[first])->in_loader)
        first++;
    // Of a runtime's frames, the innermost and the outermost tell a reader all that it needs.
    size_t end = first;
    while (end < ROOM && sites_find(frames[end])->in_runtime)
        end++;
    if (end > first + 2) {
        frames[end - 2] = frames[first];
        first = end - 2;
    }
    EMIT(stack, .address = WORD(last), .frames = {frames + first, (uint32_t)(ROOM - first)});
}

static struct node *child_of(struct node *parent, size_t place, const void *address)
{
    struct node *node = parent->children;
    while (node && (node->place != place || node->address != address))
        node = node->sibling;
    size_t index = node ? MAX_NODES : node_count++;
    if (index >= MAX_NODES)
        return node;
    node = &nodes[index];
    *node = (struct node){place, address, parent, .sibling = parent->children};
    while (!atomic_compare_exchange_weak(&parent->children, &node->sibling, node)) {
    }
    return node;
}

// On x86-64 a return address lies just below its caller's frame. Where it does not, the stack is
// never recognized, and is unwound each time.
static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    const void *const *slot = (const void *const *)_Unwind_GetCFA(context) - 1;
    const void *address = (const void *)_Unwind_GetIP(context);
    if (slot < walk->base || !address)
        return _URC_NO_REASON;
    walk->node = child_of(walk->node, (size_t)(slot - walk->base), address);
    const struct site *site = sites_find(address);
    walk->frames += !(site->in_loader || site->in_runtime) || walk->frames;
    return walk->node && ++walk->depth < MAX_DEPTH && walk->frames < walk->most_frames
               ? _URC_NO_REASON
               : _URC_END_OF_STACK;
}

// Makes the node the end of a whole stack.
static struct node *finish(struct node *last)
{
    if (!last || last->is_last)
        return last;
    // Two threads may both announce it. That is harmless, and neither has to wait for the other.
    announce(last);
    if (!atomic_exchange(&last->is_last, true)) {
        last->previous_last = last_nodes;
        while (!atomic_compare_exchange_weak(&last_nodes, &last->previous_last, last)) {
        }
    }
    return last;
}

static struct node *learn(struct node *tree, const void *const *base, struct site *payer)
{
    if (node_count >= MAX_NODES || (payer && !sites_may_unwind(payer, FREE_STACKS)))
        return NULL;
    uint64_t began = budget_now();
    struct walk walk = {base, tree, tree == &root ? TRACE_MAX_FRAMES : OPERATOR_FRAMES, 0, 0};
    _Unwind_Backtrace(take_frame, &walk);
    if (payer)
        budget_spend(&payer->backtrace_budget, budget_now() - began);
    if (payer && walk.node)
        walk.node->payer = payer->address;
    return walk.frames ? finish(walk.node) : NULL;
}

_Thread_local struct script_state stacks_script_state;

// A node may have thousands of lines as its children, so the latest that were asked for are kept.
static struct node *line_of(struct node *parent, const void *line)
{
    static _Atomic(struct node *) recent[1 << RECENT_BITS];
    _Atomic(struct node *) *slot =
        &recent[(WORD(parent) * 31 + WORD(line)) * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
    struct node *node = atomic_load_explicit(slot, memory_order_acquire);
    if (node && node->parent == parent && node->address == line && node >= first_valid)
        return node;
    node = child_of(parent, SCRIPT_LINE, line);
    atomic_store_explicit(slot, node, memory_order_release);
    return node;
}

// Where there is no room for them, the stack stands without.
static struct node *add_lines(struct node *stack, const void *const *lines, size_t count)
{
    struct node *last = stack;
    for (size_t i = 0; last && i < count; i++)
        last = line_of(last, lines[i]);
    return last ? last : stack;
}

const void *stacks_script(void)
{
    struct script_state *state = &stacks_script_state;
    if (state->kept || !sites_interpreter->code)
        return state->kept;
    const void *lines[MAX_SCRIPT_LINES];
    bool has_own = false;
    size_t count = sites_interpreter->list_lines(lines, true, &has_own);
    struct node *last = !has_own && state->inherited ? (struct node *)state->inherited
                                                     : add_lines(&script_root, lines, count);
    last = last == &script_root ? NULL : finish(last);
    state->kept = state->stands_still ? last : NULL;
    return last;
}

static struct node *add_script(struct node *stack)
{
    const void *lines[MAX_SCRIPT_LINES];
    size_t first = MAX_SCRIPT_LINES;
    for (const struct node *node = stack ? stacks_script() : NULL; node && node->parent;
         node = node->parent)
        lines[--first] = node->address;
    return finish(add_lines(stack, lines + first, MAX_SCRIPT_LINES - first));
}

const void *stacks_of_script(const void *line)
{
    const void *lines[MAX_SCRIPT_LINES];
    struct node *first = line_of(&script_root, line);
    size_t count = first ? sites_interpreter->list_lines(lines, false, &(bool){false}) : 0;
    return finish(add_lines(first, lines, count));
}

// The words from `base` to the end of the thread's stack; 0 on a coroutine's.
static size_t room_above(const void *const *base)
{
    static _Thread_local struct {
        void *low;
        size_t size;
    } stack;
    pthread_attr_t attributes;
    if (!stack.low && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack.low, &stack.size);
        pthread_attr_destroy(&attributes);
    }
    size_t used = WORD(base) - WORD(stack.low);
    return used < stack.size ? (stack.size - used) / sizeof *base : 0;
}

// It is mostly the next node. A branch lets the processor go on there before the pointer is loaded,
// and the empty statement keeps the compiler from folding that branch away.
static inline const struct node *first_child(const struct node *node)
{
    const struct node *child = node->children, *next = node + 1, *compared = child;
    __asm__("" : "+r"(compared));
    if (__builtin_expect(compared == next, 1)) {
        __asm__ volatile("");
        return next;
    }
    return child;
}

__attribute__((noinline)) static const void *find(struct node *tree, struct site *payer)
{
    const void *const *base = __builtin_frame_address(0);
    size_t room = room_above(base);
    const struct node *node = tree->children;
    while (node) {
        if (node->place >= room || base[node->place] != node->address)
            node = node->sibling;
        else if (node->is_last)
            break;
        else
            node = first_child(node);
    }
    if (!node)
        node = learn(tree, base, payer);
    __asm__ volatile(""); // no tail call, which would give up the frame
    return sites_interpreter->code ? add_script((struct node *)node) : node;
}

const void *stacks_find(struct site *payer)
{
    return find(&root, payer);
}

const void *stacks_of_launch(void)
{
    bool is_short = stacks_script_state.stands_still && !settings.is_deep && stacks_script();
    return find(is_short ? &operator_root : &root, NULL);
}

bool stacks_is_stack(const void *site)
{
    return WORD(site) - WORD(nodes) < sizeof nodes;
}

const void *stacks_return_address(const void *site)
{
    if (!stacks_is_stack(site))
        return site;
    const struct node *node = site;
    while (node->place == SCRIPT_LINE)
        node = node->parent;
    return (const void *)node->payer;
}

void stacks_restate(void)
{
    for (const struct node *last = last_nodes; last; last = last->previous_last)
        announce(last);
}

// The nodes are not freed, as other threads may be walking them. So no new stack gets the address
// of an old one.
void stacks_forget(void)
{
    first_valid = &nodes[node_count < MAX_NODES ? node_count : MAX_NODES];
    root.children = operator_root.children = script_root.children = last_nodes = NULL;
}
