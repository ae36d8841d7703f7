// Starts to follow the frameworks that the program has loaded.
#pragma once

#include <stdbool.h>

// Call it before any of CUDA's calls but a launch. The first time for a PyTorch, it waits for a
// compiler.
void frameworks_adopt(void);

// Sends PyTorch's own calls of a function elsewhere. Returns whether its dispatcher makes any.
bool frameworks_redirect(const char *symbol, void *replacement);
