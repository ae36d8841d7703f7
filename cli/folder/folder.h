// The folder that a recording goes to.
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    char *path;         // canonical; NULL until the folder is ours
    GPtrArray *created; // the folders that were made for it, outermost first
    mode_t former_mode;
} LdcFolder;

// Takes a new or empty folder for this recording alone, and closes it to other users.
LdcFolder *ldc_folder_claim(const char *path, GError **error);

// Makes a fresh one in the temporary folder, named after `program` and the time.
LdcFolder *ldc_folder_invent(const char *program, GError **error);

// Says how much the folders that were named in that way hold, if that is much.
void ldc_folder_tell_of_pile(void);

// Puts things back as they were before the claim.
void ldc_folder_abandon(LdcFolder *folder);

void ldc_folder_free(LdcFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcFolder, ldc_folder_free)
