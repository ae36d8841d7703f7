// A tree of call sites and their callers, resolved to lines only when one is asked for.
#include "analyzer/model/locations.h"

#include "analyzer/model/api.h"
#include "analyzer/symbols/sites.h"
#include "tracepoints/runtimes.h"

#include <inttypes.h>
#include <string.h>

enum { LONG_NAME = 80, LONGEST_NAME = 200 };

struct LdcLocations {
    LdcSymbols *symbols;
    GHashTable *sites; // "offset build-id module" to LdcLocation
    GStringChunk *strings;
};

struct LdcLocation {
    LdcLocations *owner;
    LdcAddress address; // of the outermost frame
    const LdcLocation *inner, *site;
    GHashTable *callers; // a caller's site to this location with that caller
    LdcLocation *stack;
    bool is_stack, is_script;

    GArray *frames;
    GArray *runtime_frames; // of a stack: those that were taken out of `frames`
    const LdcFunction *seen,
        *called; // the latest question to ldc_location_called(), and its answer
    const LdcStackFrame *caller, *shown;
    const char *label, *library;
};

static void location_free(void *data)
{
    LdcLocation *location = data;
    if (location->callers)
        g_hash_table_unref(location->callers);
    g_clear_pointer(&location->stack, location_free);
    if (location->frames)
        g_array_unref(location->frames);
    g_clear_pointer(&location->runtime_frames, g_array_unref);
    g_free(location);
}

LdcLocations *ldc_locations_new(LdcSymbols *symbols)
{
    LdcLocations *locations = g_new(LdcLocations, 1);
    *locations = (LdcLocations){
        .symbols = symbols,
        .sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, location_free),
        .strings = g_string_chunk_new(4096),
    };
    return locations;
}

void ldc_locations_free(LdcLocations *locations)
{
    g_hash_table_unref(locations->sites);
    g_string_chunk_free(locations->strings);
    g_free(locations);
}

const LdcLocation *ldc_locations_site(LdcLocations *locations, const LdcAddress *address)
{
    g_autofree char *key =
        g_strdup_printf("%" PRIx64 " %s %s", address->offset, address->build_id, address->module);
    LdcLocation *site = g_hash_table_lookup(locations->sites, key);
    if (!site) {
        site = g_new(LdcLocation, 1);
        *site = (LdcLocation){
            .owner = locations,
            .address = {g_string_chunk_insert_const(locations->strings, address->module),
                        g_string_chunk_insert_const(locations->strings, address->build_id),
                        address->offset},
            .site = site,
        };
        g_hash_table_insert(locations->sites, g_steal_pointer(&key), site);
    }
    return site;
}

const LdcLocation *ldc_locations_line(LdcLocations *locations, const LdcFrame *line)
{
    LdcAddress address = {.module = line->file, .build_id = "", .offset = line->line};
    GArray *frames = g_array_new(FALSE, FALSE, sizeof *line);
    ldc_symbols_add(locations->symbols, &address, g_array_append_vals(frames, line, 1));
    LdcLocation *site = (LdcLocation *)ldc_locations_site(locations, &address);
    site->is_script = true;
    return site;
}

const LdcLocation *ldc_location_called_from(const LdcLocation *inner, const LdcLocation *site)
{
    if (!inner || !site || inner->is_stack)
        return inner;
    LdcLocation *parent = (LdcLocation *)inner;
    if (!parent->callers)
        parent->callers = g_hash_table_new_full(NULL, NULL, NULL, location_free);
    LdcLocation *location = g_hash_table_lookup(parent->callers, site);
    if (!location) {
        location = g_new(LdcLocation, 1);
        *location = (LdcLocation){.owner = inner->owner,
                                  .address = site->address,
                                  .inner = inner,
                                  .site = inner->site,
                                  .is_script = site->is_script};
        g_hash_table_insert(parent->callers, (void *)site, location);
    }
    return location;
}

const LdcLocation *ldc_location_as_stack(const LdcLocation *location)
{
    LdcLocation *plain = (LdcLocation *)location;
    if (plain && !plain->stack) {
        plain->stack = g_new(LdcLocation, 1);
        *plain->stack = (LdcLocation){.owner = plain->owner,
                                      .address = plain->address,
                                      .inner = plain->inner,
                                      .site = plain->stack,
                                      .is_stack = true,
                                      .is_script = plain->is_script};
    }
    return plain ? plain->stack : NULL;
}

