// Findings as a SARIF 2.1.0 log that GitHub's code scanning takes. GitHub refuses a whole log for
// one location that lacks a file, so a place that is not known borrows that of its result.
#include "analyzer/views/check/check.h"
#include "analyzer/views/check/manual.h"
#include "analyzer/views/check/ranks.h"

#include <string.h>

// GitHub's limit for a rule's full description, in characters.
enum { MAX_DESCRIPTION = 1000 };

// An object with one member.
static json_object *wrap(const char *name, json_object *value)
{
    json_object *object = json_object_new_object();
    ldc_json_add(object, name, value);
    return object;
}

static json_object *list_of(json_object *value)
{
    json_object *array = json_object_new_array();
    json_object_array_add(array, value);
    return array;
}

// SARIF keeps single braces for placeholders.
static json_object *message_string(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "{", "{{", 0);
    g_string_replace(escaped, "}", "}}", 0);
    return ldc_json_string(escaped->str);
}

static json_object *message(const char *text)
{
    return wrap("text", message_string(text));
}

static json_object *level(LdcSeverity severity)
{
    return json_object_new_string(ldc_severity_name(severity));
}

// As many whole paragraphs as fit, of those before the list of blind spots.
static json_object *full_description(const char *prose)
{
    const char *end = strstr(prose, "\n\nIt cannot see");
    g_autofree char *text = end ? g_strndup(prose, (size_t)(end - prose)) : g_strdup(prose);
    for (char *last; strlen(text) > MAX_DESCRIPTION && (last = g_strrstr(text, "\n\n"));)
        *last = '\0';
    return message(text);
}

static json_object *rules_to_sarif(void)
{
    json_object *array = json_object_new_array();
    for (const LdcRule *const *rule = ldc_rules; *rule; rule++) {
        g_autofree char *summary = ldc_manual_text(*rule, LDC_MANUAL_SUMMARY);
        g_autofree char *prose = ldc_manual_text(*rule, LDC_MANUAL_PROSE);
        json_object *object = wrap("id", json_object_new_string((*rule)->name));
        json_object *help = message(prose);
        ldc_json_add(help, "markdown", message_string(prose));
        ldc_json_add(object, "shortDescription", message(summary));
        ldc_json_add(object, "fullDescription", full_description(prose));
        ldc_json_add(object, "help", help);
        ldc_json_add(object, "defaultConfiguration", wrap("level", level((*rule)->severity)));
        json_object_array_add(array, object);
    }
    return array;
}

// A relative path stays relative, as it was given to the compiler. GitHub requires a line, so a
// file without lines has the first.
static json_object *physical_location(const char *path, unsigned line)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *uri = g_strconcat(g_path_is_absolute(path) ? "file://" : "", escaped, NULL);
    json_object *object = wrap("artifactLocation", wrap("uri", json_object_new_string(uri)));
    ldc_json_add(object, "region", wrap("startLine", json_object_new_int64(MAX(line, 1))));
    return object;
}

static bool is_named(const char *path)
{
    return path && *path;
}

// NULL where the frame is NULL, or names no file.
static json_object *frame_to_place(const LdcStackFrame *step)
{
    if (step && is_named(step->frame.file))
        return physical_location(step->frame.file, step->frame.line);
    if (!step || !is_named(step->module))
        return NULL;
    json_object *place = physical_location(step->module, 0);
    ldc_json_add(place, "address", wrap("relativeAddress", json_object_new_uint64(step->offset)));
    return place;
}

// Where a finding's call is not known, it stands at another of its places, or at the program.
static json_object *place_of_finding(const LdcFinding *finding)
{
    json_object *place = frame_to_place(ldc_location_shown(finding->location));
    for (guint i = 0; !place && i < finding->remarks->len; i++)
        place = frame_to_place(
            ldc_location_shown(g_array_index(finding->remarks, LdcRemark, i).location));
    const char *program = finding->process->program;
    return place ? place : physical_location(is_named(program) ? program : "unknown", 0);
}

// Takes over `place`, which may be NULL. So may `function`.
static json_object *make_location(const LdcFinding *finding, json_object *place,
                                  const char *function)
{
    json_object *object = wrap("physicalLocation", place ? place : place_of_finding(finding));
    if (function) {
        json_object *logical = wrap("name", ldc_json_string(function));
        ldc_json_add(logical, "kind", json_object_new_string("function"));
        ldc_json_add(object, "logicalLocations", list_of(logical));
    }
    return object;
}

static json_object *frame_to_location(const LdcFinding *finding, const LdcStackFrame *step)
{
    g_autofree char *name = step ? ldc_frame_name(step) : NULL;
    return make_location(finding, frame_to_place(step), name);
}

static json_object *stack_to_sarif(const LdcFinding *finding, const LdcStackFrame *frames,
                                   size_t count)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        json_object *object = wrap("location", frame_to_location(finding, &frames[i]));
        ldc_json_add(object, "module", ldc_json_string(frames[i].module));
        json_object_array_add(array, object);
    }
    return wrap("frames", array);
}

