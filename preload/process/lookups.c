// The shim's dlsym(), and the patching of imports.
#include "preload/process/lookups.h"

#include "preload/core/isolation.h"
#include "preload/core/libraries.h"
#include "preload/core/recorder.h"
#include "preload/process/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#define OLDEST_DLSYM "GLIBC_2.2.5"
#else
#define OLDEST_DLSYM "GLIBC_2.17"
#endif

// The linker defines these.
extern const struct lookup_route *const first_route[] __asm__("__start_ldchecker_lookups");
extern const struct lookup_route *const end_of_routes[] __asm__("__stop_ldchecker_lookups");

typedef void *dlsym_function(void *, const char *);

UNSANITIZED static dlsym_function *next_dlsym(void)
{
    static _Atomic(dlsym_function *) next;
    if (!next)
        next = dlvsym(RTLD_NEXT, "dlsym", OLDEST_DLSYM);
    return next;
}

void *lookups_find(void *handle, const char *name)
{
    void *function = next_dlsym()(handle, name);
    __asm__ volatile(""); // no tail call, so that RTLD_NEXT counts from the shim
    return function;
}

static bool is_shims_own(const void *function)
{
    Dl_info info;
    return function && dladdr(function, &info) && info.dli_fname == libraries_shim_path();
}

// A library that Python opened has its dependencies outside the global scope.
static void *find_in_dependencies(const char *name, const void *caller)
{
    void *library = libraries_open_at(caller), *function = NULL;
    if (library) {
        function = lookups_find(library, name);
        dlclose(library);
    }
    return is_shims_own(function) ? NULL : function;
}

// What the code at `caller` would get by this name without the shim, or NULL.
static void *find_next(const char *name, const void *caller)
{
    void *function = lookups_find(RTLD_NEXT, name);
    return function ? function : find_in_dependencies(name, caller);
}

__attribute__((noinline)) static void *look_up(void *handle, const char *name,
                                               const struct lookup_route *route, const void *caller)
{
    void *function = lookups_find(handle, name);
    // A program may use dlsym() to test whether an interface is there. The shim's own symbol must
    // not make it seem so.
    bool is_own = is_shims_own(function);
    void *next =
        is_own || (!function && handle == RTLD_DEFAULT) ? find_next(name, caller) : function;
    if (!next) {
        lookups_find(is_own ? RTLD_NEXT : handle, name); // fails, for dlerror() to tell
        return NULL;
    }
    void *wrapper = is_own ? function : route->wrap(name, next);
    dlerror();
    return wrapper ? wrapper : next;
}

UNSANITIZED static const struct lookup_route *find_route(const char *name)
{
    for (const struct lookup_route *const *route = first_route; route != end_of_routes; route++) {
        if ((*route)->knows(name))
            return *route;
    }
    return NULL;
}

static atomic_bool is_ready;
static _Atomic size_t first_deep = SIZE_MAX; // the index of the first library that may be bound so

void lookups_expect_deep_binding(void)
{
    size_t none = SIZE_MAX;
    atomic_compare_exchange_strong(&first_deep, &none, imports_count_libraries());
}

struct wanted {
    struct wanted *next;
    char *name;
    char path[];
};

static void note_import(size_t index, const char *path, const char *name, void *data)
{
    struct wanted **list = data;
    const struct lookup_route *route = find_route(name);
    bool is_wanted =
        route ? route->patches_imports : index >= first_deep && strcmp(name, "dlsym") == 0;
    struct wanted *import =
        is_wanted ? malloc(sizeof *import + strlen(path) + strlen(name) + 2) : NULL;
    if (!import)
        return;
    import->name = stpcpy(import->path, path) + 1;
    memcpy(import->name, name, strlen(name) + 1);
    import->next = *list;
    *list = import;
}

// Any lookup waits for a library that another thread is still loading. Returns NULL where the
// function is missing, or is a variable. A program that takes a function's address has a stub for
// it, which would lead back to the patched import.
static void *find_function(const struct wanted *import)
{
    void *function = lookups_find(RTLD_DEFAULT, import->name);
    void *library =
        function || !*import->path ? NULL : dlopen(import->path, RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        function = lookups_find(library, import->name);
        dlclose(library);
    }
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (!function || !dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return NULL;
    return symbol->st_shndx == SHN_UNDEF ? lookups_find(RTLD_NEXT, import->name) : function;
}

static bool patch(const struct wanted *wanted)
{
    const struct lookup_route *route = find_route(wanted->name);
    void *function = route ? find_function(wanted) : lookups_find(RTLD_NEXT, "dlsym");
    const struct import import = {wanted->name, !route     ? (void *)dlsym
                                                : function ? route->wrap(wanted->name, function)
                                                           : NULL};
    return import.replacement && imports_redirect_in(wanted->path, &import, function) && route;
}

// Nothing is looked up while the list is made, as that would take the dynamic linker's locks in the
// wrong order.
__attribute__((noinline)) bool lookups_adopt(void)
{
    static _Atomic unsigned long long seen;
    static _Thread_local bool is_busy;
    unsigned long long loads = is_busy ? 0 : imports_count_loads();
    if (is_busy || seen == loads)
        return false;
    ISOLATED;
    is_busy = true;
    struct wanted *list = NULL;
    bool has_patched = false;
    imports_list(note_import, (void *)&list);
    for (struct wanted *import; (import = list); free(import)) {
        list = import->next;
        has_patched |= patch(import);
    }
    dlerror();
    seen = loads;
    is_busy = false;
    return has_patched;
}

__attribute__((constructor)) static void adopt_first_libraries(void)
{
    lookups_adopt();
    is_ready = true;
}

// A sanitizer or an allocator calls this long before the constructors run.
UNSANITIZED EXPORT void *dlsym(void *restrict handle, const char *restrict name)
{
    if (is_ready && handle != RTLD_NEXT)
        lookups_adopt();
    const struct lookup_route *route = handle == RTLD_NEXT ? NULL : find_route(name);
    if (route)
        return look_up(handle, name, route, __builtin_return_address(0));
    // A tail call: the real dlsym finds the scope of RTLD_NEXT by its return address.
    return next_dlsym()(handle, name);
}
