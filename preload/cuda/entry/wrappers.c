// Each function that is looked up or imported gets the next wrapper of a pool. The shim exports
// none of the driver's names, since programs give those to variables too, and test for them as weak
// symbols.
#include "preload/cuda/entry/wrappers.h"

#include "preload/core/isolation.h"
#include "preload/core/lock.h"
#include "preload/cuda/compilers.h"
#include "preload/cuda/entry/dispatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The latest release whose functions are all in cuda_functions.txt.
enum { KNOWN_RELEASE = 13000, MAX_NAME = 128 };

struct symbol {
    const char *name, *version;
    enum trace_function function;
    int since;
    bool is_per_thread;
};

#define SYMBOL_ROW(symbol, function, version, since, is_per_thread) \
    {#symbol, version, TRACE_FUNCTION_##function, since, is_per_thread},
static const struct symbol symbols[] = {CUDA_SYMBOLS(SYMBOL_ROW)};

#define NAME_ROW(name) #name,
static const char *const unwrapped[] = {CUDA_UNWRAPPED(NAME_ROW)};

// A row of either table begins with its name.
static int compare_names(const void *name, const void *row)
{
    return strcmp(name, *(const char *const *)row);
}

static const struct symbol *find_symbol(const char *name)
{
    return bsearch(name, symbols, LENGTH(symbols), sizeof *symbols, compare_names);
}

bool wrappers_want(const char *symbol)
{
    char stem[MAX_NAME];
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(symbol, "_"), symbol);
    return !bsearch(stem, unwrapped, LENGTH(unwrapped), sizeof *unwrapped, compare_names);
}

// The wrappers only set this and leave by a tail call, which keeps each to a few bytes.
static _Thread_local struct binding *entered;

#define WORD_ARGUMENT(index) word##index

// The words beyond a function's own are in its caller's frame, where a sanitizer forbids reading.
UNSANITIZED __attribute__((noinline)) static CUresult enter(ANY_PARAMETERS)
{
    return dispatch_call(entered, (uint64_t[]){WORDS(WORD_ARGUMENT)}, real0, real1);
}

// clang-format off
#define TIMES_4(M, n) M(n##0) M(n##1) M(n##2) M(n##3)
#define TIMES_16(M, n) TIMES_4(M, n##0) TIMES_4(M, n##1) TIMES_4(M, n##2) TIMES_4(M, n##3)
#define TIMES_64(M, n) TIMES_16(M, n##0) TIMES_16(M, n##1) TIMES_16(M, n##2) TIMES_16(M, n##3)
#define TIMES_256(M, n) TIMES_64(M, n##0) TIMES_64(M, n##1) TIMES_64(M, n##2) TIMES_64(M, n##3)
#define POOL(M) TIMES_256(M, 0) TIMES_256(M, 1) TIMES_256(M, 2) TIMES_256(M, 3)
// clang-format on

#define POOL_INDEX(number) POOLED_##number,
enum { POOL(POOL_INDEX) POOL_SIZE };
static struct binding pool[POOL_SIZE];

#define POOLED(number)                                          \
    UNSANITIZED static CUresult pooled_##number(ANY_PARAMETERS) \
    {                                                           \
        entered = &pool[POOLED_##number];                       \
        return enter(WORDS(WORD_ARGUMENT), real0, real1);       \
    }
POOL(POOLED)

#define POOL_ROW(number) pooled_##number,
static any_function *const pooled[] = {POOL(POOL_ROW)};

static void wrap_result(struct cuda_call *call);

// `symbol` is NULL for a name that is not the driver's, or is not known.
static void bind(struct binding *binding, const char *name, const struct symbol *symbol)
{
    static const struct handler lookup = {"", NULL, wrap_result, 0};
    binding->name = symbol ? symbol->version : name;
    binding->function = symbol                 ? symbol->function
                        : compilers_know(name) ? TRACE_FUNCTION_none
                                               : TRACE_FUNCTION_cuUnknown;
    binding->is_per_thread = symbol && symbol->is_per_thread;
    if (binding->function == TRACE_FUNCTION_cuGetProcAddress) {
        binding->handler = &lookup;
        binding->handling = HANDLING_SILENT;
    }
    dispatch_prepare(binding);
}

static void *take_from_pool(const char *name, const struct symbol *symbol, void *function,
                            bool is_for_runtime)
{
    static lock_t lock;
    static size_t used;
    ISOLATED;
    struct binding wanted = {.is_for_runtime = is_for_runtime};
    bind(&wanted, name, symbol);
    size_t i = 0;
    lock_take(&lock);
    while (i < used && (pool[i].real != function || pool[i].is_for_runtime != is_for_runtime ||
                        strcmp(pool[i].name, wanted.name) != 0))
        i++;
    if (i == used && i < POOL_SIZE && (symbol || (wanted.name = strdup(name)))) {
        pool[used++] = wanted;
        pool[i].real = function;
    }
    bool has_wrapper = i < used;
    lock_drop(&lock);
    if (!has_wrapper)
        cuda_record_blindness();
    return has_wrapper ? pooled[i] : NULL;
}

void *wrappers_wrap(const char *symbol, void *function)
{
    return take_from_pool(symbol, find_symbol(symbol), function, false);
}

// The symbol that cuGetProcAddress gives for a name in that release, or NULL.
static const struct symbol *choose_symbol(const char *name, int release, bool is_per_thread)
{
    const struct symbol *first = find_symbol(name), *chosen = first;
    for (const struct symbol *symbol = first; first && symbol < symbols + LENGTH(symbols) &&
                                              strncmp(symbol->name, name, strlen(name)) == 0;
         symbol++) {
        if (symbol->function == first->function && symbol->since <= release &&
            symbol->since >= chosen->since && (is_per_thread || !symbol->is_per_thread))
            chosen = symbol;
    }
    return chosen;
}

// After cuGetProcAddress. For a later release, it may give a version that is not known.
static void wrap_result(struct cuda_call *call)
{
    const char *name = ARGUMENT(const char *, call, 0);
    void **place = ARGUMENT(void **, call, 1), *known = NULL;
    int release = ARGUMENT(int, call, 2);
    if (call->status != CUDA_SUCCESS || !place || !*place || !wrappers_want(name))
        return;
    if (release > KNOWN_RELEASE)
        ((CUresult(*)(const char *, void **, int, uint64_t, void *))call->real)(
            name, &known, KNOWN_RELEASE, call->words[3], NULL);
    const struct symbol *symbol =
        release <= KNOWN_RELEASE || known == *place
            ? choose_symbol(name, release,
                            call->words[3] & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
            : NULL;
    void *wrapper = take_from_pool(name, symbol, *place, true);
    if (wrapper)
        *place = wrapper;
}
