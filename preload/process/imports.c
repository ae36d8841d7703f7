// Rewrites entries of a loaded library's global offset table and dynamic section.
#include "preload/process/imports.h"

#include "preload/core/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_LIBRARIES = 1024 };

struct request {
    const char *library;
    const struct import *imports;
    size_t count;
    bool drops_destructors;
    bool is_path;            // `library` is a whole one
    const void *former;      // with a path
    const uintptr_t *biases; // in place of `library`: the calls of those that were loaded at these
    size_t bias_count;
    bool has_changed;
};

// glibc has already added the load address to the tags that are addresses.
static uintptr_t value_of(const ElfW(Dyn) * dynamic, ElfW(Sxword) tag)
{
    while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag)
        dynamic++;
    return dynamic->d_tag == tag ? dynamic->d_un.d_ptr : 0;
}

// The relative relocations come first, and are most of them.
static size_t first_with_symbol(const ElfW(Dyn) * dynamic, ElfW(Sxword) list_tag)
{
    return list_tag == DT_RELA ? value_of(dynamic, DT_RELACOUNT) : 0;
}

static bool is_in_offset_table(const ElfW(Rela) * relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    return type != R_X86_64_64 && type != R_AARCH64_ABS64;
}

static void rewrite(struct request *request, uintptr_t bias, const ElfW(Dyn) * dynamic,
                    ElfW(Sxword) list_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Sym) *symbols = (const void *)value_of(dynamic, DT_SYMTAB);
    const char *names = (const char *)value_of(dynamic, DT_STRTAB);
    const ElfW(Rela) *list = (const void *)value_of(dynamic, list_tag);
    if (!symbols || !names || !list)
        return;
    size_t count = request->count ? value_of(dynamic, size_tag) / sizeof *list : 0;
    for (size_t i = first_with_symbol(dynamic, list_tag); i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(list[i].r_info)];
        const char *name = names + symbol->st_name;
        // Where a program for a fixed address takes a function's address, its own stub stands for
        // the function in every library. The replacement's call would then come back to it.
        if (request->biases && symbol->st_shndx == SHN_UNDEF && symbol->st_value)
            continue;
        void **place = (void **)(bias + list[i].r_offset);
        for (size_t j = 0; j < request->count; j++) {
            if (strcmp(name, request->imports[j].name) != 0 ||
                *place == request->imports[j].replacement ||
                (request->biases && libraries_is_in_shim(*place)) ||
                (request->is_path && !is_in_offset_table(&list[i]) && *place != request->former))
                continue;
            __atomic_store_n(place, request->imports[j].replacement, __ATOMIC_RELEASE);
            request->has_changed = true;
        }
    }
}

static bool is_asked_for(const struct request *request, const struct dl_phdr_info *info)
{
    for (size_t i = 0; i < request->bias_count; i++) {
        if (request->biases[i] == info->dlpi_addr)
            return !libraries_is_in_shim(info->dlpi_phdr);
    }
    if (request->is_path)
        return strcmp(info->dlpi_name, request->library) == 0;
    return request->library &&
           strncmp(basename(info->dlpi_name), request->library, strlen(request->library)) == 0;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct request *request = data;
    if (!is_asked_for(request, info))
        return 0;
    ElfW(Dyn) *dynamic = NULL;
    uintptr_t page_mask = -(uintptr_t)getpagesize(), read_only = 0, read_only_end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC && segment->p_flags & PF_W)
            dynamic = (void *)start;
        if (segment->p_type == PT_GNU_RELRO) {
            read_only = start & page_mask;
            read_only_end = (start + segment->p_memsz) & page_mask;
        }
    }
    if (!dynamic ||
        mprotect((void *)read_only, read_only_end - read_only, PROT_READ | PROT_WRITE) != 0)
        return 0;
    rewrite(request, info->dlpi_addr, dynamic, DT_JMPREL, DT_PLTRELSZ);
    if (!request->biases)
        rewrite(request, info->dlpi_addr, dynamic, DT_RELA, DT_RELASZ);
    for (; request->drops_destructors && dynamic->d_tag != DT_NULL; dynamic++) {
        if (dynamic->d_tag == DT_FINI_ARRAYSZ)
            dynamic->d_un.d_val = 0;
    }
    mprotect((void *)read_only, read_only_end - read_only, PROT_READ);
    return !request->biases;
}

struct listing {
    import_taker *take;
    void *data;
    size_t index;
};

static void list(const struct listing *listing, const char *path, const ElfW(Dyn) * dynamic,
                 ElfW(Sxword) list_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Sym) *symbols = (const void *)value_of(dynamic, DT_SYMTAB);
    const char *names = (const char *)value_of(dynamic, DT_STRTAB);
    const ElfW(Rela) *relocations = (const void *)value_of(dynamic, list_tag);
    size_t count = symbols && relocations ? value_of(dynamic, size_tag) / sizeof *relocations : 0;
    for (size_t i = first_with_symbol(dynamic, list_tag); i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
            listing->take(listing->index, path, names + symbol->st_name, listing->data);
    }
}

static int list_library(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct listing *listing = data;
    for (size_t i = 0; listing->take && i < info->dlpi_phnum; i++) {
        // In a dynamic section that cannot be written, as the vDSO's, addresses are still relative.
        if (info->dlpi_phdr[i].p_type != PT_DYNAMIC || !(info->dlpi_phdr[i].p_flags & PF_W))
            continue;
        const ElfW(Dyn) *dynamic = (const void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
        list(listing, info->dlpi_name, dynamic, DT_JMPREL, DT_PLTRELSZ);
        list(listing, info->dlpi_name, dynamic, DT_RELA, DT_RELASZ);
    }
    listing->index++;
    return 0;
}

void imports_list(import_taker *take, void *data)
{
    dl_iterate_phdr(list_library, &(struct listing){take, data, 0});
}

size_t imports_count_libraries(void)
{
    struct listing listing = {0};
    dl_iterate_phdr(list_library, &listing);
    return listing.index;
}

static int read_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

unsigned long long imports_count_loads(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    return loads;
}

bool imports_redirect_in(const char *path, const struct import *import, const void *former)
{
    struct request request = {path, import, 1, .is_path = true, .former = former};
    dl_iterate_phdr(visit, &request);
    return request.has_changed;
}

// Two threads must not change the protection of the same pages at once. dl_iterate_phdr() prevents
// that, as it holds the dynamic linker's lock.
bool imports_redirect(const char *library, const struct import *imports, size_t count)
{
    return dl_iterate_phdr(visit, &(struct request){library, imports, .count = count});
}

struct biases {
    size_t count;
    uintptr_t items[MAX_LIBRARIES];
};

static int add_bias(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct biases *biases = data;
    biases->items[biases->count++] = info->dlpi_addr;
    return biases->count == MAX_LIBRARIES;
}

void imports_redirect_calls(const struct import *imports, size_t count)
{
    struct biases biases = {0};
    dl_iterate_phdr(add_bias, &biases);
    // A library is listed before it is relocated. dladdr() waits for a dlopen() that is under way.
    dladdr(&biases, &(Dl_info){0});
    dl_iterate_phdr(visit, &(struct request){NULL, imports, count, .biases = biases.items,
                                             .bias_count = biases.count});
}

bool imports_drop_destructors(const char *library)
{
    return dl_iterate_phdr(visit, &(struct request){library, .drops_destructors = true});
}
