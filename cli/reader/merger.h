// A Babeltrace2 source that merges traces by time, and has each open only while its process lived.
//
// An open trace takes 6 MB and a descriptor for each stream, so one muxer over all of them would
// need as much as every process that ever ran.
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

// Adds the source, and returns its port; NULL with an error. `traces` is of LdcReadable, and must
// outlive the graph. While `*has_more`, the source does not end after them: it empties the array,
// and says to try again. `has_more` may be NULL.
const bt_port_output *ldc_merger_add(bt_graph *graph, GArray *traces, const bool *has_more,
                                     GError **error);
