// Registers a plugin of its own within the library, as its sinks are of no use to babeltrace2.
#include "plugins/private.h"

#define SINK(name)                                                                          \
    BT_PLUGIN_SINK_COMPONENT_CLASS_WITH_ID(private, name, #name, ldc_sink_consume);         \
    BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD_WITH_ID(private, name,                 \
                                                             ldc_##name##_sink_initialize); \
    BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD_WITH_ID(private, name,        \
                                                                      ldc_sink_connect);    \
    BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD_WITH_ID(private, name, ldc_sink_finalize)

BT_PLUGIN_WITH_ID(private, "ldchecker-private");
BT_PLUGIN_DESCRIPTION_WITH_ID(private, "Sinks that only the ldchecker command runs");
SINK(diff);
SINK(run);
