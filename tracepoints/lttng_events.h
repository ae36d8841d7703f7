// Declares the events of events.h to LTTng-UST, which reads this file many times over.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER ldchecker
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints/lttng_events.h"

#ifndef LDCHECKER_LTTNG_FIELDS
#define LDCHECKER_LTTNG_FIELDS

#include "tracepoints/events.h"
#include "tracepoints/function_labels.h"

// clang-format off
#define FIELD_U8(name) lttng_ust_field_integer(uint8_t, name, fields->name)
#define FIELD_U32(name) lttng_ust_field_integer(uint32_t, name, fields->name)
#define FIELD_I32(name) lttng_ust_field_integer(int32_t, name, fields->name)
#define FIELD_U64(name) lttng_ust_field_integer(uint64_t, name, fields->name)
#define FIELD_HEX(name) lttng_ust_field_integer_hex(uint64_t, name, fields->name)
#define FIELD_HEX32(name) lttng_ust_field_integer_hex(uint32_t, name, fields->name)
#define FIELD_FUNCTION(name, group) \
    lttng_ust_field_enum(ldchecker, group##_function, uint16_t, name, (uint16_t)fields->name)
#define FIELD_ENUM(name, enumeration) \
    lttng_ust_field_enum(ldchecker, enumeration, uint8_t, name, (uint8_t)fields->name)
#define FIELD_STRING(name) lttng_ust_field_string(name, fields->name)
#define FIELD_TEXT(name) \
    lttng_ust_field_sequence_text(char, name, fields->name.start, uint32_t, fields->name.length)
#define FIELD_SIZES(name) \
    lttng_ust_field_sequence(uint64_t, name, fields->name.items, uint8_t, \
                             (uint8_t)fields->name.count)
#define FIELD_SHORT_SIZES(name, type) \
    lttng_ust_field_sequence(type, name, fields->name, uint8_t, fields->name##_count)
#define FIELD_HEX_LIST(name) \
    lttng_ust_field_sequence_hex(uint64_t, name, fields->name.items, uint32_t, fields->name.count)
#define FIELD_WORDS(name) \
    lttng_ust_field_sequence_hex(uint64_t, name, fields->name.items, uint16_t, \
                                 (uint16_t)fields->name.count)
#define FIELD_SAMPLE(name) \
    lttng_ust_field_integer(uint16_t, name##_size, (uint16_t)fields->name.size) \
    lttng_ust_field_sequence_hex(uint64_t, name, fields->name.words, uint16_t, \
                                 (uint16_t)((fields->name.size + 7) / 8))
#define FIELD(kind, ...) FIELD_##kind(__VA_ARGS__)

#define DECLARE_EVENT(name) \
    LTTNG_UST_TRACEPOINT_EVENT( \
        ldchecker, name, \
        LTTNG_UST_TP_ARGS(const struct trace_writer *, writer, \
                          const struct trace_##name *, fields), \
        LTTNG_UST_TP_FIELDS( \
            lttng_ust_field_integer(uint32_t, pid, writer->pid) \
            lttng_ust_field_integer(uint32_t, tid, writer->tid) \
            lttng_ust_field_integer(uint32_t, seq, writer->seq) \
            TRACE_FIELDS_##name(FIELD)))

#define LABEL(enumeration, value) lttng_ust_field_enum_value(#value, TRACE_##enumeration##_##value)
#define FUNCTION_LABEL(name, ...) LABEL(FUNCTION, name)
#define DECLARE_FUNCTIONS(group) \
    LTTNG_UST_TRACEPOINT_ENUM(ldchecker, group##_function, LTTNG_UST_TP_ENUM_VALUES( \
        LABEL(FUNCTION, none) TRACE_LABELS_##group(FUNCTION_LABEL)))
#define DECLARE_ENUMERATION(name) \
    LTTNG_UST_TRACEPOINT_ENUM(ldchecker, name, \
                              LTTNG_UST_TP_ENUM_VALUES(TRACE_VALUES_##name(LABEL, name)))
#endif

#if !defined(LDCHECKER_LTTNG_EVENTS) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LDCHECKER_LTTNG_EVENTS

#include <lttng/tracepoint.h>

TRACE_LABELS(DECLARE_FUNCTIONS)
TRACE_ENUMERATIONS(DECLARE_ENUMERATION)
TRACE_EVENTS(DECLARE_EVENT)

// This enumeration is so long that it stands only in one event of its own, which is never written.
#ifdef LDCHECKER_CUDA
LTTNG_UST_TRACEPOINT_ENUM(ldchecker, cuda_function,
                          LTTNG_UST_TP_ENUM_VALUES(CUDA_FUNCTIONS(FUNCTION_LABEL)))
LTTNG_UST_TRACEPOINT_EVENT(ldchecker, cuda_functions, LTTNG_UST_TP_ARGS(uint16_t, number),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_enum(ldchecker, cuda_function, uint16_t, function, number)))
#endif
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
