// Chooses that command by what the comparison could not tell.
#include "analyzer/views/diff/next_step.h"

#include "analyzer/views/diff/wording.h"

#include <inttypes.h>
#include <string.h>

#define NAME_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

static GString *begin(const char *verb, const char *trace, const LdcSummary *launch)
{
    bool is_plain = trace[strspn(trace, NAME_LETTERS "./-+")] == '\0';
    g_autofree char *word = is_plain ? g_strdup(trace) : g_shell_quote(trace);
    GString *command = g_string_new(NULL);
    g_string_printf(command, "ldchecker %s %s%s", verb, trace[0] == '-' ? "./" : "", word);
    if (launch && launch->rank >= 0)
        g_string_append_printf(command, " --rank %d", launch->rank);
    return command;
}

// A filter matches any part of a name, and cannot hold the colons and commas of C++. So this gives
// the last word before any template's arguments, which needs no quotes either.
static void append_filter(GString *command, const char *kernel, uint64_t number)
{
    const char *name = kernel ? kernel : "";
    const char *end = name + strcspn(name, "<"), *word = end;
    while (word > name && strchr(NAME_LETTERS, word[-1]))
        word--;
    g_string_append_printf(command, "%.*s:%" PRIu64, (int)(end - word), word, number);
}

static LdcNextStep finish(const char *purpose, GString *command)
{
    return (LdcNextStep){purpose, g_string_free(command, FALSE)};
}

static LdcNextStep sample_all(void)
{
    return (LdcNextStep){"to compare whole buffers, record both runs with --sample full",
                         g_strdup("ldchecker record --sample full -o DIR -- PROGRAM")};
}

static LdcNextStep capture(const char *purpose, const char *kernel, uint64_t number)
{
    GString *command = g_string_new("ldchecker record --sample full --capture ");
    append_filter(command, kernel, number);
    return finish(purpose, g_string_append(command, " -o DIR -- PROGRAM"));
}

static LdcNextStep capture_both(const char *kernel, uint64_t number)
{
    return capture("to compare the launch element by element, record both runs with a capture",
                   kernel, number);
}

static LdcNextStep show_launch(const LdcDifference *difference, const char *const traces[2])
{
    size_t side = difference->launches[1] != NULL;
    const LdcSummary *launch = difference->launches[side];
    GString *command = begin("show", traces[side], launch);
    if (launch->kind == LDC_SUMMARY_LONE_DOWNLOAD)
        return finish("to see the transfers", command);
    append_filter(g_string_append(command, " --kernel "), launch->kernel, launch->number);
    return finish("to see the launch and its arguments", command);
}

static bool is_captured(const LdcSummary *launch)
{
    for (size_t i = 0; i < launch->argument_count; i++) {
        if (launch->arguments[i].excerpts[LDC_AFTER].spill)
            return true;
    }
    return false;
}

static LdcNextStep follow_difference(const LdcDifference *difference, const char *const traces[2])
{
    const LdcComparison *comparison = &difference->comparison;
    const LdcSummary *a = difference->launches[0], *b = difference->launches[1];
    const LdcDiffRemark *input = ldc_difference_input(difference);
    if (!a || !b || a->kind == LDC_SUMMARY_LONE_DOWNLOAD ||
        comparison->worst.aspect < LDC_ASPECT_INPUT)
        return show_launch(difference, traces);
    if (input) {
        const LdcArgumentSummary *argument = &b->arguments[input->indices[1]];
        if (argument->holds != LDC_HOLDS_MEMORY)
            return show_launch(difference, traces);
        GString *command = begin("show", traces[1], b);
        g_string_append_printf(command, " --buffer %" PRIu64, argument->buffer);
        return finish("to see all that wrote the input", command);
    }
    if (is_captured(a))
        return finish("to make a test of the kernel, which `ldchecker replay` runs",
                      begin("extract", traces[0], a));
    if (ldc_summary_is_transfer(a) || comparison->has_partial_input)
        return a->arguments[comparison->worst.indices[0]].has_digest[LDC_AFTER]
                   ? capture_both(a->kernel, a->number)
                   : sample_all();
    return comparison->worst.match.is_of_digests
               ? capture_both(a->kernel, a->number)
               : capture("to make a test of the kernel, record run A with a capture", a->kernel,
                         a->number);
}

LdcNextStep ldc_diff_next_step(const LdcDiffResult *result, const char *const traces[2])
{
    if (ldc_difference_launch(&result->first))
        return follow_difference(&result->first, traces);
    const LdcCompared *compared = &result->coverage;
    const LdcSummary *unclear = ldc_difference_launch(&result->first_unclear);
    if (unclear)
        return unclear->kind == LDC_SUMMARY_LONE_DOWNLOAD || is_captured(unclear)
                   ? show_launch(&result->first_unclear, traces)
                   : capture_both(unclear->kernel, unclear->number);
    if (compared->by_statistics)
        return capture_both(result->first_by_statistics.kernel, result->first_by_statistics.number);
    for (size_t side = 0; side < 2; side++) {
        if (!ldc_totals_is_complete(&result->totals[side]))
            return finish("to see what the trace lacks, and where it stops",
                          begin("check", traces[side], NULL));
    }
    return ldc_compared_only_samples(compared) ? sample_all() : (LdcNextStep){0};
}
