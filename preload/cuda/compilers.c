// A cubin is known by its hash, since programs copy it before they load it.
#include "preload/cuda/compilers.h"

#include "preload/core/libraries.h"
#include "preload/core/lock.h"
#include "preload/cuda/call.h"
#include "preload/cuda/images.h"
#include "preload/process/lookups.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_KEPT = 32, NVJITLINK_INPUT_PTX = 2 };

// By the hash of a cubin, or by a linker's handle.
static struct kept {
    uint64_t key;
    char *ptx; // NULL for a linker whose PTX will not do
} kept[MAX_KEPT];
static lock_t lock;

// Takes over the text.
static void keep(uint64_t key, char *ptx)
{
    static size_t count;
    lock_take(&lock);
    struct kept *entry = kept;
    while (entry < kept + MAX_KEPT && entry->key != key)
        entry++;
    entry = entry < kept + MAX_KEPT ? entry : &kept[count++ % MAX_KEPT];
    free(entry->ptx);
    *entry = (struct kept){key, ptx};
    lock_drop(&lock);
}

static char *copy_kept(uint64_t key)
{
    char *ptx = NULL;
    lock_take(&lock);
    for (size_t i = 0; i < MAX_KEPT && !ptx; i++)
        ptx = kept[i].key == key && kept[i].ptx ? strdup(kept[i].ptx) : NULL;
    lock_drop(&lock);
    return ptx;
}

static void keep_for_cubin(const void *cubin, char *ptx)
{
    size_t size = ptx && *ptx ? images_measure_cubin(cubin) : 0;
    if (size)
        keep(XXH3_64bits(cubin, size), ptx);
    else
        free(ptx);
}

char *compilers_find_ptx(const void *image)
{
    size_t size = images_measure_cubin(image);
    return size && kept[0].key ? copy_kept(XXH3_64bits(image, size)) : NULL;
}

static void compiled(struct cuda_call *call)
{
    void *program = ARGUMENT(void *, call, 0);
    void *library = call->status == 0 ? libraries_open_at(call->real) : NULL;
    if (!library)
        return;
    int (*get_size)(void *, size_t *) = lookups_find(library, "nvrtcGetPTXSize");
    int (*get)(void *, char *) = lookups_find(library, "nvrtcGetPTX");
    size_t size = 0, cubin_size = 0;
    int (*get_cubin_size)(void *, size_t *) = lookups_find(library, "nvrtcGetCUBINSize");
    // For a virtual architecture the call succeeds, and writes nothing.
    bool has_both = get_size && get && get_cubin_size &&
                    get_cubin_size(program, &cubin_size) == 0 && cubin_size &&
                    get_size(program, &size) == 0 && size <= MAX_PTX_BYTES;
    char *ptx = has_both ? calloc(1, size + 1) : NULL;
    if (ptx)
        get(program, ptx);
    keep_for_cubin(ARGUMENT(const void *, call, 1), ptx);
    dlclose(library);
}

// A linker starts with an empty text. `variant` is the index of the place for its handle.
static void linker_made(struct cuda_call *call)
{
    if (call->status == 0)
        keep(*ARGUMENT(uint64_t *, call, call->handler->variant), strdup(""));
}

// Only one input may have kernels, as the lines and the local names of two would clash. `variant`
// is the linker's number for PTX.
static void input_added(struct cuda_call *call)
{
    const char *text = ARGUMENT(const char *, call, 2);
    size_t size = call->words[3];
    if (call->status != 0 || ARGUMENT(unsigned, call, 1) != call->handler->variant ||
        !memmem(text, size, ".entry", strlen(".entry")))
        return;
    char *earlier = copy_kept(call->words[0]);
    keep(call->words[0],
         earlier && !*earlier && size <= MAX_PTX_BYTES ? strndup(text, size) : NULL);
    free(earlier);
}

// The driver's linker gives a pointer to its cubin, and nvJitLink copies it.
static void linked(struct cuda_call *call)
{
    if (call->status == 0 && call->words[1])
        keep_for_cubin(call->handler->variant ? *ARGUMENT(void **, call, 1)
                                              : ARGUMENT(void *, call, 1),
                       copy_kept(call->words[0]));
}

const struct handler compiler_handlers[] = {
    {"nvrtcGetCUBIN", NULL, compiled, 0},
    {"nvJitLinkCreate", NULL, linker_made, 0},
    {"__nvJitLinkCreate_*", NULL, linker_made, 0},
    {"nvJitLinkAddData", NULL, input_added, NVJITLINK_INPUT_PTX},
    {"__nvJitLinkAddData_*", NULL, input_added, NVJITLINK_INPUT_PTX},
    {"nvJitLinkGetLinkedCubin", NULL, linked, false},
    {"__nvJitLinkGetLinkedCubin_*", NULL, linked, false},
    {"cuLinkCreate_v2", NULL, linker_made, 3},
    {"cuLinkAddData_v2", NULL, input_added, CU_JIT_INPUT_PTX},
    {"cuLinkComplete", NULL, linked, true},
    {0},
};

bool compilers_know(const char *symbol)
{
    return symbol[0] != 'c' && handlers_find(compiler_handlers, symbol);
}
