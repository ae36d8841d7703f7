// Interposes the entry points of LLVM's offload runtime, to learn what OMPT does not report.
#include "preload/core/libraries.h"
#include "preload/core/settings.h"
#include "preload/openmp/offload.h"
#include "preload/openmp/tables.h"
#include "preload/openmp/watch/target_tasks.h"
#include "preload/process/imports.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLER __builtin_return_address(0)

// llvm::sys::DynamicLibrary::getPermanentLibrary(const char *, std::string *)
#define OPEN_LIBRARY                                                                            \
    "_ZN4llvm3sys14DynamicLibrary19getPermanentLibraryEPKcPNSt7__cxx1112basic_stringIcSt11char" \
    "_traitsIcESaIcEEE"

struct source {
    int32_t reserved[4];
    const char *place;
};

struct kernel_arguments {
    uint32_t version, count;
    void **bases, **begins;
    int64_t *sizes, *types;
    const char **names;
    void **mappers;
    uint64_t trip_count;
    uint64_t flags; // from version 2 on
};

// A library that was opened by hand has its runtime outside the global scope.
static void *find_next(_Atomic(void *) *known, const char *name, const void *caller)
{
    static _Atomic(void *) runtime; // a handle that keeps it loaded
    if (*known)
        return *known;
    void *function = dlsym(RTLD_NEXT, name), *library = function ? NULL : libraries_open_at(caller);
    if (library) {
        function = dlsym(library, name);
        dlclose(library);
    }
    Dl_info info;
    // After a tail call, the caller is not the library that has the runtime.
    if (!function ||
        (dladdr(function, &info) && strcmp(info.dli_fname, libraries_shim_path()) == 0))
        function = runtime ? dlsym(runtime, name) : NULL;
    if (!function) {
        fprintf(stderr, "ldchecker: the program calls %s, which no library of its has\n", name);
        abort();
    }
    runtime = libraries_open_at(function);
    dlerror();
    *known = function;
    return function;
}

