// The table of events that the decoder works from.
#include "plugins/schema.h"

#include "tracepoints/format.h"
#include "tracepoints/narrow_floats.h"

#include <glib.h>

// The model's enumerations are numbered as the format's.
#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
SAME(LDC_END_EXEC, TRACE_ending_exec);
SAME(LDC_OBJECT_LIST, TRACE_object_list);
SAME(LDC_MEMORY_SVM, TRACE_memory_svm);
SAME(LDC_ORIGIN_MODULE, TRACE_origin_module);
SAME(LDC_TEXT_CONSTANTS, TRACE_text_constants);
SAME(LDC_CAPTURE_SAMPLER, TRACE_capture_sampler);
SAME(LDC_SCOPE_PAUSES, TRACE_scope_pauses);
SAME(LDC_ARGUMENT_UNKNOWN, TRACE_argument_unknown);
SAME(LDC_TRANSFER_FILL, TRACE_transfer_fill);
SAME(LDC_PLAIN_DISCARD_RANGES, TRACE_command_discard_ranges);
SAME(LDC_CALLBACK_HOST, TRACE_callback_host);
SAME(LDC_COMPLETION, TRACE_moment_completion);
SAME(LDC_GUARD_UNCHECKED, TRACE_guard_unchecked);
// NOLINTBEGIN(misc-redundant-expression): that both sides are equal is the point
_Static_assert(LDC_QUEUE_JOINS_DEFAULT == TRACE_QUEUE_JOINS_LEGACY, "a queue's bits");
// NOLINTEND(misc-redundant-expression)

