// Gives the filters of tracepoints/filter.h the analyzer's ways of ownership and of errors.
#include "analyzer/views/filter.h"

#include "tracepoints/filter.h"

struct LdcFilter {
    struct trace_filter parsed;
};

LdcFilter *ldc_filter_parse(const char *text, GError **error)
{
    LdcFilter filter;
    const char *fault = trace_filter_parse(&filter.parsed, text);
    if (!fault)
        return g_memdup2(&filter, sizeof filter);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "malformed filter '%s': %s", text,
                fault);
    return NULL;
}

void ldc_filter_free(LdcFilter *filter)
{
    trace_filter_clear(&filter->parsed);
    g_free(filter);
}

bool ldc_filter_matches(const LdcFilter *filter, const char *kernel, uint64_t number)
{
    return trace_filter_matches(&filter->parsed, kernel, number);
}
