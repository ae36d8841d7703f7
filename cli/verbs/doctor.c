// `ldchecker doctor`: tries each part of the set-up, and says how to mend what fails.
#include <json-c/json.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "analyzer/kernels/frontends/tools.h"
#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "cli/common/child.h"
#include "cli/common/installation.h"
#include "cli/common/messages.h"
#include "cli/common/scratch.h"
#include "cli/options/options.h"
#include "cli/replay/cuda/sanitizer.h"

#define NO_PLATFORM "the loader finds no platform"

typedef struct {
    const char *self, *trial, *scratch;
    bool failed, can_record, has_clang;
    bool was_traced, was_layer; // in any of the launches
} Doctor;

static void print_line(const char *line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    ldc_append_escaped(text, line);
    puts(text->str);
    fflush(stdout);
}

static void tell(const char *verdict, const char *subject, const char *text)
{
    g_autofree char *line = g_strdup_printf("%-7s%s: %s", verdict, subject, text);
    print_line(line);
}

static void fail(Doctor *doctor, const char *subject, const char *text, const char *fix)
{
    doctor->failed = true;
    tell("FAILED", subject, text);
    tell("", "fix", fix);
}

static void check_lttng(Doctor *doctor)
{
    g_autofree char *trace = g_build_filename(doctor->scratch, "empty", NULL);
    const char *command[] = {doctor->self, "record", "-o", trace, doctor->self, "--version", NULL};
    g_auto(LdcChild) child = ldc_child_run(command, NULL);
    doctor->can_record = !child.failure;
    if (child.failure)
        fail(doctor, "LTTng", child.failure,
             "install lttng-tools 2.13, with lttng-sessiond on the PATH");
    else
        tell("ok", "LTTng", "a private daemon starts and stops");
}

static void check_clang(Doctor *doctor)
{
    g_autofree char *path = ldc_find_clang();
    doctor->has_clang = path;
    if (path)
        tell("ok", "Clang", path);
    else
        fail(doctor, "Clang", LDC_CLANG " is not on the PATH, so kernels are not analyzed",
             "install " LDC_CLANG " where traces are read; recording works without it");
    g_autofree char *translator = ldc_find_translator();
    tell(translator ? "ok" : "note", "SPIR-V",
         translator ? translator
                    : "llvm-spirv-" LDC_LLVM_VERSION
                      " is not on the PATH, so kernels in SPIR-V are not analyzed");
}

#ifdef LDCHECKER_CUDA
static void check_cuda_libraries(void)
{
    static const char *const subjects[] = {"driver for CUDA", "CUPTI"};
    g_autoptr(GError) error = NULL;
    g_autofree char *trial = ldc_layout_find(LDC_PART_CUDA_TRIAL, &error);
    if (!trial) {
        tell("note", subjects[0], error->message);
        return;
    }
    g_auto(LdcChild) child = ldc_child_run((const char *[]){trial, NULL}, NULL);
    g_auto(GStrv) lines = g_strsplit(child.output, "\n", -1);
    if (child.failure)
        tell("note", subjects[0], child.failure);
    for (size_t i = 0; i < G_N_ELEMENTS(subjects) && lines[i] && *lines[i]; i++)
        tell(*lines[i] == '+' ? "ok" : "note", subjects[i], lines[i] + 1);
}

// PyTorch is found without importing it, which would take seconds.
static void check_pytorch(void)
{
    static const char search[] =
        "import importlib.util; "
        "print(*importlib.util.find_spec('torch').submodule_search_locations)";
    g_autofree char *builder = ldc_layout_find(LDC_PART_ADAPT, NULL);
    g_auto(LdcChild) python = ldc_child_run((const char *[]){"python3", "-c", search, NULL}, NULL);
    if (python.failure || !builder) {
        tell("note", "PyTorch",
             builder ? "python3 does not find it" : LDC_PART_ADAPT " is missing");
        return;
    }
    g_autofree char *library =
        g_build_filename(g_strchomp(python.output), "lib/libtorch_cpu.so", NULL);
    g_auto(LdcChild) built = ldc_child_run((const char *[]){builder, library, NULL}, NULL);
    g_autofree char *text =
        g_strconcat(built.failure ? "it will not be followed: " : "its adapter is ",
                    *built.output ? g_strchomp(built.output) : built.failure, NULL);
    tell(built.failure ? "note" : "ok", "PyTorch", text);
}
#endif

// Many have no use for CUDA, so nothing here is a failure.
static void check_cuda(void)
{
#ifdef LDCHECKER_CUDA
    g_autofree char *text = g_strdup_printf("built in, with the toolkit %d.%d",
                                            LDCHECKER_CUDA / 1000, LDCHECKER_CUDA % 1000 / 10);
    tell("ok", "CUDA", text);
    check_cuda_libraries();
    check_pytorch();
#else
    tell("note", "CUDA",
         "not built in, so its traces are read but not recorded or replayed; build again "
         "with " LDC_CUDA_NEEDS);
#endif
    g_autofree char *path = ldc_sanitizer_find();
    tell(path ? "ok" : "note", "compute-sanitizer",
         path ? path : "it is not on the PATH; the CUDA toolkit has it, for 'replay --deep'");
}

static int number_in(json_object *report, const char *key)
{
    return json_object_get_int(json_object_object_get(report, key));
}

static const char *first_caveat(json_object *report)
{
    json_object *caveats = json_object_object_get(report, "caveats");
    bool has_one =
        json_object_is_type(caveats, json_type_array) && json_object_array_length(caveats);
    return has_one ? json_object_get_string(json_object_array_get_idx(caveats, 0))
                   : "the trace lacks the launch";
}

