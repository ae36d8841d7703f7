// OpenMP offload: every kind of construct with no fault; or, given `wrong`, one fault of each kind.
// Given `parts`, only a struct that is mapped in parts.
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 64 };

#pragma omp declare target
int table[4] = {1, 2, 3, 4};
int *shared_pointer;
#pragma omp end declare target

struct grid {
    int count;
    double *cells;
};

static int scale(float factor, float last)
{
    float in[COUNT], out[COUNT];
    for (int i = 0; i < COUNT; i++)
        in[i] = i < COUNT - 1 ? (float)i : last;
#pragma omp target teams distribute num_teams(2) map(to : in) map(from : out) // scale
    for (int i = 0; i < COUNT; i++)
        out[i] = factor * in[i];
    return out[1] != factor;
}

static int keep(void)
{
    double *cells = calloc(COUNT, sizeof *cells);
#pragma omp target data map(from : cells [0:COUNT]) // keep
    {
#pragma omp target
        for (int i = 0; i < COUNT; i++)
            cells[i] = table[1] + i;
#pragma omp target update from(cells [0:2]) depend(inoutset : cells) // at once
#pragma omp target
        cells[0] += 0.5;
#pragma omp target update from(cells [0:2]) to(table)
    }
    struct grid grid = {COUNT, cells};
#pragma omp target nowait map(grid.count) map(from : grid.cells [0:4]) // later
    for (int i = 0; i < 4; i++)
        grid.cells[i] = grid.count;
#pragma omp taskwait
    int failed = cells[0] != COUNT;
    free(cells);
    return failed;
}

static void set_through_global(void)
{
#pragma omp target
    shared_pointer[0] = 7;
}

// The regions write buffers that they are not given.
static int reach(void)
{
    static int numbers[1], copy[1];
    shared_pointer = numbers;
#pragma omp target enter data map(alloc : shared_pointer [0:1], copy)
    set_through_global();
    int device = omp_get_default_device(), host = omp_get_initial_device();
    int *raw = omp_target_alloc(sizeof *raw, device), five = 5;
    omp_target_memcpy(raw, &five, sizeof five, 0, 0, device, host);
#pragma omp target is_device_ptr(raw)
    raw[0]++;
    omp_target_memcpy(omp_get_mapped_ptr(copy, device), raw, sizeof five, 0, 0, device, device);
    omp_target_free(raw, device);
#pragma omp target exit data map(from : shared_pointer [0:1], copy)
    return numbers[0] != 7 || copy[0] != 6;
}

// The host's addresses differ from run to run.
static int carry(void)
{
    struct grid grid = {COUNT, malloc(sizeof *grid.cells)};
    struct {
        double *cells;
    } box = {grid.cells};
    int is_same = 0;
#pragma omp target map(to : grid) firstprivate(box) map(is_same)
    is_same = grid.cells == box.cells;
    free(grid.cells);
    return !is_same;
}

static int share(void)
{
    long sums[4] = {0};
#pragma omp parallel for num_threads(4)
    for (int thread = 0; thread < 4; thread++) {
        for (int round = 0; round < 8; round++) {
#pragma omp target map(sums [thread:1])
            sums[thread] += thread;
        }
    }
    return sums[3] != 24;
}

static int wrong(void)
{
    __attribute__((unused)) static int kept[COUNT], twice[COUNT], never[COUNT], once[1];
#pragma omp target enter data map(to : kept) // leak
#pragma omp target data map(to : twice)
    {
#pragma omp target update to(twice) // redundant-transfer
    }
#pragma omp target map(from : once, never) // uninitialized-read
    once[0] = 1;
    return once[0] != 1;
}

// The runtime pads the device's copy, so that the members keep their alignment.
static int parts(void)
{
    _Alignas(16) struct {
        int first, second, third;
    } row = {1, 2, 3};
#pragma omp target map(row.second, row.third)
    row.third += 10 * row.second;
    return row.third != 23;
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "wrong") == 0)
        return wrong();
    if (count > 1 && strcmp(words[1], "parts") == 0)
        return parts();
    float factor = count > 1 ? strtof(words[1], NULL) : 2;
    return scale(factor, count > 2 ? strtof(words[2], NULL) : 0) || keep() || reach() || carry() ||
           share();
}
