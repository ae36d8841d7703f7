// ldchecker-compile: reads a program as JSON, and prints its kernels' parameters and slices.
#include "analyzer/kernels/frontends/compile/frontends.h"
#include "analyzer/kernels/frontends/languages.h"
#include "analyzer/kernels/limits.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct {
    const char *language;
    LdcFrontEnd *describe;
    bool needs_tool;
} front_ends[] = {
    {LDC_LANGUAGE_OPENCL_C, ldc_opencl_c_describe, true},
    {LDC_LANGUAGE_SPIRV, ldc_spirv_describe, true},
    {LDC_LANGUAGE_PTX, ldc_ptx_describe, false},
};

static void lower_limit(__rlimit_resource_t resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > value) {
        limit.rlim_cur = value;
        setrlimit(resource, &limit);
    }
}

// Clang and llvm-spirv inherit the limits.
static void limit_resources(void)
{
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_CPU, LDC_LIMIT_PROCESSOR_SECONDS);
    lower_limit(RLIMIT_FSIZE, LDC_LIMIT_BITCODE_BYTES);
#ifndef __SANITIZE_ADDRESS__ // which reserves terabytes
    lower_limit(RLIMIT_AS, (rlim_t)LDC_LIMIT_MEMORY_MEBIBYTES << 20);
#endif
    // At the lowest priority, a busy processor gives a process about a seventieth of its time.
    enum { LOWEST_PRIORITY = 19, SLOWDOWN = 70 };
    alarm(LDC_LIMIT_WALL_SECONDS *
          (getpriority(PRIO_PROCESS, 0) == LOWEST_PRIORITY ? SLOWDOWN : 1));
}

static LdcFrontEnd *find_front_end(int argc, char **argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(front_ends); i++)
        if (argc == 2 + front_ends[i].needs_tool && g_str_equal(argv[1], front_ends[i].language))
            return front_ends[i].describe;
    return NULL;
}

int main(int argc, char **argv)
{
    LdcFrontEnd *describe = find_front_end(argc, argv);
    if (!describe) {
        (void)fputs(
            "usage: ldchecker-compile LANGUAGE [TOOL] < REQUEST\nldchecker runs this itself.\n",
            stderr);
        return 2;
    }
    limit_resources();
    g_autoptr(json_object) request = json_object_from_fd(STDIN_FILENO);
    g_autoptr(json_object) reply = json_object_new_object();
    describe(request, argv[2], reply);
    return puts(ldc_json_text(reply, NULL)) < 0 || fflush(stdout) != 0;
}
