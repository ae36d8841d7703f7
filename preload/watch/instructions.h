// What an x86-64 instruction that has faulted does with the memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether it uses the value that was there. A load does, and so does an addition to memory. The
// store of a bit-field does not, though it loads the other bits. In doubt the answer is no.
bool instruction_uses_value(uintptr_t address, bool is_write);
