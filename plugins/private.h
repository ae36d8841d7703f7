// The sinks that only the ldchecker command runs.
#pragma once

#include "plugins/sink.h"

typedef bt_component_class_initialize_method_status
LdcSinkInitializer(bt_self_component_sink *self,
                   bt_self_component_sink_configuration *configuration, const bt_value *parameters,
                   void *data);

LdcSinkInitializer ldc_diff_sink_initialize, ldc_run_sink_initialize;
