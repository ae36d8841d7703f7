// Finds what uses libgomp, and whether libomp can stand in for it.
#include "cli/launcher/libgomp.h"

#include <string.h>

#include "cli/common/errors.h"
#include "cli/common/messages.h"
#include "cli/launcher/linkage.h"
#include "llvm.h"

#define LIBGOMP "libgomp"

static const char *find_library(const GPtrArray *paths, const char *prefix)
{
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        if (g_str_has_prefix(name, prefix))
            return paths->pdata[i];
    }
    return NULL;
}

static bool has_tool_interface(const GPtrArray *libraries)
{
    return find_library(libraries, "libomp.") || find_library(libraries, "libomp-") ||
           find_library(libraries, "libiomp5.");
}

static bool uses_libgomp(const char *path)
{
    g_autoptr(GPtrArray) imports = ldc_linkage_imports(path, LIBGOMP);
    return imports->len > 0;
}

static const char *find_user(const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        if (uses_libgomp(paths->pdata[i]))
            return paths->pdata[i];
    }
    return NULL;
}

// libomp has some of these, but those of offload do nothing, and the others end the program where
// they are called for `scan` or a conditional `lastprivate`.
static bool is_hollow(const char *symbol)
{
    return g_regex_match_simple("^GOMP_(target|offload|teams4?@|sections2_start@|"
                                "loop_(ull_)?(ordered_|doacross_)?start@)",
                                symbol, 0, 0);
}

// A call that libomp lacks would go to libgomp, which knows nothing of libomp's threads.
static bool is_served(const char *path, GPtrArray *offered, GError **error)
{
    g_autoptr(GPtrArray) imports = ldc_linkage_imports(path, LIBGOMP);
    for (guint i = 0; i < imports->len; i++) {
        const char *symbol = imports->pdata[i];
        if (is_hollow(symbol) ||
            !g_ptr_array_find_with_equal_func(offered, symbol, g_str_equal, NULL))
            return ldc_fail(error,
                            "--libomp is not safe here: '%s' calls %s, which LLVM's libomp does "
                            "not implement in full; build it with clang -fopenmp",
                            path, symbol);
    }
    return true;
}

// libgomp is still loaded. Given one of these, it ties the first thread to one place, and libomp
// then takes that for the whole machine.
static bool leaves_threads_unbound(GError **error)
{
    static const char *const names[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_getenv(names[i]);
        if (value && g_ascii_strcasecmp(value, "false") == 0)
            return true;
        if (value && *value)
            return ldc_fail(error,
                            "--libomp is not safe with %s: both runtimes would bind the threads; "
                            "use KMP_AFFINITY in its place",
                            names[i]);
    }
    return true;
}

bool ldc_libgomp_can_replace(const char *command, GError **error)
{
    // The attempt to start it will say what is wrong.
    g_autofree char *program = g_find_program_in_path(command);
    if (!program)
        return true;
    g_autoptr(GPtrArray) files = ldc_linkage_libraries(program, NULL, error);
    if (!files)
        return false;
    g_ptr_array_insert(files, 0, g_strdup(program));
    if (!find_user(files))
        return ldc_fail(error,
                        has_tool_interface(files)
                            ? "'%s' runs on libomp already; leave out --libomp"
                            : "--libomp: '%s' is not linked to libgomp, and what it starts or "
                              "loads cannot be checked; name the OpenMP program itself",
                        command);
    g_autoptr(GPtrArray) preloaded = ldc_linkage_libraries(program, LDC_LIBOMP, error);
    if (!preloaded)
        return false;
    const char *libomp = find_library(preloaded, LDC_LIBOMP);
    if (!libomp)
        return ldc_fail(error, "--libomp needs " LDC_LIBOMP "; install libomp-" LDC_LLVM_VERSION
                               "-dev, or add its folder to LD_LIBRARY_PATH");
    g_autoptr(GPtrArray) offered = ldc_linkage_exports(libomp);
    for (guint i = 0; i < files->len; i++) {
        if (!is_served(files->pdata[i], offered, error))
            return false;
    }
    return leaves_threads_unbound(error);
}

#ifdef LDCHECKER_OPENMP
enum { HAS_OMPT_TOOL = true };
#else
enum { HAS_OMPT_TOOL = false };
#endif

void ldc_libgomp_tell(const char *command, bool has_no_calls)
{
    g_autofree char *program = g_find_program_in_path(command);
    const char *user = program && uses_libgomp(program) ? command : NULL;
    g_autoptr(GPtrArray) libraries =
        program && (user || has_no_calls) ? ldc_linkage_libraries(program, NULL, NULL) : NULL;
    if (libraries && has_tool_interface(libraries)) {
        if (has_no_calls && !HAS_OMPT_TOOL)
            ldc_say("'%s' is linked to libomp, but this ldchecker was built without omp-tools.h, "
                    "and so records no OpenMP",
                    command);
        else if (has_no_calls)
            ldc_say("'%s' is linked to libomp, which tells nothing if OMP_TOOL turns tools off, "
                    "or if the program has ThreadSanitizer or its own ompt_start_tool",
                    command);
        return;
    }
    if (!user && libraries && find_library(libraries, LIBGOMP))
        user = find_user(libraries);
    if (user)
        ldc_say("'%s' uses GCC's libgomp, which has no OMPT, so its OpenMP events are not "
                "recorded; try --libomp, or build with clang -fopenmp",
                user);
}