static void check_trace(Doctor *doctor, const char *subject, const char *trace, const char *device)
{
    const char *command[] = {doctor->self, "check", trace, "--format", "json", NULL};
    g_auto(LdcChild) child = ldc_child_run(command, NULL);
    json_object *report = json_tokener_parse(child.output);
    g_autofree char *success = g_strconcat("traced a launch on ", device, NULL);
    if (!report)
        fail(doctor, subject, child.failure ? child.failure : "the trace cannot be read",
             "install babeltrace2, and install ldchecker again");
    else if (number_in(report, "launches") != 1 || !number_in(report, "complete"))
        fail(doctor, subject, first_caveat(report),
             "install liblttng-ust1, and see what LDCHECKER_DEBUG=3 ldchecker run says");
    else if (doctor->has_clang && number_in(report, "unanalyzed_launches"))
        fail(doctor, subject, first_caveat(report),
             "install " LDC_CLANG " and libllvm" LDC_LLVM_VERSION " again");
    else
        tell("ok", subject, success);
    json_object_put(report);
}

// First without the shim, to tell the driver's faults from ours.
static void check_platform(Doctor *doctor, unsigned index, const char *name)
{
    g_autofree char *number = g_strdup_printf("%u", index);
    g_autofree char *subject = g_strdup_printf("platform %u, %s", index, name);
    const char *alone[] = {doctor->trial, "launch", number, NULL};
    g_auto(LdcChild) bare = ldc_child_run(alone, NULL);
    if (bare.failure) {
        fail(doctor, subject, bare.failure,
             "it fails without ldchecker too: mend its driver, or remove its .icd file");
        return;
    }
    if (!doctor->can_record) {
        tell("note", subject, "it launches, but cannot be traced without LTTng");
        return;
    }
    g_autofree char *trace = g_build_filename(doctor->scratch, number, NULL);
    const char *command[] = {doctor->self,  "record", "-o",   trace,
                             doctor->trial, "launch", number, NULL};
    g_auto(LdcChild) traced = ldc_child_run(command, "2");
    if (traced.failure) {
        fail(doctor, subject, traced.failure,
             "it fails only when traced: try --sample none; LDCHECKER_DEBUG=7 shows the call");
        return;
    }
    doctor->was_traced = true;
    doctor->was_layer |= strstr(traced.messages, "as a layer") != NULL;
    check_trace(doctor, subject, trace, g_strchomp(bare.output));
}

static void check_opencl(Doctor *doctor)
{
    g_auto(LdcChild) child = ldc_child_run((const char *[]){doctor->trial, "list", NULL}, NULL);
    if (child.failure || !child.output[0]) {
        fail(doctor, "loader", child.failure ? child.failure : "it gave no answer",
             "install ocl-icd-libopencl1; if it is there, OCL_ICD_DEBUG=7 names the bad driver");
        return;
    }
    // The loader, the platforms, and an empty piece after the last line.
    g_auto(GStrv) lines = g_strsplit(child.output, "\n", -1);
    tell("ok", "loader", lines[0]);
    if (g_strv_length(lines) <= 2)
        fail(doctor, "platforms", NO_PLATFORM,
             "install a driver, such as pocl-opencl-icd, or set OCL_ICD_VENDORS to the folder of "
             "its .icd file");
    for (unsigned i = 1; i + 1 < g_strv_length(lines); i++)
        check_platform(doctor, i - 1, lines[i]);
    if (doctor->was_layer)
        tell("ok", "layers", "the loader runs the shim as a layer");
    else if (doctor->was_traced)
        tell("note", "layers",
             "this loader runs none, so calls that bind past LD_PRELOAD go unseen; "
             "ocl-icd 2.3 or later runs them");
}

static int examine(const char *trial)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *self = g_file_read_link("/proc/self/exe", &error);
    g_autofree char *scratch = self ? ldc_scratch_make(0, &error) : NULL;
    if (!scratch)
        return ldc_report(error, LDC_EXIT_TROUBLE);
    Doctor doctor = {.self = self, .trial = trial, .scratch = scratch};
    check_lttng(&doctor);
    check_clang(&doctor);
    check_opencl(&doctor);
    check_cuda();
    return doctor.failed ? LDC_EXIT_FINDINGS : 0;
}

static int print_dispatch(const char *trial)
{
    g_auto(LdcChild) child = ldc_child_run((const char *[]){trial, "dispatch", NULL}, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(child.output), "\n", -1);
    for (char **line = lines; *line; line++)
        print_line(*line);
    if (!child.failure && lines[0])
        return 0;
    ldc_say("cannot read the dispatch tables: %s", child.failure ? child.failure : NO_PLATFORM);
    return LDC_EXIT_TROUBLE;
}

int ldc_doctor_main(const LdcVerb *verb, char **arguments)
{
    gboolean dispatch = false;
    const GOptionEntry entries[] = {
        {"dispatch", 0, 0, G_OPTION_ARG_NONE, &dispatch,
         "Print each platform's dispatch table instead", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    if (!ldc_options_parse_alone(context, verb, arguments, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    g_autofree char *trial = ldc_layout_find(LDC_PART_TRIAL, &error);
    if (!trial)
        return ldc_report(error, LDC_EXIT_TROUBLE);
    // While it is ignored, children leave no status to wait for.
    signal(SIGCHLD, SIG_DFL);
    return dispatch ? print_dispatch(trial) : examine(trial);
}
