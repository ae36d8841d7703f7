// OpenMP graphs with known answers; the argument names one.
#include <omp.h>
#include <string.h>
#include <unistd.h>

__attribute__((unused)) static char a, b, c; // for `depend`

// A sleep is never shorter than was asked for, so tests can rely on lower bounds.
static void nap(void)
{
    usleep(2000);
}

static void diamonds(void)
{
    for (int i = 0; i < 3; i++) {
#pragma omp task depend(inout : a)
        nap();
#pragma omp task depend(in : a) depend(out : b)
        nap();
#pragma omp task depend(in : a) depend(out : c)
        nap();
#pragma omp task depend(in : b, c) depend(out : a)
        nap();
    }
}

static void sets(void)
{
#pragma omp task depend(out : a)
    nap();
    for (int i = 0; i < 3; i++) {
#pragma omp task depend(mutexinoutset : a)
        nap();
    }
    for (int i = 0; i < 2; i++) {
#pragma omp task depend(inoutset : a)
        nap();
    }
#pragma omp task depend(inout : omp_all_memory)
    nap();
#pragma omp task depend(in : b)
    nap();
}

// The same variable orders the outer tasks, and the inner tasks of each, but not across them.
static void nested(void)
{
    for (int i = 0; i < 2; i++) {
#pragma omp task untied depend(inout : a)
        {
            for (int j = 0; j < 3; j++) {
#pragma omp task untied depend(inout : a)
                nap();
#pragma omp taskyield
            }
#pragma omp taskwait
            nap();
        }
    }
}

static void undeferred(void)
{
#pragma omp task depend(out : a)
    nap();
#pragma omp task if (0) depend(inout : a)
    nap();
#pragma omp task depend(in : a)
    nap();
#pragma omp taskwait depend(out : a)
#pragma omp task
    nap();
}

// Telling a tool of these waits makes libomp 19 overrun its heap, unless the shim steps in.
static void undeferred_sets(void)
{
#pragma omp task depend(out : a, b)
    nap();
#pragma omp task if (0) depend(mutexinoutset : a)
    nap();
#pragma omp task if (0) depend(inoutset : a, b) depend(in : c)
    nap();
#pragma omp task depend(in : b)
    nap();
#pragma omp taskwait depend(inoutset : b)
#pragma omp task depend(out : c)
    {
        nap();
        c = 1;
    }
#pragma omp task if (0) depend(inout : omp_all_memory)
    if (c != 1)
        _exit(1);
}

// Each outer task runs while the outer loop is still making the others.
static void nested_taskloops(void)
{
#pragma omp taskloop if (0) num_tasks(3)
    for (int i = 0; i < 3; i++) {
#pragma omp taskloop num_tasks(2)
        for (int j = 0; j < 2; j++)
            nap();
    }
}

// The second has so many tasks that libomp splits it.
static void taskloops(void)
{
#pragma omp taskloop num_tasks(4)
    for (int i = 0; i < 4; i++)
        nap();
#pragma omp taskloop grainsize(2)
    for (int i = 0; i < 600; i++)
        (void)omp_get_thread_num();
#pragma omp task
    nap();
}

static void unfinished(void)
{
#pragma omp task
    _exit(0);
}

static void loops(void)
{
    for (int run = 0; run < 2; run++) {
#pragma omp parallel for num_threads(2) schedule(dynamic, 2)
        for (int i = 0; i < 8; i++)
            nap();
    }
#pragma omp teams distribute parallel for num_teams(1) num_threads(1)
    for (int i = 0; i < 2; i++)
        nap();
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*make)(void);
    } graphs[] = {{"diamonds", diamonds},
                  {"sets", sets},
                  {"nested", nested},
                  {"undeferred", undeferred},
                  {"taskloops", taskloops},
                  {"unfinished", unfinished},
                  {"undeferred_sets", undeferred_sets},
                  {"nested_taskloops", nested_taskloops}};
    for (size_t i = 0; count == 2 && i < sizeof graphs / sizeof *graphs; i++) {
        if (strcmp(arguments[1], graphs[i].name) != 0)
            continue;
#pragma omp parallel num_threads(2)
#pragma omp single
        graphs[i].make();
        return 0;
    }
    loops();
    return 0;
}
