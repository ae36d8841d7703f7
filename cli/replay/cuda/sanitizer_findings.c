// Names the argument, thread and source lines of each report.
#include "cli/replay/cuda/sanitizer_findings.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/kernels/json.h"
#include "analyzer/model/text.h"
#include "cli/common/errors.h"
#include "cli/replay/cuda/relocation.h"

// How far from a pointer an address is still blamed on it.
#define REACH (UINT64_C(1) << 30)

typedef struct {
    LdcDeepFindings *deep;
    const LdcReplayCapture *capture;
    const LdcSanitizerReport *report;
} Wording;

// "line 7 of sum.cu", or "code +0x130".
static char *place_text(const LdcSanitizerPlace *place)
{
    return place->line ? g_strdup_printf("line %u of %s", place->line, place->file)
                       : g_strdup_printf("code +0x%" PRIx64, place->offset);
}

static LdcDeepFinding *add(const Wording *wording, const LdcRule *rule, const char *subject)
{
    const LdcSanitizerReport *report = wording->report;
    const LdcSanitizerPlace *one = &report->places[0], *other = &report->places[1];
    bool is_race = report->kind == LDC_SANITIZER_RACE;
    if (is_race && (other->line ? other->line < one->line : other->offset < one->offset)) {
        one = &report->places[1];
        other = &report->places[0];
    }
    g_autofree char *first = place_text(one), *second = place_text(other);
    // Without source lines, the copies of one access in an unrolled loop cannot be told from
    // different accesses.
    g_autofree char *cause =
        one->line ? g_strjoin(" ", subject, first, second, NULL) : g_strdup(subject);
    LdcDeepFinding *finding =
        ldc_deep_findings_add(wording->deep, wording->capture, rule, cause, report->count);
    if (!finding)
        return NULL;
    const char *kernel = wording->capture->kernel;
    g_ptr_array_add(finding->lines,
                    g_strdup_printf("%s, %s%s", kernel, first,
                                    one->line ? "" : "; build with -lineinfo for source lines"));
    if (other->line && !g_str_equal(first, second))
        g_ptr_array_add(finding->lines, g_strdup_printf("%s%s %s", is_race ? kernel : "called from",
                                                        is_race ? "," : "", second));
    return finding;
}

static char *thread_text(const Wording *wording)
{
    unsigned dimensions = wording->capture->dimensions;
    return g_strdup_printf("thread %s of block %s",
                           ldc_item_text(wording->report->thread, dimensions),
                           ldc_item_text(wording->report->block, dimensions));
}

static char *access_text(const LdcSanitizerPlace *place)
{
    const char *verb = place->writes ? "writes" : "reads";
    return place->line ? g_strdup_printf("%s in line %u", verb, place->line) : g_strdup(verb);
}

static void add_race(const Wording *wording)
{
    LdcDeepFinding *finding = add(wording, &ldc_rule_kernel_race, "shared");
    if (!finding)
        return;
    const LdcSanitizerPlace *places = wording->report->places;
    g_autofree char *writer = access_text(&places[!places[0].writes]);
    g_autofree char *other = access_text(&places[places[0].writes]);
    finding->message = g_strdup_printf(
        "kernel '%s' races on shared memory: a thread %s what another %s, and nothing orders them",
        wording->capture->kernel, writer, other);
    finding->fix =
        g_strdup("put __syncthreads() between the two, or __syncwarp() within a warp, or use an "
                 "atomic");
}

static void add_divergence(const Wording *wording)
{
    LdcDeepFinding *finding = add(wording, &ldc_rule_barrier_divergence, "barrier");
    if (!finding)
        return;
    g_autofree char *thread = thread_text(wording);
    finding->message =
        g_strdup_printf("in kernel '%s', %s reaches a barrier that others of its %s do not",
                        wording->capture->kernel, thread,
                        strstr(wording->report->heading, "in warp") ? "warp" : "block");
    finding->fix =
        g_strdup("move it out of the branch or loop, so that the whole block reaches it");
}

// The argument whose memory is nearest to the address, or NULL.
static const LdcReplayArgument *locate(const LdcReplayJob *job, uint64_t address, int64_t *offset)
{
    size_t count;
    json_object *addresses = ldc_json_array(job->result, "addresses", &count);
    const LdcReplayArgument *nearest = NULL;
    uint64_t least = REACH;
    for (size_t i = 0; i < MIN(count, job->capture.count); i++) {
        const LdcReplayArgument *argument = &job->capture.arguments[i];
        uint64_t start = json_object_get_uint64(json_object_array_get_idx(addresses, i));
        uint64_t distance = address < start                    ? start - address
                            : address - start < argument->size ? 0
                                                               : address - start - argument->size;
        if (start && distance < least) {
            least = distance;
            nearest = argument;
            *offset = (int64_t)(address - start);
        }
    }
    return nearest;
}

// The input that holds an address of the recorded process just below this one, or NULL.
static const LdcReplayArgument *find_holder(const LdcReplayCapture *capture, uint64_t address)
{
    for (size_t i = 0; i < capture->count; i++) {
        const LdcReplayArgument *argument = &capture->arguments[i];
        const uint8_t *bytes = argument->in ? g_bytes_get_data(argument->in, NULL) : NULL;
        for (size_t at = 0; bytes && at + sizeof address <= argument->size; at += sizeof address) {
            uint64_t word;
            memcpy(&word, bytes + at, sizeof word);
            if (word >> 32 && address - word < REACH)
                return argument;
        }
    }
    return NULL;
}

static bool add_overrun(const Wording *wording, const LdcReplayJob *job, GError **error)
{
    const LdcSanitizerReport *report = wording->report;
    const LdcReplayCapture *capture = wording->capture;
    bool is_global = g_str_equal(report->space, "global");
    int64_t offset = 0;
    const LdcReplayArgument *argument = is_global ? locate(job, report->address, &offset) : NULL;
    if (is_global && !argument) {
        if (!ldc_cuda_check_relocation(&job->capture, true, error))
            return false;
        const LdcReplayArgument *holder = find_holder(capture, report->address);
        if (holder)
            return ldc_fail(error,
                            "'%s' cannot be replayed: '%s' follows a pointer that is stored in "
                            "'%s', and it cannot be relocated",
                            capture->folder, capture->kernel, holder->name);
    }
    const char *verb = report->places[0].writes ? "writes" : "reads";
    g_autofree char *memory = argument ? g_strdup_printf("'%s'", argument->name)
                                       : g_strconcat(report->space, " memory", NULL);
    g_autofree char *subject = g_strconcat(verb, memory, NULL);
    LdcDeepFinding *finding = add(wording, &ldc_rule_kernel_out_of_bounds, subject);
    if (!finding)
        return true;
    g_autofree char *thread = thread_text(wording);
    g_autofree char *where =
        argument ? g_strdup_printf(" (%s), at byte %" PRId64, ldc_size_text(argument->size), offset)
                 : g_strdup_printf(", at address 0x%" PRIx64, report->address);
    finding->message = g_strdup_printf("kernel '%s' %s outside %s%s, in %s", capture->kernel, verb,
                                       memory, where, thread);
    finding->fix = g_strdup("check the index, and the data that it comes from");
    return true;
}

bool ldc_sanitizer_add_finding(LdcDeepFindings *deep, const LdcReplayJob *job,
                               const LdcSanitizerReport *report, GError **error)
{
    const Wording wording = {deep, &job->capture, report};
    if (report->kind == LDC_SANITIZER_OVERRUN)
        return add_overrun(&wording, job, error);
    (report->kind == LDC_SANITIZER_RACE ? add_race : add_divergence)(&wording);
    return true;
}
