// Scenes on OpenMP's mappings, for --deep: PROGRAM SCENE faulty|mended
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { N = 4099, MIDDLE = N / 2 };

static bool faulty;
static int values[N];

static void accumulated(void)
{
#pragma omp target enter data map(alloc : values)
#pragma omp target update to(values) if (!faulty)
    // accumulated
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        values[i] += i;
#pragma omp target exit data map(from : values)
    printf("%d\n", values[MIDDLE]);
}

static void section_too_short(void)
{
    int *p = values, sum = 0;
    // section_too_short
#pragma omp target teams distribute parallel for map(to : p[:faulty ? N / 2 : N]) reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += p[i];
    printf("%d\n", sum);
}

// The store stays within malloc()'s alignment.
static void one_too_far(void)
{
    int *p = values, last = faulty ? N : N - 1;
    // one_too_far
#pragma omp target teams distribute parallel for map(from : p[:N])
    for (int i = 0; i <= last; i++)
        p[i] = i;
    printf("%d\n", p[MIDDLE]);
}

static void before_the_section(void)
{
    int *p = values, value;
    // before_the_section
#pragma omp target map(to : p [faulty:8]) map(from : value)
    value = p[0];
    printf("%d\n", faulty ? 0 : value);
}

static void member_not_mapped(void)
{
    struct {
        long count;
        int *items;
    } list = {8, values};
#pragma omp target data map(tofrom : list, list.items[:8]) if (!faulty)
    // member_not_mapped
#pragma omp target map(to : list)
    list.items[0] = (int)list.count;
    printf("%d\n", values[0]);
}

static void followed_past_the_start(void)
{
    _Alignas(16) double first[2] = {1, 2}, *p = first, value;
#pragma omp target data map(to : p[:2]) if (!faulty)
    // followed_past_the_start
#pragma omp target map(from : value)
    value = p[1];
    printf("%g\n", value);
}

static void worker_reads_too_far(void)
{
    int *p = values, last = faulty ? N : N - 1, sum = 0;
    // worker_reads_too_far
#pragma omp target parallel for num_threads(2) schedule(static) map(to : p[:N]) reduction(+ : sum)
    for (int i = 0; i <= last; i++)
        sum += p[i];
    printf("%d\n", faulty ? 0 : sum);
}

typedef struct {
    double pace;
    int count, step;
} Settings;

#pragma omp declare target
__attribute__((noinline)) double distance(Settings settings);
double distance(Settings settings)
{
    return settings.pace * settings.count;
}
#pragma omp end declare target

static void member_changed(void)
{
    Settings settings = {1, 8, 0};
    double value;
#pragma omp target data map(to : settings)
    {
        settings.pace = 2;
#pragma omp target update to(settings) if (!faulty)
        // member_changed
#pragma omp target map(from : value)
        value = settings.pace * settings.count;
    }
    printf("%g\n", value);
}

// Only the upper bytes of one element change.
static void one_element_changed(void)
{
    static double weights[N];
    double sum = 0;
#pragma omp target data map(to : weights)
    {
        weights[MIDDLE] = 2;
#pragma omp target update to(weights) if (!faulty)
        // one_element_changed
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum += weights[i];
    }
    printf("%g\n", sum);
}

static void not_copied_back(void)
{
#pragma omp target data map(tofrom : values)
    {
        // not_copied_back
#pragma omp target map(tofrom : values)
        for (int i = 0; i < N; i++)
            values[i] = i + 1;
#pragma omp target update from(values) if (!faulty)
        printf("%d\n", values[N - 1]);
    }
}

static void result_not_awaited(void)
{
    // result_not_awaited
#pragma omp target map(from : values) nowait
    for (int i = 0; i < N; i++)
        values[i] = i;
#pragma omp parallel num_threads(2)
    sched_yield();
    if (!faulty) {
#pragma omp taskwait
    }
    printf("%d\n", values[MIDDLE]);
#pragma omp taskwait
}

static void input_not_awaited(void)
{
    // input_not_awaited
#pragma omp target enter data map(to : values) nowait
    if (!faulty) {
#pragma omp taskwait
    }
    values[MIDDLE] = 1;
#pragma omp taskwait
#pragma omp target exit data map(delete : values)
}

static void other_task_awaited(void)
{
    __attribute__((unused)) int other;
    // other_task_awaited
#pragma omp target map(from : values) nowait depend(out : values)
    for (int i = 0; i < N; i++)
        values[i] = i;
#pragma omp target nowait depend(out : other) depend(in : values[faulty])
    {
    }
#pragma omp taskwait depend(in : other)
    printf("%d\n", values[MIDDLE]);
#pragma omp taskwait
}

// The scenes from here on are correct.

// Only the host uses `step`. A watchpoint sees it read in one struct, and a fault in the other.
static void passed_by_value(void)
{
    Settings settings = {1, 8, 0};
    struct {
        int step, count;
        double pace;
    } turned = {0, 8, 1};
    double value = 0;
#pragma omp target data map(to : settings, turned)
    for (; settings.step < 2; settings.step++, turned.step++) {
#pragma omp target map(tofrom : value)
        value += distance(settings);
#pragma omp target map(tofrom : value)
        {
            volatile __typeof__(turned) copy = turned;
            value += copy.pace;
        }
    }
    printf("%g\n", value);
}

static void host_pointer_kept(void)
{
    int *p = values, value;
#pragma omp target map(from : value)
    value = p == NULL;
    printf("%d\n", value);
}

