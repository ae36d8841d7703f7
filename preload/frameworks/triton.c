// The cache has a folder for each build, with NAME.cubin, NAME.ptx and NAME.ttir. Known to hold for
// Triton 3.6.
#include "preload/frameworks/triton.h"

#include "preload/core/recorder.h"
#include "preload/core/settings.h"
#include "preload/core/sites.h"
#include "tracepoints/fat_binary.h"
#include "tracepoints/narrow_floats.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Each folder costs a system call for each kernel.
enum { MAX_FOLDERS = 8192, LONGEST_NAME = 200, LARGEST_FILE = 16 << 20 };

// With a NUL after it. NULL unless it has the size `wanted`, where that is not 0.
static char *read_file(DIR *cache, const char *folder, const char *name, const char *suffix,
                       size_t wanted)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%s", folder, name, suffix);
    int file = openat(dirfd(cache), path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : SIZE_MAX;
    char *text = size <= LARGEST_FILE && (!wanted || size == wanted) ? calloc(1, size + 1) : NULL;
    if (text && read(file, text, size) != (ssize_t)size) {
        free(text);
        text = NULL;
    }
    close(file);
    return text;
}

static bool read_name(const char *cubin, size_t size, char name[LONGEST_NAME + 1])
{
    static const char start[] = ".visible .entry ";
    Elf64_Shdr section = trace_elf_find(cubin, size, TRACE_PTX_SECTION);
    const char *text = cubin + section.sh_offset, *end = text + section.sh_size;
    const char *entry = memmem(text, section.sh_size, start, strlen(start));
    entry = entry ? entry + strlen(start) : end;
    const char *bracket = memchr(entry, '(', (size_t)(end - entry));
    return bracket && bracket - entry <= LONGEST_NAME &&
           snprintf(name, LONGEST_NAME + 1, "%.*s", (int)(bracket - entry), entry) > 0;
}

// Inductor names a cache of its own in the first variable, or loads the cubin from its folder. That
// then has itself as ".".
static DIR *open_cache(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *folder = getenv("TRITON_CACHE_DIR"), *home = getenv("TRITON_HOME");
    char usual[PATH_MAX];
    home = home ? home : getenv("HOME");
    snprintf(usual, sizeof usual, "%s/.triton/cache", home ? home : "");
    if (slash)
        snprintf(usual, sizeof usual, "%.*s", (int)(slash - path), path);
    return opendir(!slash && folder && *folder ? folder : usual);
}

static char *join(const char *ptx, const char *ir)
{
    const char *signature = ir ? strstr(ir, "tt.func public @") : NULL;
    char *both;
    return ptx && asprintf(&both, "%s\n// %.*s\n", ptx,
                           signature ? (int)strcspn(signature, "\n") : 0,
                           signature ? signature : "") >= 0
               ? both
               : NULL;
}

char *triton_find_ptx(const char *cubin, size_t size, const char *path)
{
    char name[LONGEST_NAME + 1], *found = NULL;
    DIR *cache =
        settings.follows_frameworks && sites_interpreter->code && read_name(cubin, size, name)
            ? open_cache(path)
            : NULL;
    const struct dirent *entry;
    for (size_t seen = 0; cache && !found && seen < MAX_FOLDERS && (entry = readdir(cache));
         seen++) {
        char *cached = read_file(cache, entry->d_name, name, "cubin", size);
        if (cached && memcmp(cached, cubin, size) == 0) {
            char *ptx = read_file(cache, entry->d_name, name, "ptx", 0);
            char *ir = read_file(cache, entry->d_name, name, "ttir", 0);
            found = join(ptx, ir);
            free(ptx);
            free(ir);
        }
        free(cached);
    }
    if (cache)
        closedir(cache);
    return found;
}

void triton_read_formats(const char *ptx, uint8_t *formats, size_t count)
{
    static const char *const types[] = {[TRACE_FLOAT_half] = "!tt.ptr<f16>",
                                        [TRACE_FLOAT_bfloat16] = "!tt.ptr<bf16>",
                                        [TRACE_FLOAT_e4m3fn] = "!tt.ptr<f8E4M3FN>",
                                        [TRACE_FLOAT_e5m2] = "!tt.ptr<f8E5M2>"};
    const char *at = strstr(ptx, "\n// tt.func public @");
    char type[32];
    for (size_t i = 0; i < count && at && (at = strchr(at + 1, '%')); i++) {
        // A tensor's descriptor becomes several parameters, so the places after one are not known.
        if (sscanf(at, "%%%*[^:]: %31[^ ,)]", type) != 1 || strstr(type, "tensordesc"))
            return;
        for (size_t format = 0; format < LENGTH(types); format++) {
            if (types[format] && strcmp(type, types[format]) == 0)
                formats[i] = (uint8_t)format;
        }
    }
}
