// Feeds a model from the input port, and lets a view watch it.
#include "plugins/sink.h"

#include "plugins/decoder.h"
#include "plugins/outcome.h"
#include "plugins/parameters.h"
#include "plugins/replacement.h"
#include "tracepoints/launcher.h"

#include <dlfcn.h>
#include <unistd.h>

// A live view is told the time in steps of at least this.
enum { LIVE_STEP_NS = 20000000 };

typedef struct {
    const LdcViewClass *class;
    void *view;
    LdcOutput output;
    LdcReplacement file;
    LdcSymbols *symbols;
    LdcModel *model;
    LdcFeeder *feeder;
    LdcDecoder *decoder;
    bt_message_iterator *messages;
    LdcOutcome *outcome;
    LdcFollowed *followed; // the outcome's, or NULL
    int32_t rank;          // the only one to read, or TRACE_NO_RANK
    int64_t advanced;      // the time that a live view was last told
} Sink;

static FILE *find_standard_stream(const char *name, GError **error)
{
    if (!name || g_str_equal(name, "stdout"))
        return stdout;
    if (g_str_equal(name, "stderr"))
        return stderr;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "the parameter 'output' takes stdout or stderr, not '%s'", name);
    return NULL;
}

// The helper executables lie beside the plugin's folder.
static char *find_helpers(void)
{
    static const char anchor;
    Dl_info self;
    dladdr(&anchor, &self);
    g_autofree char *plugins = g_path_get_dirname(self.dli_fname);
    return g_build_filename(plugins, "..", NULL);
}

static bool select_rank(Sink *sink, const char *text, GError **error)
{
    sink->rank = trace_parse_rank(text);
    if (sink->rank != TRACE_NO_RANK)
        ldc_decoder_select_rank(sink->decoder, (uint64_t)sink->rank);
    else if (text)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "a rank is a number from 0 to %d, not '%s'", INT32_MAX, text);
    return sink->rank != TRACE_NO_RANK || !text;
}

// Returns the text of the recording's faults. A damaged file of sites only adds to that, as the
// events can be read without it.
static char *load_sites(LdcSymbols *symbols, const LdcSinkParameters *parameters)
{
    g_autoptr(GError) error = NULL;
    if (!parameters->trace || ldc_symbols_load(symbols, parameters->trace, &error))
        return g_strdup(parameters->fault);
    return g_strjoin("\n", error->message, parameters->fault, NULL);
}

static void note_recording(Sink *sink, const LdcSinkParameters *parameters, const char *fault)
{
    ldc_model_note_recording(
        sink->model,
        &(LdcRecordingFacts){.ending = parameters->ending,
                             .fault = fault,
                             .is_running = parameters->is_running,
                             .recorded_rank = parameters->recorded_rank,
                             .processes = parameters->rank ? 0 : parameters->processes.value,
                             .unrecorded = parameters->unrecorded.value});
}

static bool open_sink(Sink *sink, const bt_value *values, const char *help, GError **error)
{
    LdcSinkParameters given;
    const LdcSinkParameters *parameters = &given;
    if (!ldc_sink_parameters_read(&given, values, help, error))
        return false;
    FILE *standard = find_standard_stream(parameters->output, error);
    if (!standard ||
        (parameters->file && !ldc_replacement_open(&sink->file, parameters->file, error)))
        return false;
    ldc_output_init(&sink->output, parameters->file ? sink->file.stream : standard);
    if (sink->outcome && isatty(fileno(sink->output.stream)))
        sink->output.make_room = sink->outcome->make_room;
    sink->symbols = ldc_symbols_new();
    g_autofree char *fault = load_sites(sink->symbols, parameters);
    g_autofree char *helpers = find_helpers();
    sink->model = ldc_model_new(sink->symbols, helpers);
    note_recording(sink, parameters, fault);
    if (sink->followed)
        ldc_symbols_trust_unidentified(sink->symbols);
    if (sink->outcome)
        ldc_model_show_simulations(sink->model, sink->outcome->show_simulation);
    sink->feeder = ldc_model_start_feeder(sink->model);
    sink->decoder = ldc_decoder_new(sink->feeder);
    if (!select_rank(sink, parameters->rank, error))
        return false;
    sink->view = sink->class->open(sink->model, &parameters->view, &sink->output, error);
    return sink->view != NULL;
}

static void free_sink(Sink *sink)
{
    g_clear_pointer(&sink->messages, bt_message_iterator_put_ref);
    g_clear_pointer(&sink->feeder, ldc_feeder_free);
    g_clear_pointer(&sink->view, sink->class->free);
    g_clear_pointer(&sink->decoder, ldc_decoder_free);
    g_clear_pointer(&sink->model, ldc_model_free);
    g_clear_pointer(&sink->symbols, ldc_symbols_free);
    ldc_output_clear(&sink->output);
    ldc_replacement_clear(&sink->file);
    g_free(sink);
}

