// One function for each kind of fault. A message names the work-items, the element and the lines.
#include "analyzer/rules/fault_words.h"

#include "analyzer/model/text.h"

#include <inttypes.h>

typedef struct {
    GString *text;
    char **fix;
    const LdcApi *api;
    const LdcGrid *grid;
    const LdcKernelFault *fault;
} Wording;

static const char *item_word(const Wording *wording)
{
    return LDC_WORDING(wording->api, work_item);
}

static const char *group_word(const Wording *wording)
{
    return LDC_WORDING(wording->api, work_group);
}

static void append_item(const Wording *wording, const LdcFaultPlace *place)
{
    g_string_append_printf(wording->text, "%s%s %s",
                           place->is_async ? "the asynchronous copy of " : "", item_word(wording),
                           ldc_item_text(place->witness.item, wording->grid->dimensions));
}

static void append_line(const Wording *wording, const LdcFaultPlace *place)
{
    LdcSourceLine origin = ldc_witness_origin(&place->witness);
    if (origin.line)
        g_string_append_printf(wording->text, " at line %u", origin.line);
    if (!origin.line ||
        g_strcmp0(origin.file, ldc_witness_origin(&wording->fault->place.witness).file) == 0)
        return;
    g_string_append_printf(wording->text, " of %s",
                           origin.file ? origin.file : "the program's source");
}

// "tile[3]", or "byte 12 of tile" where the access is no whole number of elements.
static void append_element(const Wording *wording, int64_t byte)
{
    const LdcKernelFault *fault = wording->fault;
    int64_t size = (int64_t)fault->element_size;
    if (size == 1 && fault->place.witness.extent.end - fault->place.witness.extent.begin > 1)
        g_string_append_printf(wording->text, "byte %" PRId64 " of '%s'", byte, fault->name);
    else
        g_string_append_printf(wording->text, "%s[%" PRId64 "]", fault->name,
                               byte / size - (byte % size < 0));
}

static void append_item_and_verb(const Wording *wording, const LdcFaultPlace *place)
{
    append_item(wording, place);
    g_string_append_printf(wording->text, " %s%s ", place->witness.is_atomic ? "atomically " : "",
                           ldc_verb(place->direction));
}

static void append_access(const Wording *wording, int64_t byte)
{
    append_item_and_verb(wording, &wording->fault->place);
    append_element(wording, byte);
}

static void word_race(const Wording *wording)
{
    const LdcKernelFault *fault = wording->fault;
    append_access(wording, fault->place.witness.extent.begin);
    append_line(wording, &fault->place);
    g_string_append(wording->text, ", which ");
    append_item_and_verb(wording, &fault->other);
    g_string_truncate(wording->text, wording->text->len - 1);
    append_line(wording, &fault->other);
    if (fault->is_between_groups) {
        bool has_groups = wording->grid->local[0];
        g_string_append_printf(wording->text,
                               has_groups ? ", in another %s" : ", and nothing orders them",
                               group_word(wording));
        *wording->fix =
            g_strdup("write to another buffer, use atomics, or part the kernel into two launches");
    } else if (fault->other.is_async) {
        g_string_append(wording->text, ", with no wait between");
        *wording->fix = g_strdup("call wait_group_events() first");
    } else {
        g_string_append(wording->text, ", with no barrier between");
        *wording->fix = g_strdup_printf("put %s between the two, or use atomics",
                                        fault->space == LDC_MEMORY_SPACE_LOCAL
                                            ? LDC_WORDING(wording->api, local_barrier)
                                            : LDC_WORDING(wording->api, global_barrier));
    }
}

static void word_bounds(const Wording *wording)
{
    const LdcKernelFault *fault = wording->fault;
    const LdcExtent extent = fault->place.witness.extent;
    bool is_whole = fault->element_size > 1 || extent.end - extent.begin == 1;
    uint64_t count = (uint64_t)fault->room.end / fault->element_size;
    append_access(wording, extent.begin < 0 ? extent.begin : MAX(extent.begin, fault->room.end));
    g_string_append_printf(wording->text, "; %s %" PRIu64 " %s%s",
                           fault->is_dynamic     ? "the launch gives it"
                           : fault->is_parameter ? "the argument holds"
                                                 : "the array holds",
                           count, is_whole ? "element" : "byte", ldc_plural(count));
    if (fault->is_dynamic)
        *wording->fix =
            g_strdup("give the size of the dynamic shared memory at the launch, in bytes");
}

static void word_member(const Wording *wording)
{
    const LdcKernelFault *fault = wording->fault;
    append_item_and_verb(wording, &fault->place);
    g_string_append_printf(wording->text,
                           "element %" PRId64 " of an array in '%s'; that array holds %" PRId64,
                           fault->other.witness.extent.begin, fault->name, fault->room.end);
}

static void word_null(const Wording *wording)
{
    append_item_and_verb(wording, &wording->fault->place);
    g_string_append(wording->text, "through a NULL pointer");
}

