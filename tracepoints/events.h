// Every event of the trace with its fields. docs/trace-format.md explains them.
#pragma once

#include "tracepoints/format.h"

#include <stdint.h>

// clang-format off

// Calls, written before the driver is entered.
// The metadata repeats an enumeration in each event that has it. So most events have one of only
// those functions that they can stand for: a group of TRACE_LABELS, in function_labels.h.
#define TRACE_CALL_OF(F, group) F(FUNCTION, function, group) F(HEX, site)
#define TRACE_CALL(F) TRACE_CALL_OF(F, any)
#define TRACE_ENQUEUE(F, group) TRACE_CALL_OF(F, group) F(HEX, queue) F(HEX_LIST, waits)

#define TRACE_FIELDS_call(F) TRACE_CALL(F) F(HEX_LIST, arguments)
#define TRACE_FIELDS_extension(F) \
    TRACE_CALL_OF(F, named) F(STRING, name) F(HEX_LIST, arguments)
#define TRACE_FIELDS_mark(F) TRACE_CALL_OF(F, named) F(STRING, name)
#define TRACE_FIELDS_retain(F) TRACE_CALL_OF(F, retain) F(HEX, handle)
#define TRACE_FIELDS_release(F) TRACE_CALL_OF(F, release) F(HEX, handle)
#define TRACE_FIELDS_argument(F) \
    TRACE_CALL_OF(F, argument) F(HEX, kernel) F(U32, index) F(ENUM, kind, argument) F(U64, size) \
    F(WORDS, value)
#define TRACE_FIELDS_launch(F) \
    TRACE_ENQUEUE(F, launch) F(HEX, kernel) F(U64, number) F(SIZES, global) F(SIZES, local) \
    F(SIZES, offset)
#define TRACE_FIELDS_grid(F) \
    TRACE_CALL_OF(F, launch) F(HEX, queue) F(HEX, kernel) F(U64, number) F(SIZES, global) \
    F(SIZES, local) F(U32, shared) F(U8, probed) F(U8, operated) F(WORDS, values) F(WORDS, memories)
#define TRACE_FIELDS_transfer(F) \
    TRACE_ENQUEUE(F, transfer) F(ENUM, kind, transfer) F(U8, blocking) F(HEX, source) \
    F(HEX, source_offset) F(HEX, target) F(HEX, target_offset) F(U64, size) F(SIZES, shape) \
    F(SAMPLE, sample)
#define TRACE_FIELDS_map(F) \
    TRACE_ENQUEUE(F, map) F(U8, blocking) F(HEX, memory) F(HEX, offset) F(U64, size) \
    F(SIZES, shape) F(HEX, flags)
#define TRACE_FIELDS_unmap(F) TRACE_ENQUEUE(F, map) F(HEX, memory) F(HEX, pointer) F(SAMPLE, sample)
#define TRACE_FIELDS_command(F) TRACE_ENQUEUE(F, command) F(ENUM, kind, command) F(HEX_LIST, objects)
#define TRACE_FIELDS_wait(F) TRACE_ENQUEUE(F, wait)
#define TRACE_FIELDS_signal(F) TRACE_CALL_OF(F, wait) F(HEX, event) F(I32, status)

// Short forms of the two commonest events: an argument of 4 or 8 bytes, and a launch with small
// numbers and with neither a wait list nor an offset.
#define TRACE_SHORT_ARGUMENT(F) TRACE_CALL_OF(F, argument) F(HEX, kernel) F(U8, index)
#define TRACE_FIELDS_argument32(F) TRACE_SHORT_ARGUMENT(F) F(HEX32, value)
#define TRACE_FIELDS_argument64(F) TRACE_SHORT_ARGUMENT(F) F(HEX, value)
#define TRACE_FIELDS_launch32(F) \
    TRACE_CALL_OF(F, launch) F(HEX, queue) F(HEX, kernel) F(U32, number) \
    F(SHORT_SIZES, global, uint32_t) F(SHORT_SIZES, local, uint16_t)

// How a call went. `call` is its `seq`.
#define TRACE_FIELDS_returned(F) F(U32, call) F(HEX, event) F(HEX, result) F(SAMPLE, sample)
#define TRACE_FIELDS_failed(F) F(U32, call) F(I32, status) F(HEX_LIST, arguments)
#define TRACE_FIELDS_timed(F) F(U32, call) F(U64, begin) F(U64, duration)
#define TRACE_FIELDS_executed(F) F(U32, call_tid) F(U32, call) F(U64, queued) F(U64, start) F(U64, end)
#define TRACE_FIELDS_backtrace(F) F(HEX_LIST, frames)

// Objects, written when they are made and whenever the shim restates them.
#define TRACE_OBJECT(F) F(HEX, handle) F(HEX, site) F(U32, references) F(U8, restated)

