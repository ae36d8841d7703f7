// Devices and builds. A build holds what the driver's compiler was given, and the analyzed code.
#pragma once

#include "analyzer/kernels/kernels.h"
#include "analyzer/model/locations.h"

enum { LDC_MAX_BUILD_BYTES = 64 << 20, LDC_MAX_UNITS = 1024 };

typedef struct {
    char *name, *version, *extensions;
    uint64_t address_bits, max_allocation, local_memory, base_alignment, max_group, max_items[3];
    bool images;
} LdcDevice;

LdcDevice *ldc_device_new(const LdcRecord *record);
LdcDevice *ldc_device_ref(LdcDevice *device);
void ldc_device_unref(void *device);

typedef struct LdcBuild LdcBuild;

typedef struct {
    uint64_t unit, size;
    LdcTextRole role;
    char *name;
    GString *contents;
} LdcText;

// `device` may be NULL.
LdcBuild *ldc_build_new(const LdcRecord *record, const LdcLocation *location, LdcDevice *device,
                        LdcCompiler *compiler);

// These two take NULL as well.
LdcBuild *ldc_build_ref(LdcBuild *build);
void ldc_build_unref(void *build);

// Zeroed parameters that live as long as the build. At most once.
LdcParameter *ldc_build_make_parameters(LdcBuild *build, size_t count);

// Those parameters, or NULL. `build` may be NULL.
LdcParameter *ldc_build_parameters(LdcBuild *build);

void ldc_build_add_text(LdcBuild *build, const LdcRecord *record);

// Whether every text has arrived whole.
bool ldc_build_is_whole(const LdcBuild *build);

const LdcLocation *ldc_build_location(const LdcBuild *build);

uint64_t ldc_build_number(const LdcBuild *build);

// May be NULL.
const LdcDevice *ldc_build_device(const LdcBuild *build);

LdcOrigin ldc_build_origin(const LdcBuild *build);

// Of LdcText, in no order.
const GArray *ldc_build_texts(const LdcBuild *build);

// The first text of that role, or "".
const char *ldc_build_text(const LdcBuild *build, LdcTextRole role);

// A module's code, if the trace has all of it; else NULL. `build` may be NULL.
GBytes *ldc_build_image(LdcBuild *build);

// Why the build's texts cannot be analyzed, as far as that is known yet; or NULL. So may `build`
// be.
const char *ldc_build_failure(const LdcBuild *build);

#define LDC_NO_BUILD "the trace does not hold the program's build"

// Compiles a build from source or SPIR-V, at the first call. Returns NULL with a reason that lasts.
// `build` may be NULL.
LdcCode *ldc_build_compile(LdcBuild *build, const char **reason);

// Takes the host's files at a launch as further places where the source may have been written.
// `build` may be NULL.
void ldc_build_note_launch(LdcBuild *build, const LdcLocation *location);
