// What orders CUDA's streams besides events: the legacy stream, and waits for a whole context.
#pragma once

#include "analyzer/model/process.h"

void ldc_streams_free(void *data);

// Appends the stamps that a new command of the stream follows unasked. They are not copies.
void ldc_streams_list_implied(LdcProcess *process, const LdcQueue *stream, GArray *waits);

// The stream has a new command.
void ldc_streams_note(LdcProcess *process, const LdcQueue *stream, const LdcStamp *stamp);

// These append copies of the stamps that a wait covers: beyond the stream's own, for a context,
// and for a free. The last returns false where it is unknown which context that waits for.
void ldc_streams_cover_stream(LdcProcess *process, const LdcQueue *stream, GArray *waits);
void ldc_streams_cover_context(LdcProcess *process, uint64_t context, GArray *waits);
bool ldc_streams_cover_device(LdcProcess *process, GArray *waits);