#define TRACE_FIELDS_object(F) TRACE_OBJECT(F) F(ENUM, kind, object)
#define TRACE_FIELDS_queue(F) TRACE_OBJECT(F) F(HEX, context) F(HEX, device) F(HEX, properties)
#define TRACE_FIELDS_memory(F) \
    F(FUNCTION, function, memory) TRACE_OBJECT(F) F(ENUM, kind, memory) F(U8, foreign) \
    F(U64, number) F(U64, origin) F(U64, size) F(HEX, flags) F(HEX, host) F(SIZES, image) \
    F(SAMPLE, sample)
#define TRACE_FIELDS_kernel(F) \
    TRACE_OBJECT(F) F(STRING, name) F(U64, build) F(U32, argument_count) F(HEX, original)
#define TRACE_FIELDS_signature(F) F(HEX, kernel) F(STRING, symbol) F(WORDS, sizes)
#define TRACE_FIELDS_variable(F) \
    F(HEX, owner) F(U32, index) F(STRING, name) F(HEX, site) F(U64, size) F(U8, by_value)
#define TRACE_FIELDS_global(F) F(HEX, handle) F(U64, build) F(STRING, name)
#define TRACE_FIELDS_node(F) \
    F(HEX, list) F(U32, index) F(U32, count) F(HEX, site) F(U8, enabled) F(HEX_LIST, after)
#define TRACE_FIELDS_device(F) \
    F(HEX, handle) F(STRING, name) F(STRING, version) F(STRING, extensions) F(U32, address_bits) \
    F(U8, images) F(U64, max_allocation) F(U64, local_memory) F(U64, base_alignment) \
    F(U64, max_group) F(SIZES, max_items)
#define TRACE_FIELDS_build(F) \
    F(U64, number) F(HEX, site) F(HEX, device) F(ENUM, origin, origin) F(U32, texts)
#define TRACE_FIELDS_text(F) \
    F(U64, build) F(U32, unit) F(ENUM, role, text) F(STRING, name) F(U64, offset) F(U64, size) \
    F(TEXT, chunk)
#define TRACE_FIELDS_binary(F) F(U64, build) F(U64, offset) F(U64, size) F(SAMPLE, sample)
#define TRACE_FIELDS_build_failed(F) F(U64, build)
#define TRACE_FIELDS_build_dropped(F) F(U64, build)

// Everything else.
#define TRACE_FIELDS_process(F) \
    F(U32, version) F(U8, restated) F(U32, parent) F(STRING, program) F(STRING, sample)
#define TRACE_FIELDS_rank(F) F(U32, rank)
#define TRACE_FIELDS_end(F) F(ENUM, how, ending) F(U64, calls) F(U64, events)
#define TRACE_FIELDS_site(F) F(HEX, address) F(HEX, offset) F(STRING, module) F(STRING, build_id)
#define TRACE_FIELDS_unloaded(F) F(HEX, address)
#define TRACE_FIELDS_stack(F) F(HEX, address) F(HEX_LIST, frames)
#define TRACE_FIELDS_line(F) F(HEX, address) F(STRING, file) F(U32, line) F(STRING, name)
#define TRACE_FIELDS_scope(F) F(ENUM, kind, scope) F(HEX, id) F(STRING, name)
#define TRACE_FIELDS_missed(F) F(STRING, reason)
#define TRACE_FIELDS_fault(F) \
    F(I32, status) F(STRING, symbol) F(U64, build) F(HEX_LIST, frames) F(SIZES, global) \
    F(SIZES, item) F(WORDS, values) F(U8, blocking)
#define TRACE_FIELDS_polled(F) F(HEX, event) F(I32, status)
#define TRACE_FIELDS_awaited(F) F(HEX, handle)
#define TRACE_FIELDS_lent(F) F(HEX, handle)
#define TRACE_FIELDS_limits(F) F(U64, max_group) F(U64, local_memory) F(SIZES, required_group)
#define TRACE_FIELDS_details(F) F(STRING, text) F(STRING, choices) F(SIZES, numbers)
#define TRACE_FIELDS_callback(F) F(ENUM, kind, callback) F(HEX, handle) F(I32, status)
#define TRACE_FIELDS_callback_end(F) F(HEX, handle)

// What an argument held around a command, which `call_tid` and `call` name.
#define TRACE_ARGUMENT_AT(F) F(U32, call_tid) F(U32, call) F(ENUM, moment, moment) F(U32, argument)

#define TRACE_FIELDS_sample(F) TRACE_ARGUMENT_AT(F) F(SAMPLE, sample)
#define TRACE_FIELDS_settled(F) F(U32, call_tid) F(U32, call) F(U8, finished)
#define TRACE_FIELDS_digest(F) \
    TRACE_ARGUMENT_AT(F) F(U64, size) F(HEX, hash) F(U8, format) F(WORDS, floats) \
    F(WORDS, doubles)
#define TRACE_FIELDS_guard(F) TRACE_ARGUMENT_AT(F) F(ENUM, verdict, guard) F(HEX, first) F(HEX, last)
#define TRACE_FIELDS_capture(F) \
    TRACE_ARGUMENT_AT(F) F(ENUM, kind, capture) F(SIZES, numbers) F(STRING, prefix)
