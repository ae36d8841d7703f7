// Correct mappings of which LLVM's runtime leaves a part on the device. Given an argument, it also
// leaks in the same ways.
#include <stdlib.h>

typedef struct {
    int count, *items;
} Vector;
#pragma omp declare mapper(Vector vector) map(vector, vector.items [0:vector.count])

typedef struct {
    int count;
    Vector *rows;
} Matrix;
#pragma omp declare mapper(Matrix matrix) map(matrix, matrix.rows [0:matrix.count])

int leaks;
static int *first, *second, *third, *fourth;

static int *zeros(void)
{
    return calloc(4, sizeof(int));
}

static void global_pointers(void)
{
    first = zeros(), second = zeros(), third = zeros(), fourth = zeros();
#pragma omp target map(first [0:4])
    first[0] = 1;
#pragma omp target enter data map(to : second [0:4], third [0:4], fourth [0:4]) // globals
#pragma omp target
    second[0] = third[0] + fourth[0];
#pragma omp target exit data map(from : second [0:4])
#pragma omp target exit data map(release : third [0:4], fourth [0:4]) if (!leaks)
}

static void rows_of_an_array(void)
{
    static int *storage[2];
    int **rows = storage;
#pragma omp target enter data map(to : rows [0:2]) // rows
    for (int i = 0; i < 2; i++) {
        rows[i] = zeros();
#pragma omp target enter data map(to : rows[i] [0:4])
    }
#pragma omp target
    rows[1][1] = 1;
    for (int i = 0; i < 2; i++) {
#pragma omp target exit data map(from : rows[i] [0:4])
    }
#pragma omp target exit data map(release : rows [0:2]) if (!leaks)
}

static void a_member_through_an_alias(void)
{
    static struct {
        int *items;
    } box;
    int *alias = box.items = zeros();
#pragma omp target enter data map(to : box.items [0:4])
#pragma omp target
    alias[0] = 1;
#pragma omp target exit data map(from : alias [0:4])
}

static void mappers(void)
{
    static Vector vector, rows[2], kept;
    static Matrix matrix = {2, rows};
    vector = (Vector){4, zeros()}, kept = (Vector){4, zeros()};
    rows[0] = (Vector){4, zeros()}, rows[1] = (Vector){4, zeros()};
#pragma omp target map(vector)
    vector.items[0] = 1;
#pragma omp target enter data map(to : matrix)
#pragma omp target enter data map(to : kept) // mapper
#pragma omp target enter data map(to : kept)
#pragma omp target
    matrix.rows[1].items[0] = kept.items[0];
#pragma omp target exit data map(from : matrix, kept)
#pragma omp target exit data map(release : kept) if (!leaks)
}

int main(int count, char **words)
{
    (void)words;
    leaks = count > 1;
    global_pointers();
    rows_of_an_array();
    a_member_through_an_alias();
    mappers();
}
