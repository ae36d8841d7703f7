// How the events of one class are read into records.
#pragma once

#include "plugins/schema.h"
#include "plugins/window.h"

#include <glib.h>

enum { LDC_MAX_FIELDS = 24 };
#define LDC_NO_FIELD UINT64_MAX

typedef struct {
    const bt_event_class *class;
    const LdcEventSchema *schema;     // NULL for another provider's event
    bool is_damaged;                  // the class lacks a field, so its events read as lost
    uint64_t indices[LDC_MAX_FIELDS]; // in the payload, or LDC_NO_FIELD
    GPtrArray *functions;             // of LdcFunction by number, filled as they are met

    // Of the class's trace; the decoder sets them.
    uint64_t source;
    LdcWindow *window; // NULL unless the trace is a saved ring
} LdcPlan;

// For the class of that event. NULL with an error where its trace cannot be read at all.
LdcPlan *ldc_plan_new(const bt_event *event, GError **error);
void ldc_plan_free(void *data);

// The record has its time already, which is `clock` on the trace's own clock. Returns false for an
// event that the format does not have.
bool ldc_plan_read(LdcPlan *plan, const bt_event *event, uint64_t clock, LdcRecord *record);

// Fails for a `process` event that states a newer format.
bool ldc_check_format_version(const bt_event *event, GError **error);