const LdcLocation *ldc_location_site(const LdcLocation *location)
{
    return location ? location->site : NULL;
}

static bool is_of_system(const char *module)
{
    static const char *const folders[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (g_str_has_prefix(module, folders[i]))
            return true;
    }
    return false;
}

// A script is its own module.
static bool is_own(const LdcFrame *frame, const char *module)
{
    if (!frame->file || g_str_has_prefix(frame->file, "/usr/include/") || is_of_system(module) ||
        trace_script_is_installed(module))
        return false;
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        if ((*api)->is_header && (*api)->is_header(frame->file))
            return false;
    }
    return true;
}

// What follows the innermost folder of Python's packages in a path, or NULL.
static const char *find_package(const char *path)
{
    static const char *const folders[] = {"/site-packages/", "/dist-packages/"};
    const char *package = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        const char *folder = g_strrstr(package ? package - 1 : path, folders[i]);
        if (folder)
            package = folder + strlen(folders[i]);
    }
    return package;
}

// The executable is the program's own. So is a shared object with source lines, and a script,
// unless it is installed: among the system's libraries, or among Python's packages.
static const char *find_library(const LdcLocation *location, const LdcFrame *frame)
{
    const char *module = location->address.module, *package = find_package(module);
    if (location->is_script && package) {
        g_autofree char *folder =
            g_strndup(module, (size_t)(package - module) + strcspn(package, "/"));
        return g_string_chunk_insert_const(location->owner->strings, folder);
    }
    const char *name = basename(module);
    bool is_shared = g_str_has_suffix(name, ".so") || strstr(name, ".so.");
    bool is_installed =
        package || is_of_system(module) || g_str_has_prefix(module, "/usr/local/lib");
    return is_shared && (is_installed || !frame->file) ? module : NULL;
}

static void append_frames(GArray *frames, const LdcLocation *location)
{
    if (location->inner)
        append_frames(frames, location->inner);
    const LdcAddress *address = &location->address;
    LdcFrames resolved = ldc_symbols_resolve(location->owner->symbols, address);
    for (size_t i = 0; i < resolved.count; i++) {
        LdcStackFrame frame = {resolved.frames[i], address->module, address->offset,
                               is_own(&resolved.frames[i], address->module),
                               find_library(location, &resolved.frames[i])};
        g_array_append_val(frames, frame);
    }
}

static void remove_runtime_frames(LdcLocation *location)
{
    GArray *frames = location->frames;
    location->runtime_frames = g_array_new(FALSE, FALSE, sizeof(LdcStackFrame));
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        if (!(*api)->count_runtime_frames)
            continue;
        guint count =
            (guint)(*api)->count_runtime_frames((const LdcStackFrame *)frames->data, frames->len);
        g_array_append_vals(location->runtime_frames, frames->data, count);
        g_array_remove_range(frames, 0, count);
    }
}

// The first frame that is not a runtime's, if there is one.
static const LdcStackFrame *find_caller(const GArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        const LdcStackFrame *frame = &g_array_index(frames, LdcStackFrame, i);
        const LdcApi *const *api = ldc_apis;
        while (*api && !((*api)->is_runtime && (*api)->is_runtime(frame->module)))
            api++;
        if (!*api)
            return frame;
    }
    return (const LdcStackFrame *)frames->data;
}

// The arguments of templates can fill pages.
char *ldc_frame_name(const LdcStackFrame *frame)
{
    g_autofree char *name = frame->frame.function ? ldc_demangle_name(frame->frame.function) : NULL;
    if (!name || strlen(name) <= LONG_NAME)
        return g_steal_pointer(&name);
    GString *brief = g_string_new(NULL);
    size_t depth = 0;
    for (const char *at = name; *at && brief->len < LONGEST_NAME; at++) {
        bool is_operator = !depth && (g_str_has_suffix(brief->str, "operator") ||
                                      g_str_has_suffix(brief->str, "operator<"));
        depth -= depth && *at == '>';
        if (!depth)
            g_string_append_c(brief, *at);
        if (*at == '<' && !is_operator && depth++ == 0)
            g_string_append(brief, "...");
    }
    return g_string_free(brief, FALSE);
}

