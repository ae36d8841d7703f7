// One captured launch, checked against its files. docs/captures.md describes the manifest.
#pragma once

#include "cli/replay/element.h"

typedef enum {
    LDC_REPLAY_VALUE,
    LDC_REPLAY_BUFFER,
    LDC_REPLAY_SVM,
    LDC_REPLAY_IMAGE,
    LDC_REPLAY_LOCAL,
    LDC_REPLAY_SAMPLER,
    LDC_REPLAY_NULL,
    LDC_REPLAY_END, // of CUDA: it points just past the argument that its "of" names
} LdcReplayKind;

typedef struct {
    json_object *description; // its entry in the manifest, for the members that only a runner reads
    const char *name;
    LdcReplayKind kind;
    size_t size;
    GBytes *in, *out; // each of `size` bytes, or NULL
    LdcElement element;
    size_t first_view; // the first argument with the same storage; often this one
    size_t origin;
    size_t holder, offset; // of a member: the struct argument that holds the pointer, and where
} LdcReplayArgument;

typedef struct {
    json_object *manifest;
    const char *folder, *kernel;
    char *label; // "17@damp"
    unsigned dimensions;
    size_t global[3], offset[3];
    size_t local[3]; // all 0 where the driver chooses
    LdcReplayArgument *arguments;
    size_t count, declared; // the arguments after the declared ones are members
} LdcReplayCapture;

// `manifest` and `folder` must outlive the capture, which is to be cleared after a failure too.
bool ldc_replay_capture_read(LdcReplayCapture *capture, json_object *manifest, const char *folder,
                             GError **error);

void ldc_replay_capture_clear(LdcReplayCapture *capture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcReplayCapture, ldc_replay_capture_clear)

// The name that the program has for the manifest's kernel.
const char *ldc_replay_symbol(json_object *manifest);

// The kind that a manifest's argument names, or -1.
int ldc_replay_kind(json_object *argument);

static inline bool ldc_replay_is_memory(const LdcReplayArgument *argument)
{
    return argument->kind == LDC_REPLAY_BUFFER || argument->kind == LDC_REPLAY_SVM ||
           argument->kind == LDC_REPLAY_IMAGE;
}
