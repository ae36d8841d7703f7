// A folder that is being written under a hidden name. It is renamed once it is complete, and never
// replaces another.
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char *path;
    GError *error; // the first; once it is set, nothing more is written
} LdcDraft;

// Makes a hidden folder in `parent`, creating `parent` if need be.
void ldc_draft_open(LdcDraft *draft, const char *parent);

// Each `name` is relative, and may have folders. No ".." leads out of the draft.
void ldc_draft_make_folder(LdcDraft *draft, const char *name);
void ldc_draft_append(LdcDraft *draft, const char *name, const void *bytes, size_t size);
void ldc_draft_write_json(LdcDraft *draft, const char *name, json_object *value);
void ldc_draft_remove(LdcDraft *draft, const char *name);

// `path` must be missing or an empty folder.
bool ldc_draft_publish(LdcDraft *draft, const char *path);

// Removes what was not published.
void ldc_draft_clear(LdcDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcDraft, ldc_draft_clear)

// The text itself if it is short and plain; else its plain start and a checksum of the whole.
char *ldc_file_name(const char *text);