// clang-format off
#define FIELD(type, name, member, limit) \
    {#name, LDC_FIELD_##type, offsetof(LdcRecord, member), limit, false}
#define ADDED(part, name, last) \
    {#name, LDC_FIELD_UNSIGNED, offsetof(LdcRecord, as.part.name), last, true}
#define TOP(type, name) FIELD(type, name, name, UINT64_MAX)
#define NUMBER(part, name) FIELD(UNSIGNED, name, as.part.name, UINT64_MAX)
#define CHOICE(part, name, last) FIELD(UNSIGNED, name, as.part.name, last)
#define STATUS(part) FIELD(SIGNED, status, as.part.status, 0)
#define STRING(part, name) FIELD(STRING, name, as.part.name, 0)
#define TIME(name) FIELD(TIME, name, as.times.name, 0)
#define WORDS(part, name) FIELD(WORDS, name, as.part.name, 0)

#define WRITER TOP(UNSIGNED, pid), TOP(UNSIGNED, tid), TOP(UNSIGNED, seq)
#define CALL TOP(FUNCTION, function), TOP(UNSIGNED, site)
#define ENQUEUE CALL, TOP(UNSIGNED, queue), TOP(WORDS, waits)
#define SAMPLE TOP(UNSIGNED, sample_size), TOP(WORDS, sample)
#define OBJECT \
    TOP(UNSIGNED, site), NUMBER(object, handle), NUMBER(object, references), NUMBER(object, restated)
#define NOTICED_EVENT FIELD(UNSIGNED, event, as.notice.handle, UINT64_MAX), STATUS(notice)
#define PROBE \
    NUMBER(sample, call_tid), NUMBER(sample, call), CHOICE(sample, moment, LDC_COMPLETION), \
    NUMBER(sample, argument)
#define SHORT_ARGUMENT(bytes) \
    CALL, NUMBER(argument, kernel), NUMBER(argument, index), FIELD(WORD, value, as.argument.value, 0), \
    FIELD(CONSTANT, kind, as.argument.kind, LDC_ARGUMENT_BYTES), \
    FIELD(CONSTANT, size, as.argument.size, bytes)
#define BUILD_NUMBER FIELD(UNSIGNED, build, as.build.number, UINT64_MAX)

#define EVENT(name, kind, ...) \
    {#name, LDC_RECORD_##kind, (const LdcFieldSchema[]){WRITER, __VA_ARGS__, {0}}}

static const LdcEventSchema events[] = {
    EVENT(call, CALL, CALL, WORDS(call, arguments)),
    EVENT(extension, EXTENSION, CALL, STRING(call, name), WORDS(call, arguments)),
    EVENT(mark, MARK, CALL, STRING(call, name)),
    EVENT(scope, SCOPE, CHOICE(scope, kind, LDC_SCOPE_PAUSES), NUMBER(scope, id), STRING(scope, name)),
    EVENT(retain, RETAIN, CALL, NUMBER(reference, handle)),
    EVENT(release, RELEASE, CALL, NUMBER(reference, handle)),
    EVENT(argument, ARGUMENT, CALL, NUMBER(argument, kernel), NUMBER(argument, index),
          CHOICE(argument, kind, LDC_ARGUMENT_UNKNOWN), NUMBER(argument, size),
          WORDS(argument, value)),
    EVENT(launch, LAUNCH, ENQUEUE, NUMBER(launch, kernel), NUMBER(launch, number),
          WORDS(launch, global), WORDS(launch, local), WORDS(launch, offset)),
    EVENT(argument32, ARGUMENT, SHORT_ARGUMENT(4)),
    EVENT(argument64, ARGUMENT, SHORT_ARGUMENT(8)),
    EVENT(launch32, LAUNCH, CALL, TOP(UNSIGNED, queue), NUMBER(launch, kernel), NUMBER(launch, number),
          WORDS(launch, global), WORDS(launch, local)),
    EVENT(grid, LAUNCH, CALL, TOP(UNSIGNED, queue), NUMBER(launch, kernel), NUMBER(launch, number),
          WORDS(launch, global), WORDS(launch, local), NUMBER(launch, shared),
          NUMBER(launch, probed), ADDED(launch, operated, UINT64_MAX),
          WORDS(launch, values), WORDS(launch, memories)),
    EVENT(transfer, TRANSFER, ENQUEUE, TOP(UNSIGNED, blocking), SAMPLE,
          CHOICE(transfer, kind, LDC_TRANSFER_FILL), NUMBER(transfer, source),
          NUMBER(transfer, source_offset), NUMBER(transfer, target),
          NUMBER(transfer, target_offset), NUMBER(transfer, size), WORDS(transfer, shape)),
    EVENT(map, MAP, ENQUEUE, TOP(UNSIGNED, blocking), NUMBER(map, memory), NUMBER(map, offset),
          NUMBER(map, size), NUMBER(map, flags), WORDS(map, shape)),
    EVENT(unmap, UNMAP, ENQUEUE, SAMPLE, NUMBER(map, memory), NUMBER(map, pointer)),
    EVENT(command, COMMAND, ENQUEUE, CHOICE(command, kind, LDC_PLAIN_DISCARD_RANGES),
          WORDS(command, objects)),
    EVENT(wait, WAIT, ENQUEUE),
    EVENT(signal, SIGNAL, CALL, NOTICED_EVENT),
    EVENT(returned, RETURNED, SAMPLE, NUMBER(outcome, call), NUMBER(outcome, event),
          NUMBER(outcome, result)),
    EVENT(failed, FAILED, NUMBER(outcome, call), STATUS(outcome), WORDS(outcome, arguments)),
    EVENT(timed, TIMED, NUMBER(times, call), TIME(begin), CHOICE(times, duration, LDC_LONGEST_NS)),
    EVENT(executed, EXECUTED, NUMBER(times, call_tid), NUMBER(times, call), TIME(queued),
          TIME(start), TIME(end)),
    EVENT(backtrace, BACKTRACE, WORDS(backtrace, frames)),
    EVENT(limits, LIMITS, NUMBER(limits, max_group), NUMBER(limits, local_memory),
          WORDS(limits, required_group)),
    EVENT(details, DETAILS, STRING(details, text), STRING(details, choices),
          WORDS(details, numbers)),
    EVENT(object, OBJECT, OBJECT, CHOICE(object, kind, LDC_OBJECT_LIST)),
    EVENT(queue, QUEUE, OBJECT, NUMBER(object, context), NUMBER(object, device),
          NUMBER(object, properties)),
    EVENT(memory, MEMORY, TOP(FUNCTION, function), OBJECT, SAMPLE,
          CHOICE(object, kind, LDC_MEMORY_SVM),
          NUMBER(object, foreign), NUMBER(object, number), NUMBER(object, origin),
          NUMBER(object, size), NUMBER(object, flags), NUMBER(object, host), WORDS(object, image)),
    EVENT(kernel, KERNEL, OBJECT, STRING(object, name), NUMBER(object, build),
          NUMBER(object, argument_count), NUMBER(object, original)),
    EVENT(device, DEVICE, NUMBER(device, handle), STRING(device, name), STRING(device, version),
          STRING(device, extensions), NUMBER(device, address_bits), NUMBER(device, images),
          NUMBER(device, max_allocation), NUMBER(device, local_memory),
          NUMBER(device, base_alignment), NUMBER(device, max_group), WORDS(device, max_items)),
    EVENT(build, BUILD, TOP(UNSIGNED, site), NUMBER(build, number), NUMBER(build, device),
          CHOICE(build, origin, LDC_ORIGIN_MODULE), NUMBER(build, texts)),
    EVENT(text, TEXT, NUMBER(text, build), NUMBER(text, unit), CHOICE(text, role, LDC_TEXT_CONSTANTS),
          STRING(text, name), NUMBER(text, offset), NUMBER(text, size), STRING(text, chunk)),
    EVENT(build_failed, BUILD_FAILED, BUILD_NUMBER),
    EVENT(build_dropped, BUILD_DROPPED, BUILD_NUMBER),
    EVENT(process, PROCESS, NUMBER(process, version), NUMBER(process, restated),
          NUMBER(process, parent), STRING(process, program), STRING(process, sample)),
    EVENT(rank, RANK, CHOICE(process, rank, INT32_MAX)),
    EVENT(end, END, CHOICE(end, how, LDC_END_EXEC), NUMBER(end, calls), NUMBER(end, events)),
    EVENT(site, SITE, NUMBER(module_site, address), NUMBER(module_site, offset),
          STRING(module_site, module), STRING(module_site, build_id)),
    EVENT(unloaded, UNLOADED, NUMBER(module_site, address)),
    EVENT(line, LINE, NUMBER(script_line, address), STRING(script_line, file),
          NUMBER(script_line, line), STRING(script_line, name)),
    EVENT(polled, POLLED, NOTICED_EVENT),
    EVENT(awaited, AWAITED, NUMBER(reference, handle)),
    EVENT(lent, LENT, NUMBER(reference, handle)),
    EVENT(callback, CALLBACK, CHOICE(notice, kind, LDC_CALLBACK_HOST), NUMBER(notice, handle),
          STATUS(notice)),
    EVENT(callback_end, CALLBACK_END, NUMBER(reference, handle)),
    EVENT(sample, SAMPLE, PROBE, SAMPLE),
    EVENT(digest, DIGEST, PROBE, NUMBER(sample, size), NUMBER(sample, hash), WORDS(sample, floats),
          WORDS(sample, doubles), ADDED(sample, format, TRACE_FLOAT_e5m2fnuz)),
    EVENT(guard, GUARD, PROBE, CHOICE(sample, verdict, LDC_GUARD_UNCHECKED), NUMBER(sample, first),
          NUMBER(sample, last)),
    EVENT(capture, CAPTURE, PROBE, CHOICE(sample, kind, LDC_CAPTURE_SAMPLER),
          WORDS(sample, numbers), STRING(sample, prefix)),
    EVENT(contents, CONTENTS, PROBE, NUMBER(sample, offset), NUMBER(sample, size), SAMPLE),
    EVENT(binary, BINARY, NUMBER(text, build), NUMBER(text, offset), NUMBER(text, size), SAMPLE),
    EVENT(stack, STACK, NUMBER(backtrace, address), WORDS(backtrace, frames)),
    EVENT(signature, SIGNATURE, NUMBER(signature, kernel), STRING(signature, symbol),
          WORDS(signature, sizes)),
    EVENT(variable, VARIABLE, TOP(UNSIGNED, site), NUMBER(variable, owner), NUMBER(variable, index),
          STRING(variable, name), NUMBER(variable, size), NUMBER(variable, by_value)),
    EVENT(settled, SETTLED, NUMBER(sample, call_tid), NUMBER(sample, call),
          NUMBER(sample, finished)),
    EVENT(access, ACCESS, NUMBER(access, call_tid), NUMBER(access, call), TOP(UNSIGNED, site),
          CHOICE(access, kind, TRACE_watch_host_pointer), CHOICE(access, how, TRACE_access_change),
          STRING(access, name), NUMBER(access, offset), NUMBER(access, size), WORDS(access, frames)),
    EVENT(unwatched, UNWATCHED, TOP(UNSIGNED, site), CHOICE(access, kind, TRACE_gap_device)),
    EVENT(block, BLOCK, TOP(UNSIGNED, site), NUMBER(block, address), NUMBER(block, number),
          NUMBER(block, size), NUMBER(block, stream), NUMBER(block, traits)),
    EVENT(block_end, BLOCK_END, TOP(UNSIGNED, site), NUMBER(block, address)),
    EVENT(schema, SCHEMA, NUMBER(schema, number), STRING(schema, name), STRING(schema, parameters),
          NUMBER(schema, tags)),
    EVENT(operator, OPERATOR, NUMBER(operation, schema), NUMBER(operation, first),
          NUMBER(operation, traits), WORDS(operation, operands)),
    EVENT(unadapted, UNADAPTED, STRING(missed, reason)),
    EVENT(missed, MISSED, STRING(missed, reason)),
    EVENT(global, GLOBAL, FIELD(UNSIGNED, handle, as.variable.owner, UINT64_MAX),
          FIELD(UNSIGNED, build, as.variable.index, UINT64_MAX), STRING(variable, name)),
    EVENT(node, NODE, TOP(UNSIGNED, site), NUMBER(node, list), NUMBER(node, index),
          NUMBER(node, count), NUMBER(node, enabled), WORDS(node, after)),
    EVENT(fault, FAULT, STATUS(fault), STRING(fault, symbol), NUMBER(fault, build),
          WORDS(fault, frames), WORDS(fault, global), WORDS(fault, item), WORDS(fault, values),
          TOP(UNSIGNED, blocking)),
};

static const LdcEventSchema unknown_event = {
    "", LDC_RECORD_UNKNOWN, (const LdcFieldSchema[]){WRITER, {0}}};
// clang-format on

const LdcEventSchema *ldc_schema_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        if (g_str_equal(events[i].name, name))
            return &events[i];
    }
    return &unknown_event;
}
