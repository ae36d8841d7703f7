// Turns the mark of a mended trace into a record.
#include "plugins/damage.h"

LdcRecord *ldc_damage_record_of(const bt_stream *stream)
{
    const bt_value *since = bt_trace_borrow_environment_entry_value_by_name_const(
        bt_stream_borrow_trace_const(stream), LDC_DAMAGED_SINCE);
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
    if (!since || !bt_value_is_signed_integer(since) || !clock)
        return NULL;
    LdcRecord *record = ldc_record_new(LDC_RECORD_DISCARDED);
    record->as.discarded.is_lasting = true;
    if (bt_clock_class_cycles_to_ns_from_origin(clock, (uint64_t)bt_value_integer_signed_get(since),
                                                &record->time)) {
        bt_current_thread_clear_error();
        record->time = INT64_MIN;
    }
    return record;
}
