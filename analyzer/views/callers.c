// Chooses the frames that lead from a call to the user's own code.
#include "analyzer/views/callers.h"

#include "tracepoints/runtimes.h"

enum { MAX_CALLERS = 3, LIBRARY_FRAMES = 2 };

// A program in SYCL makes every call through the runtime, so that is not worth a line.
static bool is_of_runtime(const LdcStackFrame *frame)
{
    return trace_module_is_runtime(frame->module) ||
           (frame->frame.file && strstr(frame->frame.file, "/include/sycl/"));
}

// A foreign function interface only passes a call on.
static bool has_telling_name(const LdcStackFrame *frame)
{
    static const char *const interfaces[] = {"libffi", "_ctypes.", "_cffi_backend.", NULL};
    return frame->frame.function && !trace_module_is_among(frame->module, interfaces);
}

// Of the library's functions, the one that made the call and those nearest to the user's code.
static void print_library(LdcOutput *output, const LdcStackFrame *frames, size_t count,
                          const char *indent)
{
    ldc_output_format(output, "%sthrough %s", indent,
                      frames->frame.file ? frames->frame.file : frames->module);
    ldc_output_end_line(output);
    size_t named = 0, place = 0;
    for (size_t i = 0; i < count; i++)
        named += has_telling_name(&frames[i]);
    for (const LdcStackFrame *frame = frames; frame < frames + count; frame++) {
        if (!has_telling_name(frame) || (++place > 1 && place + LIBRARY_FRAMES <= named))
            continue;
        g_autofree char *name = ldc_frame_name(frame);
        ldc_output_format(output, "%s  in %s", indent, name);
        if (frame->frame.file)
            ldc_output_format(output, " (%s:%u)", basename(frame->frame.file), frame->frame.line);
        ldc_output_end_line(output);
    }
}

static void print_caller(LdcOutput *output, const LdcStackFrame *frame, const char *indent)
{
    g_autofree char *label = ldc_frame_label(frame);
    ldc_output_format(output, "%s%s: called from here", indent, label);
    ldc_output_end_line(output);
}

// Where the program has no source lines, its functions stand in for them.
static void print_unknown_callers(LdcOutput *output, const LdcStackFrame *frames, size_t count,
                                  const char *indent)
{
    g_autoptr(GPtrArray) callers = g_ptr_array_new();
    guint of_libraries = 0;
    for (size_t i = 0; i < count && !ldc_frame_starts_thread(&frames[i]); i++) {
        if (is_of_runtime(&frames[i]) || (frames[i].library && !has_telling_name(&frames[i])))
            continue;
        of_libraries += frames[i].library && of_libraries == callers->len;
        g_ptr_array_add(callers, (void *)&frames[i]);
    }
    guint first = of_libraries - MIN(of_libraries, LIBRARY_FRAMES);
    for (guint i = first; i < callers->len && i <= first + MAX_CALLERS; i++)
        print_caller(output, callers->pdata[i], indent);
}

void ldc_print_callers(LdcOutput *output, const LdcLocation *location, const char *indent)
{
    size_t count, printed = 0;
    const LdcStackFrame *frames = ldc_location_frames(location, &count);
    const LdcStackFrame *shown = ldc_location_shown(location);
    if (!shown)
        return;
    size_t below = (size_t)(shown - frames);
    if (!shown->is_own) {
        print_unknown_callers(output, shown + 1, count - below - 1, indent);
        return;
    }
    if (below && !is_of_runtime(frames)) {
        print_library(output, frames, below, indent);
        printed++;
    }
    for (size_t i = below + 1; i < count && printed < MAX_CALLERS; i++) {
        if (frames[i].is_own) {
            print_caller(output, &frames[i], indent);
            printed++;
        }
    }
}
