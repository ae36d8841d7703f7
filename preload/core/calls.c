// The numbers of buffers.
#include "preload/core/calls.h"

uint64_t calls_next_buffer_number(void)
{
    static _Atomic uint64_t numbers;
    return numbers++;
}
