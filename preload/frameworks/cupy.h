// The blocks of CuPy's pool. Its hooks belong to a thread, and only the main one has ours.
#pragma once

#include <stdatomic.h>

extern atomic_bool cupy_is_followed;

// The slow path of cupy_note_call().
void cupy_check_thread(void);

// Another thread that uses CUDA may also use the pool unseen. The blocks are then given up.
static inline void cupy_note_call(void)
{
    if (atomic_load_explicit(&cupy_is_followed, memory_order_relaxed))
        cupy_check_thread();
}
