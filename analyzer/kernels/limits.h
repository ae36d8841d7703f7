// The sizes past which kernel analysis refuses. docs/limits.md lists those that a real kernel may
// meet. Past a limit on code, the program or the kernel is unanalyzed. Past one on a type or a
// name, that is shown as it is. Past a budget, the answer is unknown and the launch undecided.
#pragma once

enum {
    LDC_LIMIT_SOURCE_BYTES = 16 << 20, // of all sources, headers and options of a program
    LDC_LIMIT_UNITS = 64,
    LDC_LIMIT_HEADERS = 256, // of one unit
    LDC_LIMIT_DRIVER_MACROS = 6,
    LDC_LIMIT_REPLY_BYTES = 32 << 20,
    LDC_LIMIT_BITCODE_BYTES = 256 << 20,
    LDC_LIMIT_MEMORY_MEBIBYTES = 2048,
    LDC_LIMIT_PROCESSOR_SECONDS = 20,
    LDC_LIMIT_WALL_SECONDS = 60,

    // The search for the file that a line of source was written in.
    LDC_LIMIT_SOURCE_HINTS = 32,
    LDC_LIMIT_SEARCHED_ENTRIES = 4096, // under one folder
    LDC_LIMIT_SEARCHED_DEPTH = 4,
    LDC_LIMIT_SEARCHED_BYTES = 64 << 20,

    LDC_LIMIT_PTX_BYTES = 64 << 20, // of a module, unpacked
    LDC_LIMIT_PTX_TOKENS = 1000000, // of a kernel, with its calls in place
    LDC_LIMIT_PTX_DEPTH = 32,       // of calls, and of braces
    LDC_LIMIT_DEBUG_FILES = 4096,
    LDC_LIMIT_SYMBOL_BYTES = 8192,
    LDC_LIMIT_DEMANGLED_BYTES = 1 << 16,

    LDC_LIMIT_PARAMETERS = 1024,
    LDC_LIMIT_TYPE_DEPTH = 16,
    LDC_LIMIT_TYPE_FIELDS = 4096, // counting those of nested types

    LDC_LIMIT_NODES = 50000, // of one kernel's slice; the same for accesses and phi inputs
    LDC_LIMIT_BLOCKS = 10000,
    LDC_LIMIT_EXPRESSION_DEPTH = 400,
    LDC_LIMIT_LOOP_DEPTH = 32,
    LDC_LIMIT_INSTRUCTIONS = 500000, // of all programs made from one slice

    // Budgets, in steps. A step is one instruction or one block, evaluated once.
    LDC_LIMIT_FOOTPRINT_STEPS = 1 << 18, // for one run over all work-items at once
    LDC_LIMIT_SEARCH_STEPS = 1 << 20,
    LDC_LIMIT_PROBE_STEPS = 1 << 14,
    LDC_LIMIT_ITERATIONS = 4096, // of one loop, followed one by one

    // The simulator's. A step is one instruction of one work-item.
    LDC_LIMIT_BODY_INSTRUCTIONS = 100000,
    LDC_LIMIT_PROGRAM_INSTRUCTIONS = 250000, // of all bodies of one program
    LDC_LIMIT_BODY_VARIABLES = 4096,
    LDC_LIMIT_SIMULATED_GROUP = 4096,        // in work-items
    LDC_LIMIT_SIMULATED_REGISTERS = 1 << 22, // of one work-group
    LDC_LIMIT_SHADOW_PAGES = 1 << 19,        // each of 16 bytes
    LDC_LIMIT_LOGGED_ACCESSES = 1 << 22,
    LDC_LIMIT_SIMULATED_KERNEL_STEPS = 1 << 24, // for all launches of one kernel
    LDC_FURTHER_GROUPS_SHARE = 8,     // of a launch's steps, after which it begins no further group
    LDC_LIMIT_SIMULATED_ITEMS = 4096, // of a launch with no recorded inputs, beside chosen groups
    LDC_DEEP_STEP_FACTOR = 2,         // for launches whose inputs were recorded
};
