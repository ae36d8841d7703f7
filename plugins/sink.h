// The life cycle of a sink component, which is the same for every view.
#pragma once

#include "analyzer/views/view.h"

#include <babeltrace2/babeltrace.h>

// `data` is an LdcOutcome, or NULL.
bt_component_class_initialize_method_status ldc_sink_initialize(const LdcViewClass *class,
                                                                bt_self_component_sink *self,
                                                                const bt_value *parameters,
                                                                void *data);
bt_component_class_sink_graph_is_configured_method_status
ldc_sink_connect(bt_self_component_sink *self);
bt_component_class_sink_consume_method_status ldc_sink_consume(bt_self_component_sink *self);
void ldc_sink_finalize(bt_self_component_sink *self);