static void word_pixel(const Wording *wording)
{
    const LdcKernelFault *fault = wording->fault;
    append_item_and_verb(wording, &fault->place);
    char axis = "xyz"[fault->dimension];
    g_string_append_printf(wording->text,
                           "'%s' at %c = %" PRId64 "; the image has %" PRId64 " pixel%s that way",
                           fault->name, axis, fault->place.witness.extent.begin, fault->room.end,
                           ldc_plural((uint64_t)fault->room.end));
    if (fault->place.direction == LDC_READ)
        *wording->fix = g_strdup("test the coordinates, or read with a sampler that clamps them");
}

static void word_alignment(const Wording *wording)
{
    const LdcKernelFault *fault = wording->fault;
    append_item_and_verb(wording, &fault->place);
    g_string_append_printf(
        wording->text,
        "at byte %" PRId64
        " of '%s', but the access needs an address that is a multiple of %" PRIu64,
        fault->place.witness.extent.begin, fault->name, fault->alignment);
    *wording->fix = g_strdup("access single elements there, or pad the data so that it is aligned");
}

static void word_overflow(const Wording *wording)
{
    const LdcKernelFault *fault = wording->fault;
    append_item(wording, &fault->other);
    g_string_append(wording->text,
                    fault->is_factor
                        ? " gives mul24 or mad24 a factor that does not fit into 24 bits"
                        : " overflows a signed integer");
    append_line(wording, &fault->other);
    g_string_append_printf(wording->text, ", and the result indexes '%s'",
                           fault->name ? fault->name : "memory");
    append_line(wording, &fault->place);
    *wording->fix = g_strdup(fault->is_factor ? "multiply with *" : "compute the index in 64 bits");
}

static void word_unset(const Wording *wording)
{
    static const char *const uses[] = {[LDC_USE_OUTPUT] = "an output",
                                       [LDC_USE_ADDRESS] = "an address",
                                       [LDC_USE_BRANCH] = "a branch"};
    const LdcKernelFault *fault = wording->fault;
    if (fault->name) {
        append_access(wording, fault->place.witness.extent.begin);
    } else {
        append_item(wording, &fault->place);
        g_string_append(wording->text, " reads a variable");
    }
    g_string_append_printf(wording->text, ", which nothing has written; the value reaches %s",
                           uses[fault->use]);
    append_line(wording, &fault->other);
}

static void word_divergence(const Wording *wording)
{
    const LdcKernelFault *fault = wording->fault;
    append_item(wording, &fault->place);
    g_string_append(wording->text, fault->is_copy ? " reaches an asynchronous copy or its wait"
                                                  : " reaches a barrier");
    append_line(wording, &fault->place);
    g_string_append(wording->text, ", but ");
    append_item(wording, &fault->other);
    g_string_append_printf(wording->text, " of the same %s %s", group_word(wording),
                           fault->kind == LDC_FAULT_LEFT_GROUP      ? "ends without it"
                           : fault->kind == LDC_FAULT_OTHER_MEETING ? "waits elsewhere"
                                                                    : "gives it other arguments");
    if (fault->kind == LDC_FAULT_OTHER_MEETING)
        append_line(wording, &fault->other);
    *wording->fix = g_strdup_printf(
        "let every %s reach it, and put only the work around it under the condition",
        item_word(wording));
}

static void word_missing_wait(const Wording *wording)
{
    g_string_append_printf(wording->text, "the %s of ", group_word(wording));
    append_item(wording, &wording->fault->place);
    g_string_append(wording->text, " ends without waiting for its asynchronous copy");
    *wording->fix = g_strdup("call wait_group_events() before the kernel ends");
}

const LdcRule *ldc_fault_rule(const LdcKernelFault *fault)
{
    static const LdcRule *const rules[] = {[LDC_FAULT_RACE] = &ldc_rule_kernel_race,
                                           [LDC_FAULT_BOUNDS] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_MEMBER] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_NULL] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_PIXEL] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_ALIGNMENT] = &ldc_rule_misaligned_access,
                                           [LDC_FAULT_OVERFLOW] = &ldc_rule_index_overflow,
                                           [LDC_FAULT_UNSET] = &ldc_rule_uninitialized_read};
    return fault->kind < G_N_ELEMENTS(rules) ? rules[fault->kind] : &ldc_rule_barrier_divergence;
}

char *ldc_fault_describe(const LdcKernelFault *fault, const LdcApi *api, const char *kernel,
                         const LdcGrid *grid, char **fix)
{
    static void (*const wordings[])(const Wording *) = {[LDC_FAULT_RACE] = word_race,
                                                        [LDC_FAULT_BOUNDS] = word_bounds,
                                                        [LDC_FAULT_MEMBER] = word_member,
                                                        [LDC_FAULT_NULL] = word_null,
                                                        [LDC_FAULT_PIXEL] = word_pixel,
                                                        [LDC_FAULT_ALIGNMENT] = word_alignment,
                                                        [LDC_FAULT_OVERFLOW] = word_overflow,
                                                        [LDC_FAULT_UNSET] = word_unset,
                                                        [LDC_FAULT_LEFT_GROUP] = word_divergence,
                                                        [LDC_FAULT_OTHER_MEETING] = word_divergence,
                                                        [LDC_FAULT_OTHER_ARGUMENTS] =
                                                            word_divergence,
                                                        [LDC_FAULT_NO_WAIT] = word_missing_wait};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "in kernel '%s', ", kernel);
    wordings[fault->kind](&(Wording){text, fix, api, grid, fault});
    return g_string_free(text, false);
}
