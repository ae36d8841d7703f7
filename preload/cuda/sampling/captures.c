// Copies arguments to the trace a piece at a time. Unlike sampling, this waits for the stream.
// There is no way around that: a copy to pageable memory waits too, and so do pinning and unpinning
// memory.
#include "preload/cuda/sampling/captures.h"

#include "preload/core/capture_limit.h"
#include "preload/cuda/streams.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 512 * TRACE_BYTES_CHUNK };

#define PLACE_FIELDS(index)                                                         \
    .call_tid = recorder_thread()->writer.tid, .call = call->seq, .moment = moment, \
    .argument = (index)

static bool take(const struct cuda_call *call, CUstream stream,
                 const struct memory_argument *pointer, enum trace_moment_kind moment, char *piece)
{
    uint64_t size = pointer->size;
    for (uint64_t start = 0; start < size; start += PIECE_BYTES) {
        size_t length = size - start < PIECE_BYTES ? size - start : PIECE_BYTES;
        memset(piece + length, 0, sizeof(uint64_t));
        if (cuda.cuMemcpyDtoHAsync(piece, pointer->address + start, length, stream) ||
            cuda.cuStreamSynchronize(stream))
            return false;
        for (size_t offset = 0; offset < length; offset += TRACE_BYTES_CHUNK)
            EMIT(contents, PLACE_FIELDS(pointer->argument), .offset = start + offset, .size = size,
                 .sample = trace_chunk_at(piece, length, offset));
    }
    return true;
}

void captures_take(const struct cuda_call *call, CUstream stream,
                   const struct memory_argument *pointers, size_t count,
                   enum trace_moment_kind moment)
{
    char *piece = malloc(PIECE_BYTES + sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        if (!piece || !take(call, stream, &pointers[i], moment, piece))
            EMIT(capture, PLACE_FIELDS(pointers[i].argument), .kind = TRACE_capture_refused,
                 .prefix = "");
    }
    free(piece);
}

void captures_refuse(const struct cuda_call *call)
{
    const enum trace_moment_kind moment = TRACE_moment_before;
    EMIT(capture, PLACE_FIELDS(0), .kind = TRACE_capture_unchained, .prefix = "");
}

bool captures_begin(const struct cuda_call *call, CUstream stream,
                    const struct memory_argument *pointers, size_t count)
{
    if (streams_any_capture()) {
        captures_refuse(call);
        return false;
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += 2 * pointers[i].size;
    if (!capture_limit_admits(call->seq, bytes))
        return false;
    captures_take(call, stream, pointers, count, TRACE_moment_before);
    return true;
}
