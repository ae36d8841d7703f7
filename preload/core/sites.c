// The table of call sites, and the search for a site's module and build id.
#include "preload/core/sites.h"

#include "preload/core/isolation.h"
#include "preload/core/libraries.h"
#include "preload/core/rank.h"
#include "preload/core/recorder.h"
#include "tracepoints/runtimes.h"

#include <elf.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLLISIONS = 64, MAX_BUILD_ID = 64 };

struct site sites_table[1 << SITES_TABLE_BITS];

const struct interpreter *sites_interpreter;

struct module {
    uintptr_t address; // the one looked for
    uintptr_t bias;
    const char *path;
    bool is_shared, is_interpreter;
    char build_id[2 * MAX_BUILD_ID + 1];
};

static void read_build_id(struct module *module, const ElfW(Phdr) * segment)
{
    size_t padding = segment->p_align == 8 ? 7 : 3;
    const unsigned char *notes = (const unsigned char *)(module->bias + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t description = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note->n_descsz <= MAX_BUILD_ID) {
            for (size_t i = 0; i < note->n_descsz; i++)
                snprintf(module->build_id + 2 * i, 3, "%02x", notes[description + i]);
        }
        at = (description + note->n_descsz + padding) & ~padding;
    }
}

static bool holds(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD &&
            address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static int match_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct module *module = data;
    if (!holds(info, module->address))
        return 0;
    const ElfW(Phdr) *end = info->dlpi_phdr + info->dlpi_phnum;
    module->is_shared = *info->dlpi_name;
    module->is_interpreter = sites_interpreter->code && holds(info, WORD(sites_interpreter->code));
    module->bias = info->dlpi_addr;
    module->path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < end; segment++) {
        if (segment->p_type == PT_NOTE)
            read_build_id(module, segment);
    }
    return 1;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

static uint64_t hash_module(const struct module *module)
{
    return hash_text(hash_text(module->bias, module->path), module->build_id) | 1;
}

static void announce(struct site *site)
{
    ISOLATED;
    rank_look_again();
    struct module module = {.address = atomic_load(&site->address)};
    if (dl_iterate_phdr(match_module, &module)) {
        static const char *const loaders[] = {"libOpenCL", "libcuda.so", NULL};
        site->in_loader = strcmp(module.path, libraries_shim_path()) == 0 ||
                          trace_module_is_among(module.path, loaders);
        site->in_runtime = trace_module_is_runtime(module.path);
        site->in_library = module.is_shared;
        site->runs_scripts = module.is_interpreter;
        site->module = hash_module(&module);
        site->in_interpreter = sites_interpreter->adopt_module(module.path);
        char absolute[PATH_MAX];
        EMIT(site, .address = module.address, .offset = module.address - module.bias,
             .module = realpath(module.path, absolute) ? absolute : module.path,
             .build_id = module.build_id);
    }
    atomic_store_explicit(&site->announced, true, memory_order_release);
    if (!site->in_loader && !site->in_runtime && !site->in_interpreter)
        atomic_store_explicit(&site->ready, site->address, memory_order_release);
}

// NULL where the address has no place in the table, and gets none.
static inline struct site *place_of(const void *address, bool adds)
{
    uintptr_t key = (uintptr_t)address;
    size_t start = sites_first_place(address);
    for (size_t step = 0; step < MAX_COLLISIONS; step++) {
        struct site *site = &sites_table[(start + step) % LENGTH(sites_table)];
        uintptr_t held = atomic_load_explicit(&site->address, memory_order_relaxed);
        if (held == 0 && adds && atomic_compare_exchange_strong(&site->address, &held, key))
            held = key;
        if (held == key)
            return site;
    }
    return NULL;
}

struct site *sites_find(const void *address)
{
    static struct site unlisted;
    struct site *site = place_of(address, true);
    // Two threads may both announce it. That is harmless, and neither has to wait for the other.
    if (site && !atomic_load_explicit(&site->announced, memory_order_acquire))
        announce(site);
    return site ? site : &unlisted;
}

void sites_restate(void)
{
    for (size_t i = 0; i < LENGTH(sites_table); i++) {
        if (sites_table[i].announced)
            announce(&sites_table[i]);
    }
}

bool sites_forget_unloaded(void)
{
    bool has_any = false;
    for (struct site *site = sites_table; site < sites_table + LENGTH(sites_table); site++) {
        struct module module = {.address = site->address};
        if (!site->module ||
            (dl_iterate_phdr(match_module, &module) && hash_module(&module) == site->module))
            continue;
        EMIT(unloaded, .address = module.address);
        site->module = 0;
        site->backtraces = 0;
        site->ready = 0;
        site->announced = site->in_loader = site->in_runtime = site->in_interpreter = false;
        site->in_library = site->runs_scripts = false;
        has_any = true;
    }
    return has_any;
}

bool sites_is_unloaded(const void *address)
{
    const struct site *site = place_of(address, false);
    return site && !site->announced;
}
