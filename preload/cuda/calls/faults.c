// Finds the user's core dump, if there is one, and turns it into an event.
#include "preload/cuda/calls/faults.h"

#include "preload/cuda/calls/core_dump.h"
#include "preload/cuda/images.h"
#include "preload/cuda/sampling/sampling.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static atomic_bool is_recorded;
static _Atomic time_t since;

void faults_start(void)
{
    since = time(NULL);
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value == '1';
}

// The file's name may hold %p for the process, and %t and %h for the time and the host. One that
// has no %p may be another process's, so it counts only if a call has failed.
static int open_dump(bool has_failed, size_t *size)
{
    const char *name = getenv("CUDA_COREDUMP_FILE");
    char pattern[PATH_MAX];
    size_t used = 0;
    if (!is_set("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") ||
        (!has_failed && name && !strstr(name, "%p")))
        return -1;
    for (name = name ? name : "core_%t_%h_%p.nvcudmp"; *name && used < sizeof pattern - 16;
         name++) {
        if (*name != '%' || !name[1])
            pattern[used++] = *name;
        else if (*++name == 'p')
            used += (size_t)sprintf(pattern + used, "%d", getpid());
        else
            pattern[used++] = '*';
    }
    pattern[used] = '\0';
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    int file = -1;
    struct stat facts;
    for (size_t i = found.gl_pathc; file < 0 && i-- > 0;) {
        if (stat(found.gl_pathv[i], &facts) == 0 && S_ISREG(facts.st_mode) &&
            facts.st_mtime >= since) {
            file = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
            *size = (size_t)facts.st_size;
        }
    }
    globfree(&found);
    return file;
}

static void write_fault(CUresult status, const struct dumped_fault *fault)
{
    struct build *build = fault->has_lines && fault->module_size <= MAX_IMAGE_BYTES
                              ? build_new(NULL, TRACE_origin_module)
                              : NULL;
    if (build) {
        build_add_binary(build, fault->module, fault->module_size);
        build_describe(build);
    }
    EMIT(fault, .status = (int32_t)status, .symbol = fault->symbol,
         .build = build ? build->number : 0, .frames = {fault->frames, fault->frame_count},
         .global = {fault->global, fault->symbol[0] ? 3 : 0},
         .item = {fault->item, fault->has_item ? 3 : 0},
         .values = {fault->values, fault->value_count}, .blocking = is_set("CUDA_LAUNCH_BLOCKING"));
    build_unref(build);
}

static void record(CUresult status)
{
    size_t size = 0;
    int file = open_dump(status != CUDA_SUCCESS, &size);
    if (!status && file < 0)
        return;
    if (status)
        sampling_end_at_fault();
    struct dumped_fault *fault = calloc(1, sizeof *fault);
    void *dump = file >= 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (fault && dump != MAP_FAILED)
        core_dump_read(dump, size, fault);
    if (fault && (status || fault->symbol[0] || fault->frame_count))
        write_fault(status, fault);
    if (dump != MAP_FAILED)
        munmap(dump, size);
    if (file >= 0)
        close(file);
    free(fault);
}

void faults_record(CUresult status)
{
    static const CUresult faults[] = {
        CUDA_ERROR_ILLEGAL_ADDRESS,      CUDA_ERROR_ASSERT,
        CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
        CUDA_ERROR_MISALIGNED_ADDRESS,   CUDA_ERROR_INVALID_ADDRESS_SPACE,
        CUDA_ERROR_INVALID_PC,           CUDA_ERROR_LAUNCH_FAILED};
    for (size_t i = 0; i < LENGTH(faults); i++) {
        if (status == faults[i] && !atomic_exchange(&is_recorded, true))
            record(status);
    }
}

void faults_end(void)
{
    if (!atomic_exchange(&is_recorded, false))
        record(CUDA_SUCCESS);
    since = time(NULL) + 1;
}
