// Starts to follow the frameworks that the program has loaded.
#pragma once

// Call it before any of CUDA's calls but a launch. The first time for a PyTorch, it waits for a
// compiler.
void frameworks_adopt(void);