static void report(bt_self_component_sink *self, const GError *error)
{
    BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(
        bt_self_component_sink_as_self_component(self), "%s", error->message);
}

static Sink *sink_of(bt_self_component_sink *self)
{
    return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

bt_component_class_initialize_method_status ldc_sink_initialize(const LdcViewClass *class,
                                                                bt_self_component_sink *self,
                                                                const bt_value *parameters,
                                                                void *data)
{
    if (bt_self_component_sink_add_input_port(self, "in", NULL, NULL))
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    Sink *sink = g_new(Sink, 1);
    *sink = (Sink){.class = class, .outcome = data};
    sink->followed = data ? sink->outcome->followed : NULL;
    g_autoptr(GError) error = NULL;
    const char *help = bt_component_class_get_help(bt_component_borrow_class_const(
        bt_self_component_as_component(bt_self_component_sink_as_self_component(self))));
    if (!open_sink(sink, parameters, help, &error)) {
        free_sink(sink);
        report(self, error);
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    bt_self_component_set_data(bt_self_component_sink_as_self_component(self), sink);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

bt_component_class_sink_graph_is_configured_method_status
ldc_sink_connect(bt_self_component_sink *self)
{
    bt_self_component_port_input *port = bt_self_component_sink_borrow_input_port_by_index(self, 0);
    // Babeltrace2 aborts where an iterator is asked of such a port.
    if (!bt_port_is_connected(
            bt_port_input_as_port_const(bt_self_component_port_input_as_port_input(port)))) {
        report(self, &(GError){.message = "the input port is not connected"});
        return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
    }
    return bt_message_iterator_create_from_sink_component(self, port, &sink_of(self)->messages)
               ? BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR
               : BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK;
}

static bool finish(Sink *sink, GError **error)
{
    g_clear_pointer(&sink->feeder, ldc_feeder_free);
    if (sink->followed && sink->followed->facts) {
        LdcSinkParameters facts;
        if (!ldc_sink_parameters_read(&facts, sink->followed->facts, NULL, error))
            return false;
        note_recording(sink, &facts, facts.fault);
    }
    const LdcTotals *totals = ldc_model_finish(sink->model);
    if (!totals->events && sink->rank != TRACE_NO_RANK) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "the trace holds no call of rank %d",
                    sink->rank);
        return false;
    }
    if (!totals->events && ldc_decoder_foreign_events(sink->decoder)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "the trace holds no event of ldchecker's");
        return false;
    }
    // `diff` has a second trace to read.
    if (sink->outcome && sink->outcome->make_room && !sink->outcome->run)
        sink->outcome->make_room();
    uint64_t failures = sink->class->finish(sink->view, totals);
    if (sink->outcome) {
        sink->outcome->events = totals->events;
        sink->outcome->failures = failures;
    }
    return ldc_output_flush(&sink->output, error) &&
           (!sink->file.stream || ldc_replacement_commit(&sink->file, error));
}

static void keep_up(Sink *sink, bool is_paused)
{
    // A thread keeps the priority of the one that has started it.
    if (sink->followed && sink->followed->has_ended && !sink->followed->has_new_thread) {
        ldc_feeder_renew_thread(sink->feeder);
        sink->followed->has_new_thread = true;
    }
    int64_t time = ldc_decoder_time(sink->decoder);
    if (is_paused && sink->followed)
        time = MAX(time, sink->followed->time);
    else if (time - LIVE_STEP_NS < sink->advanced)
        return;
    ldc_feeder_advance(sink->feeder, sink->advanced = MAX(time, sink->advanced));
}

bt_component_class_sink_consume_method_status ldc_sink_consume(bt_self_component_sink *self)
{
    Sink *sink = sink_of(self);
    g_autoptr(GError) error = NULL;
    bt_message_array_const messages;
    uint64_t count = 0;
    bt_message_iterator_next_status status =
        bt_message_iterator_next(sink->messages, &messages, &count);
    for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
        if (!error)
            ldc_decoder_take(sink->decoder, messages[i], &error);
        bt_message_put_ref(messages[i]);
    }
    if (sink->outcome)
        sink->outcome->clock = ldc_decoder_clock(sink->decoder);
    if (sink->followed || sink->class == &ldc_live_view)
        keep_up(sink, status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK);
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
        finish(sink, &error);
    if (error) {
        report(self, error);
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
    }
    // Babeltrace2 numbers the statuses of all its functions alike.
    return (bt_component_class_sink_consume_method_status)status;
}

void ldc_sink_finalize(bt_self_component_sink *self)
{
    Sink *sink = sink_of(self);
    // A live session need not end: its reader just leaves.
    if (sink->class == &ldc_live_view && sink->feeder)
        finish(sink, NULL);
    free_sink(sink);
}