static char *describe_address(const LdcStackFrame *frame, const char *words, const char *name)
{
    return name ? g_strdup_printf("%s+0x%" PRIx64 " (%s%s)", basename(frame->module), frame->offset,
                                  words, name)
                : g_strdup_printf("%s+0x%" PRIx64, basename(frame->module), frame->offset);
}

char *ldc_frame_label(const LdcStackFrame *frame)
{
    if (frame->frame.file)
        return g_strdup_printf("%s:%u", frame->frame.file, frame->frame.line);
    g_autofree char *name = ldc_frame_name(frame);
    return describe_address(frame, "", name);
}

bool ldc_frame_starts_thread(const LdcStackFrame *frame)
{
    static const char *const starters[] = {"libc.so", "libpthread.so", "libstdc++.so", "ld-linux",
                                           NULL};
    return trace_module_is_among(frame->module, starters);
}

// A stripped library names only the functions that it exports, so a caller's name may have to do.
static char *make_label(const LdcStackFrame *shown, const LdcStackFrame *end)
{
    const LdcStackFrame *named = shown;
    while (named < end && !named->frame.function && !ldc_frame_starts_thread(named))
        named++;
    if (shown->frame.file || named == shown || named == end || ldc_frame_starts_thread(named))
        return ldc_frame_label(shown);
    g_autofree char *name = ldc_frame_name(named);
    return describe_address(shown, "under ", name);
}

static const LdcLocation *resolve(const LdcLocation *constant)
{
    LdcLocation *location = (LdcLocation *)constant;
    if (location->frames)
        return location;
    location->frames = g_array_new(FALSE, FALSE, sizeof(LdcStackFrame));
    append_frames(location->frames, location);
    if (location->is_stack)
        remove_runtime_frames(location);
    const LdcStackFrame *frames = (const LdcStackFrame *)location->frames->data;
    location->shown = location->caller = find_caller(location->frames);
    // Only some of a shared object's files may have been compiled with source lines.
    location->library = frames[0].library;
    for (guint i = 1; i < location->frames->len && frames[i].module == frames[0].module; i++) {
        if (!frames[i].library)
            location->library = NULL;
    }
    for (guint i = location->frames->len; i-- > 0;) {
        if (frames[i].is_own)
            location->shown = &frames[i];
    }
    g_autofree char *label = make_label(location->shown, frames + location->frames->len);
    location->label = g_string_chunk_insert_const(location->owner->strings, label);
    return location;
}

const LdcFunction *ldc_location_called(const LdcLocation *location, const LdcFunction *function)
{
    LdcLocation *cached = (LdcLocation *)location;
    if (!cached || !cached->is_stack || !function->api->find_called)
        return function;
    if (cached->seen != function) {
        const GArray *frames = resolve(cached)->runtime_frames;
        cached->seen = function;
        cached->called =
            function->api->find_called(function, (const LdcStackFrame *)frames->data, frames->len);
    }
    return cached->called;
}

const LdcStackFrame *ldc_location_frames(const LdcLocation *location, size_t *count)
{
    *count = location ? resolve(location)->frames->len : 0;
    return location ? (const LdcStackFrame *)location->frames->data : NULL;
}

const LdcStackFrame *ldc_location_caller(const LdcLocation *location)
{
    return location ? resolve(location)->caller : NULL;
}

const LdcStackFrame *ldc_location_shown(const LdcLocation *location)
{
    return location ? resolve(location)->shown : NULL;
}

const LdcFrame *ldc_location_line(const LdcLocation *location)
{
    const LdcStackFrame *shown = ldc_location_shown(location);
    return shown && shown->frame.file ? &shown->frame : NULL;
}

const char *ldc_location_library(const LdcLocation *location)
{
    return location ? resolve(location)->library : NULL;
}

bool ldc_location_is_in_script(const LdcLocation *location)
{
    while (location && location->inner)
        location = location->inner;
    return location && location->is_script;
}

const char *ldc_location_label(const LdcLocation *location)
{
    return location ? resolve(location)->label : "unknown location";
}
