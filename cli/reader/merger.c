// Runs a graph of its own for each open trace, and hands its messages on.
#include "cli/reader/merger.h"

#include "cli/common/memory.h"
#include "cli/reader/graph.h"
#include "cli/salvage/salvage.h"

enum { BYTES_TO_OPEN = 16 << 20 };

typedef struct {
    const LdcReadable *trace;
    bt_graph *graph;
    bt_message_array_const messages; // its iterator's latest batch
    uint64_t count, taken;
    int64_t time; // of the next message
    bool has_ended;
} Input;

typedef struct {
    GArray *traces; // by their beginnings
    const bool *has_more;
    guint opened;
    GSequence *waiting; // of Input, by time
    Input *current;     // the earliest, which is not in `waiting`; or NULL
    int64_t limit;      // the time up to which it stays so; INT64_MAX where it is the last
} Merger;

static void free_input(void *data)
{
    Input *input = data;
    while (input->taken < input->count)
        bt_message_put_ref(input->messages[input->taken++]);
    bt_graph_put_ref(input->graph);
    g_free(input);
}

static bt_graph_simple_sink_component_consume_func_status take_batch(bt_message_iterator *iterator,
                                                                     void *data)
{
    Input *input = data;
    input->taken = input->count = 0;
    // Babeltrace gives statuses of the same name the same value.
    return (bt_graph_simple_sink_component_consume_func_status)bt_message_iterator_next(
        iterator, &input->messages, &input->count);
}

static Input *open_input(const LdcReadable *trace)
{
    ldc_memory_require(BYTES_TO_OPEN);
    g_autoptr(GError) error = NULL;
    Input *input = g_new(Input, 1);
    *input = (Input){.trace = trace, .time = trace->begin};
    input->graph = ldc_graph_new(trace->path, take_batch, input, &error);
    if (input->graph)
        return input;
    BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_UNKNOWN("ldchecker", "%s", error->message);
    g_free(input);
    return NULL;
}

// Other messages follow the one before them at once, so that a trace is closed after its last
// event.
static void note_time(Input *input)
{
    const bt_message *message = input->messages[input->taken];
    bt_message_type type = bt_message_get_type(message);
    const bt_clock_snapshot *snapshot = NULL;
    if (type == BT_MESSAGE_TYPE_EVENT &&
        bt_message_event_borrow_stream_class_default_clock_class_const(message))
        snapshot = bt_message_event_borrow_default_clock_snapshot_const(message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS &&
             bt_stream_class_discarded_events_have_default_clock_snapshots(
                 bt_stream_borrow_class_const(
                     bt_message_discarded_events_borrow_stream_const(message))))
        snapshot =
            bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message);
    if (snapshot && bt_clock_snapshot_get_ns_from_origin(snapshot, &input->time))
        bt_current_thread_clear_error();
}

static int compare_inputs(const void *left, const void *right, void *unused)
{
    (void)unused;
    const Input *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->trace > b->trace) - (a->trace < b->trace);
}

