// Registers the plugin and its sinks with Babeltrace2.
#include "plugins/protocol.h"
#include "plugins/sink.h"

BT_PLUGIN_MODULE();
BT_PLUGIN(ldchecker);
BT_PLUGIN_DESCRIPTION("Prints and checks the traces of GPU programs");
BT_PLUGIN_LICENSE("MIT");

#define COMMON_HELP                                                                            \
    "  trace=\"FOLDER\"        read the source lines that `ldchecker record` stored there\n"   \
    "  rank=\"N\"              only that MPI rank\n"                                           \
    "  file=\"FILE\"           write there; an old file is replaced once the new is whole\n"   \
    "  output=stdout|stderr  where to write without `file`; by default stdout\n"               \
    "  ending=\"TEXT\"         how the program ended, to be told with the result\n"            \
    "  running=true          the program is still being recorded\n"                            \
    "  fault=\"TEXT\"          why the recording is not whole, which makes it incomplete\n"    \
    "  processes=N           so many made a traced call; with fewer the trace is incomplete\n" \
    "  unrecorded=N          so many processes escaped the recording, or outlived it\n"        \
    "  recorded-rank=\"N\"     tell that the other MPI ranks ran unrecorded\n"

#define FILTER_HELP                                                                          \
    "  kernel=\"FILTER\"       only these launches: name, name:N or name:N-M, with commas\n" \
    "  names-only=yes        one line for each launch\n"

#define NOTES_HELP "  notes=yes             also print what is legal but often a slip\n"

#define SUPPRESS_HELP                                                                \
    "  suppress=\"FILE\"       leave out the findings that a line of FILE matches\n" \
    "  suppress-text=\"LINES\" the same, without a file\n"

#define USAGE_HELP(name)                                            \
    "Usage:\n  babeltrace2 TRACE --component sink.ldchecker." #name \
    " --params 'NAME=VALUE,...'\n\n"                                \
    "Parameters, all optional:\n"

static bt_component_class_get_supported_mip_versions_method_status
list_versions(bt_self_component_class_sink *class, const bt_value *parameters, void *data,
              bt_logging_level level, bt_integer_range_set_unsigned *versions)
{
    (void)class, (void)parameters, (void)data, (void)level;
    // Babeltrace2 numbers the statuses of all its functions alike.
    return (bt_component_class_get_supported_mip_versions_method_status)
        bt_integer_range_set_unsigned_add_range(versions, 0, ldc_greatest_mip_version());
}

#define SINK(name, description, help)                                                      \
    static bt_component_class_initialize_method_status initialize_##name(                  \
        bt_self_component_sink *self, bt_self_component_sink_configuration *configuration, \
        const bt_value *parameters, void *data)                                            \
    {                                                                                      \
        (void)configuration;                                                               \
        return ldc_sink_initialize(&ldc_##name##_view, self, parameters, data);            \
    }                                                                                      \
    BT_PLUGIN_SINK_COMPONENT_CLASS(name, ldc_sink_consume);                                \
    BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(name, list_versions); \
    BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(name, initialize_##name);             \
    BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(name, ldc_sink_connect);     \
    BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(name, ldc_sink_finalize);               \
    BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(name, description);                         \
    BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(name, USAGE_HELP(name) help COMMON_HELP)

SINK(show, "Prints each launch with its arguments and values",
     "  format=text|json      text, the default, or one JSON object a line\n" FILTER_HELP
     "  calls=yes             each recorded call, with its arguments and result\n"
     "  full=yes              the whole of each captured argument\n"
     "  buffer=N              only the life of buffer #N\n"
     "  last=N                only the last N launches, or entries of `calls` or `buffer`\n");

SINK(check, "Finds misuse; the exit status does not tell of it",
     "  format=text|json|sarif|suppressions\n"
     "                        text, the default; one JSON object; SARIF 2.1.0; or lines for "
     "`suppress`\n"
     "  coverage=yes          also print for each kernel what was not checked\n" NOTES_HELP
         SUPPRESS_HELP);

SINK(stats, "Prints times, counts and bytes",
     "  format=text|json|csv  text, the default, one JSON object, or CSV\n");
SINK(perfetto, "Writes a timeline for Perfetto", SUPPRESS_HELP);
SINK(html, "Writes a report for a browser", SUPPRESS_HELP);
SINK(dot, "Writes the graph of commands for Graphviz", SUPPRESS_HELP);

SINK(tasks, "Prints work, span and the critical path",
     "  format=text|json      text, the default, or one JSON object\n");

SINK(expect, "Holds a trace to expectations, or without any writes some",
     "  expectations=\"LINES\"  the text of a file for `ldchecker expect`\n"
     "  expectations-name=\"FILE\"\n"
     "                        what to call those lines in messages\n");

SINK(extract, "Writes captured launches as files",
     "  folder=\"FOLDER\"       where; by default kernel_test_data\n"
     "  program-of=\"KERNEL\"   only that kernel's last program, from any trace\n");

SINK(live, "Prints launches and findings while the program runs",
     FILTER_HELP NOTES_HELP SUPPRESS_HELP);