static void add_related(json_object *array, json_object *location, const char *text)
{
    ldc_json_add(location, "id", json_object_new_uint64(json_object_array_length(array)));
    ldc_json_add(location, "message", message(text));
    json_object_array_add(array, location);
}

// A program's own source is a string, so a line of it may have no file.
static void add_kernel_line(json_object *array, const LdcFinding *finding)
{
    g_autofree char *text =
        g_strdup_printf("kernel '%s', line %u: %s", finding->kernel, finding->kernel_line,
                        finding->kernel_text ? finding->kernel_text : "");
    json_object *place = is_named(finding->kernel_file)
                             ? physical_location(finding->kernel_file, finding->kernel_line)
                             : NULL;
    add_related(array, make_location(finding, place, finding->kernel), text);
}

static json_object *related_to_sarif(const LdcFinding *finding)
{
    json_object *array = json_object_new_array();
    if (finding->kernel && finding->kernel_line)
        add_kernel_line(array, finding);
    for (guint i = 0; i < finding->remarks->len; i++) {
        const LdcRemark *remark = &g_array_index(finding->remarks, LdcRemark, i);
        const LdcStackFrame *frame = ldc_location_shown(remark->location);
        g_autofree char *text = g_strconcat(frame ? "" : "unknown location: ", remark->text, NULL);
        add_related(array, frame_to_location(finding, frame), text);
    }
    return array;
}

static json_object *finding_to_sarif(const LdcFinding *finding)
{
    size_t index = 0, count;
    while (ldc_rules[index] != finding->rule)
        index++;
    json_object *object = wrap("ruleId", json_object_new_string(finding->rule->name));
    ldc_json_add(object, "ruleIndex", json_object_new_uint64(index));
    ldc_json_add(object, "level", level(finding->severity));
    ldc_json_add(object, "message", message(finding->message));
    ldc_json_add(object, "occurrenceCount", json_object_new_uint64(finding->count));
    const LdcStackFrame *frames = ldc_location_frames(finding->location, &count);
    ldc_json_add(object, "locations",
                 list_of(frame_to_location(finding, ldc_location_shown(finding->location))));
    ldc_json_add(object, "relatedLocations", related_to_sarif(finding));
    if (count > 1)
        ldc_json_add(object, "stacks", list_of(stack_to_sarif(finding, frames, count)));

    const char *const extras[][2] = {{"kernel", finding->kernel},
                                     {"firstLaunch", finding->first},
                                     {"fix", finding->fix},
                                     {"log", finding->log},
                                     {"test", g_quark_to_string(finding->scope.test)},
                                     {"range", g_quark_to_string(finding->scope.range)},
                                     {"mark", g_quark_to_string(finding->scope.mark)}};
    json_object *properties = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        if (extras[i][1])
            ldc_json_add(properties, extras[i][0], ldc_json_string(extras[i][1]));
    }
    ldc_json_add(properties, "ranks", ldc_ranks_to_json(finding));
    ldc_json_add(object, "properties", properties);
    return object;
}

static json_object *invocation_to_sarif(const GPtrArray *caveats)
{
    json_object *notifications = json_object_new_array();
    for (guint i = 0; i < caveats->len; i++) {
        json_object *notification = wrap("level", level(LDC_WARNING));
        ldc_json_add(notification, "message", message(caveats->pdata[i]));
        json_object_array_add(notifications, notification);
    }
    json_object *object = wrap("executionSuccessful", json_object_new_boolean(true));
    ldc_json_add(object, "toolExecutionNotifications", notifications);
    return object;
}

void ldc_check_print_sarif(LdcOutput *output, const LdcVerdict *verdict)
{
    json_object *results = json_object_new_array();
    for (guint i = 0; i < verdict->findings->len; i++) {
        const LdcFinding *finding = verdict->findings->pdata[i];
        if (finding->severity != LDC_NOTE || verdict->notes)
            json_object_array_add(results, finding_to_sarif(finding));
    }
    json_object *driver = wrap("name", json_object_new_string("ldchecker"));
    ldc_json_add(driver, "version", json_object_new_string(LDCHECKER_VERSION));
    ldc_json_add(driver, "rules", rules_to_sarif());
    json_object *properties =
        wrap("complete", json_object_new_boolean(ldc_totals_is_complete(verdict->totals)));
    ldc_json_add(properties, "suppressed", json_object_new_uint64(verdict->suppressed));

    json_object *run = wrap("tool", wrap("driver", driver));
    ldc_json_add(run, "invocations", list_of(invocation_to_sarif(verdict->caveats)));
    ldc_json_add(run, "results", results);
    ldc_json_add(run, "properties", properties);
    json_object *log =
        wrap("$schema", json_object_new_string("https://docs.oasis-open.org/sarif/sarif/v2.1.0/"
                                               "errata01/os/schemas/sarif-schema-2.1.0.json"));
    ldc_json_add(log, "version", json_object_new_string("2.1.0"));
    ldc_json_add(log, "runs", list_of(run));
    ldc_output_json(output, log, true);
}