static Input *first_waiting(const Merger *merger)
{
    GSequenceIter *first = g_sequence_get_begin_iter(merger->waiting);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static int compare_beginnings(const void *left, const void *right)
{
    int64_t a = ((const LdcReadable *)left)->begin, b = ((const LdcReadable *)right)->begin;
    return (a > b) - (a < b);
}

// Makes the input with the earliest message the current one, which is NULL at the end.
static bool choose(Merger *merger)
{
    if (merger->current)
        g_sequence_insert_sorted(merger->waiting, merger->current, compare_inputs, NULL);
    merger->current = NULL;
    if (!merger->opened)
        g_array_sort(merger->traces, compare_beginnings);
    const LdcReadable *next = merger->opened < merger->traces->len
                                  ? &g_array_index(merger->traces, LdcReadable, merger->opened)
                                  : NULL;
    Input *first = first_waiting(merger);
    if (next && (!first || next->begin <= first->time)) {
        merger->opened++;
        merger->current = open_input(next);
        merger->limit = INT64_MIN;
        return merger->current != NULL;
    }
    if (first)
        g_sequence_remove(g_sequence_get_begin_iter(merger->waiting));
    merger->current = first;
    const Input *second = first_waiting(merger);
    merger->limit = MIN(second ? second->time : INT64_MAX, next ? next->begin : INT64_MAX);
    return true;
}

// Gives the next message, or NULL at the end. A trace is closed only if `may_close`, since the
// messages that the sink has yet to take belong to its graph.
static bool pull(Merger *merger, bool may_close, const bt_message **message)
{
    for (*message = NULL;;) {
        Input *input = merger->current;
        if (input && input->taken == input->count) {
            bt_graph_run_once_status status =
                input->has_ended ? BT_GRAPH_RUN_ONCE_STATUS_END : bt_graph_run_once(input->graph);
            if (status < 0)
                return false;
            input->has_ended = status == BT_GRAPH_RUN_ONCE_STATUS_END;
            if (input->has_ended && !may_close)
                return true;
            if (input->has_ended)
                g_clear_pointer(&merger->current, free_input);
            continue;
        }
        if (input && merger->limit != INT64_MAX)
            note_time(input);
        if (input && input->time <= merger->limit) {
            *message = input->messages[input->taken++];
            return true;
        }
        if (!choose(merger))
            return false;
        if (!merger->current)
            return true;
    }
}

static bt_message_iterator_class_next_method_status next_batch(bt_self_message_iterator *self,
                                                               bt_message_array_const messages,
                                                               uint64_t capacity, uint64_t *count)
{
    Merger *merger = bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
    for (*count = 0; *count < capacity; ++*count) {
        if (!pull(merger, *count == 0, &messages[*count])) {
            const bt_error *failure = bt_current_thread_take_error();
            while (*count)
                bt_message_put_ref(messages[--*count]);
            if (failure)
                bt_current_thread_move_error(failure);
            return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR;
        }
        if (!messages[*count])
            break;
    }
    if (*count)
        return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK;
    if (!merger->has_more || !*merger->has_more)
        return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
    g_array_set_size(merger->traces, merger->opened = 0);
    return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_AGAIN;
}

static bt_component_class_initialize_method_status
initialize(bt_self_component_source *self, bt_self_component_source_configuration *configuration,
           const bt_value *parameters, void *wanted)
{
    (void)configuration, (void)parameters;
    if (bt_self_component_source_add_output_port(self, "out", NULL, NULL))
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    Merger *merger = g_memdup2(wanted, sizeof *merger);
    merger->waiting = g_sequence_new(NULL);
    bt_self_component_set_data(bt_self_component_source_as_self_component(self), merger);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void finalize(bt_self_component_source *self)
{
    Merger *merger = bt_self_component_get_data(bt_self_component_source_as_self_component(self));
    g_clear_pointer(&merger->current, free_input);
    for (Input *input; (input = first_waiting(merger)); free_input(input))
        g_sequence_remove(g_sequence_get_begin_iter(merger->waiting));
    g_sequence_free(merger->waiting);
    g_free(merger);
}

const bt_port_output *ldc_merger_add(bt_graph *graph, GArray *traces, const bool *has_more,
                                     GError **error)
{
    bt_message_iterator_class *iterator = bt_message_iterator_class_create(next_batch);
    bt_component_class_source *class = bt_component_class_source_create("merger", iterator);
    bt_component_class_source_set_initialize_method(class, initialize);
    bt_component_class_source_set_finalize_method(class, finalize);
    const bt_component_source *source = NULL;
    if (bt_graph_add_source_component_with_initialize_method_data(
            graph, class, "merger", NULL, &(Merger){.traces = traces, .has_more = has_more},
            BT_LOGGING_LEVEL_NONE, &source))
        ldc_graph_fail(error);
    bt_component_class_source_put_ref(class);
    bt_message_iterator_class_put_ref(iterator);
    return source ? bt_component_source_borrow_output_port_by_index_const(source, 0) : NULL;
}
