// Prints what kernel analysis costs for a program, and for each launch.
#include "tests/analyzer/kernels/fixture.h"

enum { PROGRAMS = 20, LAUNCHES = 200000, ELEMENTS = 100000 };

static const struct {
    const char *name, *body;
} kernels[] = {
    {"guarded copy", "if (i < n) out[i + at] = in[i];"},
    {"grid-stride loop", "for (; i < n; i += get_global_size(0)) out[i + at] += in[i];"},
    {"scatter", "out[in[i] + at] = 1;"},
    {"triangular loop", "for (int j = 0; j < n - i; j++) out[i + j + at - at] += in[i];"},
};

static Launch *launch_body(const char *body)
{
    g_autofree char *source =
        g_strdup_printf("kernel void k(global int *in, global int *out, int n, int at)"
                        "{ int i = get_global_id(0); %s }",
                        body);
    Launch *launch = launch_source(source, 1 << 17, 64);
    set_int(launch, 2, ELEMENTS);
    return launch;
}

static gint64 nanoseconds_a_launch(Launch *launch, bool searches, bool changes)
{
    LdcWitness witness;
    gint64 start = g_get_monotonic_time();
    for (int i = 0; i < LAUNCHES; i++) {
        set_int(launch, 3, changes ? i : 1);
        if (searches)
            ldc_invocation_find_access(&launch->invocation, 1, LDC_WRITE,
                                       past(ELEMENTS * sizeof(int)), &witness);
        else
            ldc_invocation_footprints(&launch->invocation);
    }
    return (g_get_monotonic_time() - start) * 1000 / LAUNCHES;
}

int main(void)
{
    gint64 start = g_get_monotonic_time();
    for (int i = 0; i < PROGRAMS; i++) {
        g_autofree char *body = g_strdup_printf("out[i] = in[i + %d];", i);
        launch_body(body);
    }
    g_print("compiling a small program: %d ms\n",
            (int)((g_get_monotonic_time() - start) / 1000 / PROGRAMS));
    g_print("%-18s %12s %12s %12s %12s\n", "ns a launch", "footprint", "new scalar", "search",
            "new scalar");
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        Launch *launch = launch_body(kernels[i].body);
        g_print("%-18s", kernels[i].name);
        for (int column = 0; column < 4; column++)
            g_print(" %12d", (int)nanoseconds_a_launch(launch, column >= 2, column % 2));
        g_print("\n");
    }
    return release_fixture(NULL);
}
