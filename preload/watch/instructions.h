// What an x86-64 instruction that has faulted does with the memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether it uses the value that was there. A load does, and so does an addition to memory. The
// store of a bit-field does not, though it loads the other bits. In doubt the answer is no.
bool instruction_uses_value(uintptr_t address, bool is_write);

// A load may take in members of a struct that the program has no use for.
enum load {
    LOAD_EXACT,   // of one number, or for arithmetic on all that it takes in
    LOAD_DOUBLES, // of a vector of them, which a compiler also uses to get the first alone
    LOAD_COPY,    // of 8 bytes, a vector or a string, as in the copy of a struct; also in doubt
};

enum load instruction_load_at(uintptr_t address);

// The same for the instruction that ends at `address`, as one that has hit a watchpoint does.
enum load instruction_load_before(uintptr_t address);