static void scratch(void)
{
    int work[64] = {0}, sum = 0;
#pragma omp target map(to : work) map(tofrom : sum)
    for (int i = 0; i < 64; i++)
        sum += work[i] = i + 1;
    memset(work, 0, sizeof work);
    printf("%d %d\n", sum, work[0] + work[63]);
}

// The host's change is never read on the device, which writes the array anew.
static void overwritten(void)
{
    int sum = 0;
#pragma omp target data map(to : values)
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < N; i++)
            values[i] = -1 - round;
#pragma omp target map(tofrom : sum)
        for (int i = 0; i < N; i++) {
            *(volatile int *)&values[i] = 0;
            sum += *(volatile int *)&values[i] + 1;
        }
    }
    printf("%d\n", sum);
}

static void dependent_task(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target map(from : values) nowait depend(out : values)
        for (int i = 0; i < N; i++)
            values[i] = i;
#pragma omp task depend(in : values)
        printf("%d %d\n", values[0], values[MIDDLE]);
    }
}

static void device_pointer(void)
{
    struct {
        int *items;
    } heap = {0};
    int value;
#pragma omp target map(tofrom : heap)
    heap.items = calloc(1, sizeof(int));
#pragma omp target map(to : heap) map(from : value)
    {
        value = ++heap.items[0];
        free(heap.items);
    }
    printf("%d\n", value);
}

static void fill(void)
{
#pragma omp target teams distribute parallel for map(from : values)
    for (int i = 0; i < N; i++)
        values[i] = i;
    printf("%d\n", values[MIDDLE]);
}

// The runtime's threads inherit the mask, and keep it.
static void signals_blocked(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    fill();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    fill();
}

static void signals_blocked_later(void)
{
    fill();
#pragma omp parallel
    if (gettid() != getpid()) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, NULL);
    }
    fill();
}

// The device's values have the same upper bytes as the first ones, and the host's do not.
static void computed_on_both(void)
{
    static double x[N];
    double sum = 0;
    for (int i = 0; i < N; i++)
        x[i] = 1;
#pragma omp target data map(to : x)
    {
#pragma omp target
        for (int i = 0; i < N; i++)
            x[i] = 1.25;
        for (int i = 0; i < N; i++)
            x[i] = 1e9;
#pragma omp target map(tofrom : sum)
        for (int i = 0; i < N; i++)
            sum += x[i];
    }
    printf("%g\n", sum);
}

static void cleared_by_a_team(void)
{
#pragma omp target map(to : values)
    for (int i = 0; i < N; i++)
        values[i] = -1;
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        values[i] = 0;
    printf("%d\n", values[N - 1]);
}

static void bit_fields(void)
{
    static volatile struct {
        unsigned low : 3, high : 9;
    } flags[64];
#pragma omp target map(from : flags)
    for (unsigned i = 0; i < 64; i++) {
        flags[i].low = i & 7;
        flags[i].high = i & 63;
    }
    printf("%d\n", flags[9].high);
}

static void address_space_limited(void)
{
    struct rlimit limit = {(rlim_t)4 << 30, (rlim_t)4 << 30};
    if (setrlimit(RLIMIT_AS, &limit) != 0)
        exit(1);
    for (long i = 0; i < 1000; i++) {
#pragma omp target enter data map(to : values [4 * i:4])
    }
    void *volatile large = malloc(1 << 30);
    printf("%d\n", large != NULL);
    free(large);
    for (long i = 0; i < 1000; i++) {
#pragma omp target exit data map(delete : values [4 * i:4])
    }
}

// More pages than a process may have mappings, and no two of them side by side.
static void scattered(void)
{
    enum { STRIDE = 8192, COUNT = 40000 };
    unsigned char *bytes = malloc((size_t)STRIDE * COUNT), sum = 0;
#pragma omp target map(alloc : bytes[:(size_t)STRIDE * COUNT]) map(tofrom : sum)
    for (size_t i = 0; i < COUNT; i++)
        sum ^= bytes[STRIDE * i] = (unsigned char)(i % 7);
    printf("%d\n", sum);
    free(bytes);
}

static void concurrent_regions(void)
{
#pragma omp parallel for num_threads(3)
    for (long part = 0; part < 30; part++) {
        int *p = values + 100 * part;
#pragma omp target map(from : p[:100])
        for (int i = 0; i < 100; i++)
            p[i] = i;
    }
    printf("%d\n", values[2999]);
}

#define SCENE(name) \
    {               \
#name, name \
    }

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {SCENE(accumulated),           SCENE(section_too_short),
              SCENE(one_too_far),           SCENE(before_the_section),
              SCENE(member_not_mapped),     SCENE(one_element_changed),
              SCENE(not_copied_back),       SCENE(result_not_awaited),
              SCENE(input_not_awaited),     SCENE(scratch),
              SCENE(overwritten),           SCENE(dependent_task),
              SCENE(device_pointer),        SCENE(signals_blocked),
              SCENE(signals_blocked_later), SCENE(computed_on_both),
              SCENE(cleared_by_a_team),     SCENE(bit_fields),
              SCENE(address_space_limited), SCENE(scattered),
              SCENE(concurrent_regions),    SCENE(followed_past_the_start),
              SCENE(worker_reads_too_far),  SCENE(member_changed),
              SCENE(other_task_awaited),    SCENE(passed_by_value),
              SCENE(host_pointer_kept)};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(scenes[i].name, argv[1]) == 0) {
            faulty = strcmp(argv[2], "faulty") == 0;
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
