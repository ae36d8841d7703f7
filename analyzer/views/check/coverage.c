// For each kernel, what was not checked and why: as a table, and as JSON.
#include "analyzer/views/check/check.h"

#include <inttypes.h>

static void print_reasons(LdcOutput *output, const LdcCoverage *coverage, const char *state,
                          const GArray *reasons)
{
    for (guint i = 0; i < reasons->len; i++) {
        const LdcCoverageReason *reason = &g_array_index(reasons, LdcCoverageReason, i);
        g_autofree char *text = ldc_coverage_describe(coverage, reason);
        ldc_output_format(output, "%35s%" PRIu64 " %s: %s", "", reason->launches, state, text);
        ldc_output_end_line(output);
    }
}

void ldc_check_print_coverage(LdcOutput *output, const LdcCoverage *coverage)
{
    if (coverage->kernels->len == 0)
        return;
    ldc_output_styled(output, LDC_STYLE_BOLD, "  launches unanalyzed  undecided  kernel");
    ldc_output_end_line(output);
    for (guint i = 0; i < coverage->kernels->len; i++) {
        const LdcKernelCoverage *counts = coverage->kernels->pdata[i];
        ldc_output_format(output, "%10" PRIu64 " %10" PRIu64 " %10" PRIu64 "  %s", counts->launches,
                          counts->unanalyzed, counts->undecided,
                          counts->kernel ? counts->kernel : "?");
        ldc_output_end_line(output);
        print_reasons(output, coverage, "unanalyzed", counts->unanalyzed_reasons);
        print_reasons(output, coverage, "undecided", counts->undecided_reasons);
    }
    if (coverage->partly_simulated_launches) {
        ldc_output_format(output, "%10" PRIu64 " had only some of their work-groups simulated",
                          coverage->partly_simulated_launches);
        ldc_output_end_line(output);
    }
}

static void add_reasons(json_object *array, const LdcCoverage *coverage, const GArray *reasons)
{
    for (guint i = 0; i < reasons->len; i++) {
        g_autofree char *text =
            ldc_coverage_describe(coverage, &g_array_index(reasons, LdcCoverageReason, i));
        json_object_array_add(array, ldc_json_string(text));
    }
}

json_object *ldc_coverage_to_json(const LdcCoverage *coverage)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < coverage->kernels->len; i++) {
        const LdcKernelCoverage *counts = coverage->kernels->pdata[i];
        json_object *object = json_object_new_object(), *reasons = json_object_new_array();
        add_reasons(reasons, coverage, counts->unanalyzed_reasons);
        add_reasons(reasons, coverage, counts->undecided_reasons);
        ldc_json_add(object, "kernel", ldc_json_string(counts->kernel));
        ldc_json_add(object, "launches", json_object_new_uint64(counts->launches));
        ldc_json_add(object, "unanalyzed", json_object_new_uint64(counts->unanalyzed));
        ldc_json_add(object, "undecided", json_object_new_uint64(counts->undecided));
        ldc_json_add(object, "reasons", reasons);
        json_object_array_add(array, object);
    }
    return array;
}