#define FIND_NEXT(name)           \
    static _Atomic(void *) known; \
    __typeof__(name) *next = find_next(&known, #name, CALLER)

static void *(*open_library)(const char *name, void *error);
static const char *host_runtime;

static void *open_library_by_path(const char *name, void *error)
{
    return open_library(name && strcmp(name, "libomp.so") == 0 ? host_runtime : name, error);
}

// The offload runtime finds the tool by opening "libomp.so". That name is seldom on the library
// path, and without it the runtime reports nothing. So this makes it open the libomp that it is
// linked with instead.
static void connect_runtimes(const void *function)
{
    static atomic_flag is_done;
    // A tool of the program's own gets no more events than it would without the shim.
    void *runtime = atomic_flag_test_and_set(&is_done) || openmp_awaits_other_tool()
                        ? NULL
                        : libraries_open_at(function);
    Dl_info info;
    if (runtime && dladdr(dlsym(runtime, "ompt_libomp_connect"), &info) &&
        (open_library = dlsym(runtime, OPEN_LIBRARY))) {
        host_runtime = info.dli_fname;
        imports_redirect("libomptarget.so", &(struct import){OPEN_LIBRARY, open_library_by_path},
                         1);
    }
    dlerror();
}

static void forget(const struct table_entry *entry)
{
    if (entry->size)
        mappings_forget_variable(WORD(entry->address));
    else
        regions_forget(entry->address);
}

// The debug information has no line for these calls, but under -g the compiler passes a text that
// names it. The site is then that text's address plus 1, which a reader knows to look up.
static struct construct locate(const struct source *source, const void *caller)
{
    const char *place = source ? source->place : NULL;
    bool is_known = place && place[0] == ';' && strcmp(place, ";unknown;unknown;0;0;;") != 0;
    return (struct construct){.site = is_known ? place + 1 : caller,
                              .place = is_known ? place : NULL};
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's names

EXPORT void __tgt_register_lib(const struct images *images);
void __tgt_register_lib(const struct images *images)
{
    FIND_NEXT(__tgt_register_lib);
    connect_runtimes(next);
    static atomic_flag has_warned;
    if (!tables_add(images) && !atomic_flag_test_and_set(&has_warned))
        fputs("ldchecker: a table of OpenMP offload entries has an unknown layout, so its `declare "
              "target` variables are not followed, and its regions have names only under -g\n",
              stderr);
    next(images);
    if (settings.is_deep)
        target_tasks_adopt(images, next);
}

EXPORT void __tgt_unregister_lib(const struct images *images);
void __tgt_unregister_lib(const struct images *images)
{
    static _Atomic(void *) known;
    __typeof__(__tgt_unregister_lib) *next = find_next(&known, __func__, images);
    next(images);
    tables_remove(images, forget);
    mappings_record_leftovers();
}

#define COMPONENT_PARAMETERS \
    void *mapper, void *base, void *begin, int64_t size, int64_t type, void *name

EXPORT void __tgt_push_mapper_component(COMPONENT_PARAMETERS);
void __tgt_push_mapper_component(COMPONENT_PARAMETERS)
{
    FIND_NEXT(__tgt_push_mapper_component);
    offload_add_item(WORD(begin), type);
    next(mapper, base, begin, size, type, name);
}

#define KERNEL_PARAMETERS                                                                      \
    const struct source *source, int64_t device, int32_t teams, int32_t threads, void *region, \
        struct kernel_arguments *arguments

EXPORT int __tgt_target_kernel(KERNEL_PARAMETERS);
int __tgt_target_kernel(KERNEL_PARAMETERS)
{
    FIND_NEXT(__tgt_target_kernel);
    struct construct construct = locate(source, CALLER);
    construct.region = region;
    construct.is_deferred = arguments->version >= 2 && arguments->flags & 1;
    construct.count = arguments->count;
    construct.bases = arguments->bases;
    construct.begins = arguments->begins;
    construct.sizes = arguments->sizes;
    construct.types = arguments->types;
    construct.names = arguments->names;
    construct.mappers = arguments->mappers;
    const struct construct *outer = construct_set_current(&construct);
    int status = next(source, device, teams, threads, region, arguments);
    construct_set_current(outer);
    return status;
}

#define DATA_PARAMETERS                                                                      \
    const struct source *source, int64_t device, int32_t count, void **bases, void **begins, \
        int64_t *sizes, int64_t *types, const char **names, void **mappers
#define DATA_ARGUMENTS source, device, count, bases, begins, sizes, types, names, mappers
#define DEPENDENCE_PARAMETERS int32_t waited, void *waits, int32_t unaliased, void *unaliased_waits

#define DATA_ENTRY(name, defers, parameters, arguments)                    \
    EXPORT void name parameters;                                           \
    void name parameters                                                   \
    {                                                                      \
        FIND_NEXT(name);                                                   \
        struct construct construct = locate(source, CALLER);               \
        construct.is_deferred = defers;                                    \
        construct.count = (uint32_t)count;                                 \
        construct.bases = bases;                                           \
        construct.begins = begins;                                         \
        construct.sizes = sizes;                                           \
        construct.types = types;                                           \
        construct.names = names;                                           \
        construct.mappers = mappers;                                       \
        const struct construct *outer = construct_set_current(&construct); \
        next arguments;                                                    \
        construct_set_current(outer);                                      \
    }

#define DATA_ENTRIES(verb)                                                                    \
    DATA_ENTRY(__tgt_target_data_##verb##_mapper, false, (DATA_PARAMETERS), (DATA_ARGUMENTS)) \
    DATA_ENTRY(__tgt_target_data_##verb##_nowait_mapper, true,                                \
               (DATA_PARAMETERS, DEPENDENCE_PARAMETERS),                                      \
               (DATA_ARGUMENTS, waited, waits, unaliased, unaliased_waits))

DATA_ENTRIES(begin)
DATA_ENTRIES(end)
DATA_ENTRIES(update)

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

EXPORT void *omp_get_mapped_ptr(const void *host, int device);
void *omp_get_mapped_ptr(const void *host, int device)
{
    FIND_NEXT(omp_get_mapped_ptr);
    void *address = next(host, device);
    mappings_expose(WORD(address));
    return address;
}