#define TRACE_FIELDS_contents(F) TRACE_ARGUMENT_AT(F) F(U64, offset) F(U64, size) F(SAMPLE, sample)

// Under --deep: an access to watched memory, and memory that was not watched in full.
#define TRACE_FIELDS_access(F) \
    F(U32, call_tid) F(U32, call) F(HEX, site) F(ENUM, kind, watch) F(ENUM, how, access) \
    F(STRING, name) F(HEX, offset) F(U64, size) F(HEX_LIST, frames)
#define TRACE_FIELDS_unwatched(F) F(HEX, site) F(ENUM, kind, gap)

// What a framework tells of its pools and its operators.
#define TRACE_FIELDS_block(F) \
    F(HEX, address) F(HEX, site) F(U64, number) F(U64, size) F(HEX, stream) F(U8, traits)
#define TRACE_FIELDS_block_end(F) F(HEX, address) F(HEX, site)
#define TRACE_FIELDS_schema(F) F(U32, number) F(STRING, name) F(STRING, parameters) F(U8, tags)
#define TRACE_FIELDS_operator(F) F(U32, schema) F(U32, first) F(U8, traits) F(WORDS, operands)
#define TRACE_FIELDS_unadapted(F) F(STRING, reason)

#define TRACE_EVENTS(E) \
    E(block) E(block_end) E(schema) E(operator) E(unadapted) \
    E(access) E(unwatched) E(argument32) E(argument64) E(launch32) \
    E(call) E(extension) E(retain) E(release) E(argument) E(launch) E(transfer) E(map) E(unmap) \
    E(command) E(wait) E(signal) E(returned) E(failed) E(backtrace) E(object) E(queue) E(memory) \
    E(kernel) E(device) E(build) E(text) E(build_failed) E(build_dropped) E(process) E(end) \
    E(site) E(polled) E(lent) E(limits) E(details) E(callback) E(callback_end) E(sample) E(rank) \
    E(digest) E(guard) E(capture) E(contents) E(binary) E(timed) E(executed) E(grid) \
    E(signature) E(stack) E(missed) E(settled) E(mark) E(scope) E(variable) E(line) E(unloaded) \
    E(awaited) E(global) E(node) E(fault)
// clang-format on

// The first three fields of every event.
struct trace_writer {
    uint32_t pid, tid;
    uint32_t seq; // counts this thread's events, so that a reader sees a gap
};

struct trace_list {
    const void *items; // 64-bit words
    uint32_t count;
};

// Bytes are written as 64-bit words, since Babeltrace's time to read a sequence depends on the
// number of its elements.
struct trace_bytes {
    const uint64_t *words; // the last one padded with zeros
    uint32_t size;
};

// The part of `size` bytes that begins at `offset`, a multiple of TRACE_BYTES_CHUNK.
static inline struct trace_bytes trace_chunk_at(const void *words, uint64_t size, uint64_t offset)
{
    return (struct trace_bytes){(const uint64_t *)words + offset / 8,
                                size - offset < TRACE_BYTES_CHUNK ? (uint32_t)(size - offset)
                                                                  : TRACE_BYTES_CHUNK};
}

struct trace_chunk {
    const char *start;
    uint32_t length;
};

_Static_assert(sizeof(void *) == sizeof(uint64_t), "lists of handles are written as they lie");

// The fields of each event become a struct such as `struct trace_launch`.
#define TRACE_MEMBER_U8(name) uint8_t name;
#define TRACE_MEMBER_U32(name) uint32_t name;
#define TRACE_MEMBER_I32(name) int32_t name;
#define TRACE_MEMBER_U64(name) uint64_t name;
#define TRACE_MEMBER_HEX(name) uint64_t name;
#define TRACE_MEMBER_HEX32(name) uint32_t name;
#define TRACE_MEMBER_FUNCTION(name, group) enum trace_function name;
#define TRACE_MEMBER_ENUM(name, enumeration) enum trace_##enumeration##_kind name;
#define TRACE_MEMBER_STRING(name) const char *name;
#define TRACE_MEMBER_TEXT(name) struct trace_chunk name;
#define TRACE_MEMBER_SIZES(name) struct trace_list name;
#define TRACE_MEMBER_SHORT_SIZES(name, type) \
    type name[3];                            \
    uint8_t name##_count;
#define TRACE_MEMBER_HEX_LIST(name) struct trace_list name;
#define TRACE_MEMBER_WORDS(name) struct trace_list name;
#define TRACE_MEMBER_SAMPLE(name) struct trace_bytes name;
#define TRACE_MEMBER(kind, ...) TRACE_MEMBER_##kind(__VA_ARGS__)
#define TRACE_STRUCT(name)                \
    struct trace_##name {                 \
        TRACE_FIELDS_##name(TRACE_MEMBER) \
    };
TRACE_EVENTS(TRACE_STRUCT)
