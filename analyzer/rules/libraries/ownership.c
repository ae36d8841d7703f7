// Recognizes a language binding by any of three signs. One of its sites calls many functions, as in
// a foreign function interface. Many of its functions each make just one call for the program. Or
// the program releases an object that one of its sites has made.
#include "analyzer/rules/libraries/ownership.h"

// Each of the first two signs needs this many functions.
enum { MANY_FUNCTIONS = 4 };

// A return address in a library.
typedef struct {
    const char *module;
    uint64_t offset;
    const LdcFunction *callees[MANY_FUNCTIONS]; // the first that differ; then NULL
    bool hands_over;                            // the program has released an object from here
} Site;

// A function of a library.
typedef struct {
    const char *module, *name;
    const LdcFunction *callee;
    bool has_other_callees, is_called_by_program;
} Function;

struct LdcLibraries {
    GHashTable *latest;            // a location to the function that it called last
    GHashTable *sites, *functions; // sets
    GHashTable *wrappers;          // a module to its number of functions that are wrappers
};

static guint hash_site(const void *site)
{
    return (guint)((const Site *)site)->offset;
}

static gboolean is_same_site(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    return a->module == b->module && a->offset == b->offset;
}

static guint hash_function(const void *function)
{
    return g_direct_hash(((const Function *)function)->name);
}

static gboolean is_same_function(const void *left, const void *right)
{
    const Function *a = left, *b = right;
    return a->module == b->module && a->name == b->name;
}

static void *find_or_add(GHashTable *set, const void *key, size_t size)
{
    void *found = g_hash_table_lookup(set, key);
    if (!found)
        g_hash_table_add(set, found = g_memdup2(key, size));
    return found;
}

// The innermost return address of a location in a library, and what lies above it.
typedef struct {
    Site site;
    Function function;           // without a name where that is unknown
    const LdcStackFrame *caller; // of that function; NULL without a backtrace
} Origin;

static Origin origin_of(const LdcLocation *location)
{
    size_t count, last = 0;
    const LdcStackFrame *frames = ldc_location_frames(location, &count);
    // Inlined calls share their address.
    while (last + 1 < count && frames[last + 1].module == frames->module &&
           frames[last + 1].offset == frames->offset)
        last++;
    return (Origin){{.module = frames->module, .offset = frames->offset},
                    {.module = frames->module, .name = frames[last].frame.function},
                    last + 1 < count ? &frames[last + 1] : NULL};
}

static bool is_wrapper(const Function *function)
{
    return function && function->is_called_by_program && !function->has_other_callees;
}

static size_t count_wrappers(const LdcLibraries *libraries, const char *module)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(libraries->wrappers, module));
}

static void learn(LdcLibraries *libraries, const LdcCall *call)
{
    Origin origin = origin_of(call->location);
    Site *site = find_or_add(libraries->sites, &origin.site, sizeof *site);
    size_t index = 0;
    while (index + 1 < MANY_FUNCTIONS && site->callees[index] &&
           site->callees[index] != call->function)
        index++;
    site->callees[index] = call->function;
    if (!origin.function.name)
        return;
    origin.function.callee = call->function;
    Function *function = find_or_add(libraries->functions, &origin.function, sizeof *function);
    size_t others = count_wrappers(libraries, function->module) - is_wrapper(function);
    function->has_other_callees |= function->callee != call->function;
    function->is_called_by_program |= origin.caller && !origin.caller->library;
    g_hash_table_insert(libraries->wrappers, (void *)function->module,
                        LDC_KEY(others + is_wrapper(function)));
}

static void count_reference(LdcLibraries *libraries, const LdcCall *call)
{
    const LdcRecord *record = call->record;
    LdcObject *object =
        g_hash_table_lookup(call->process->objects, LDC_KEY(record->as.reference.handle));
    if (!object || call->status != 0)
        return;
    object->program_references += record->kind == LDC_RECORD_RETAIN ? 1 : -1;
    if (object->program_references < 0 && ldc_location_library(object->created)) {
        Origin origin = origin_of(object->created);
        ((Site *)find_or_add(libraries->sites, &origin.site, sizeof(Site)))->hands_over = true;
    }
}

static void on_called(void *data, const LdcCall *call)
{
    LdcLibraries *libraries = data;
    bool is_in_library = ldc_location_library(call->location) != NULL;
    // A runtime's events are no calls of the library's, and one construct has many.
    if (is_in_library && !call->function->api->reports_events &&
        g_hash_table_lookup(libraries->latest, call->location) != call->function) {
        g_hash_table_insert(libraries->latest, (void *)call->location, (void *)call->function);
        learn(libraries, call);
    }
    LdcRecordKind kind = call->record->kind;
    if (!is_in_library && (kind == LDC_RECORD_RETAIN || kind == LDC_RECORD_RELEASE))
        count_reference(libraries, call);
}

LdcLibraries *ldc_libraries_new(LdcModel *model)
{
    static const LdcObserver observer = {.called = on_called};
    LdcLibraries *libraries = g_new(LdcLibraries, 1);
    *libraries = (LdcLibraries){
        .latest = g_hash_table_new(NULL, NULL),
        .sites = g_hash_table_new_full(hash_site, is_same_site, g_free, NULL),
        .functions = g_hash_table_new_full(hash_function, is_same_function, g_free, NULL),
        .wrappers = g_hash_table_new(NULL, NULL),
    };
    ldc_model_subscribe(model, &observer, libraries);
    return libraries;
}

void ldc_libraries_free(LdcLibraries *libraries)
{
    g_hash_table_unref(libraries->latest);
    g_hash_table_unref(libraries->sites);
    g_hash_table_unref(libraries->functions);
    g_hash_table_unref(libraries->wrappers);
    g_free(libraries);
}

bool ldc_libraries_own_call(const LdcLibraries *libraries, const LdcLocation *location)
{
    if (!ldc_location_library(location))
        return false;
    // One line of a script can make many calls, and passes none of them on.
    if (ldc_location_is_in_script(location))
        return true;
    Origin origin = origin_of(location);
    const Site *site = g_hash_table_lookup(libraries->sites, &origin.site);
    if (site && (site->hands_over || site->callees[MANY_FUNCTIONS - 1]))
        return false;
    return (origin.caller && origin.caller->library) ||
           !is_wrapper(g_hash_table_lookup(libraries->functions, &origin.function)) ||
           count_wrappers(libraries, origin.function.module) < MANY_FUNCTIONS;
}

bool ldc_libraries_own_object(const LdcLibraries *libraries, const LdcObject *object)
{
    return object->program_references + !ldc_libraries_own_call(libraries, object->created) <= 0;
}
