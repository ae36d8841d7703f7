// The blocks that a pool cuts from its allocations, which are its segments. A block is memory with
// a storage of its own. The driver knows nothing of it, so it is in no table of handles, and never
// leaks.
#pragma once

#include "analyzer/model/process.h"

// The block, live or freed, that an address in this memory stands for in the call; or else the
// memory itself, which may be NULL. `size` is how many bytes are known to be meant, or 0.
LdcMemory *ldc_blocks_narrow(const LdcCall *call, LdcMemory *memory, uint64_t address,
                             uint64_t size);

// Whether PyTorch's memory comes as blocks. It does not with any allocator but the usual one.
bool ldc_blocks_follow_pytorch(const LdcProcess *process);

// The handlers of records.
void ldc_take_block(LdcProcess *process, const LdcRecord *record);
void ldc_take_block_end(LdcProcess *process, const LdcRecord *record);
