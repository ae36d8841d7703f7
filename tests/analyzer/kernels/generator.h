// Makes random kernels, as source and as a tree that can be run by brute force.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Tree Tree;

typedef struct {
    Tree *body;
    bool uses_data;
    GPtrArray *trees; // owns them
} RandomKernel;

// The kernel is NAME(global int *p, global const uint *data, uint a, uint b).
RandomKernel *random_kernel_new(GRand *dice, const char *name, GString *source);
void random_kernel_free(RandomKernel *kernel);

typedef struct {
    uint32_t item;
    bool writes;
    int64_t offset; // of four bytes of p
} Touch;

typedef struct {
    uint32_t item, local_size, a, b;
    uint32_t data[8];
} WorkItem;

// Appends the work-item's accesses to p, in order.
void random_kernel_run(const RandomKernel *kernel, const WorkItem *item, GArray *touches);
