// Keeps a build's texts in the store, under a hash of each of its binaries.
#include "preload/opencl/sources/binaries.h"

#include "preload/opencl/driver.h"
#include "preload/opencl/sources/store.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Part of each key. Step it when build_pack() changes, so that releases can share the store.
enum { PACKING = 1 };

static uint64_t add_answer(uint64_t hash, cl_device_id device, cl_device_info question)
{
    size_t size = 0;
    DRIVER.clGetDeviceInfo(device, question, 0, NULL, &size);
    char *answer = calloc(1, size + 1);
    if (answer && DRIVER.clGetDeviceInfo(device, question, size, answer, NULL) == CL_SUCCESS)
        hash = XXH3_64bits_withSeed(answer, size, hash);
    free(answer);
    return hash;
}

// The key includes the device's version and extensions, since a source can test them with macros.
// Another device may accept the same binary, but the source would then be analyzed with macros that
// it was not compiled with.
static struct store_key key_of(cl_device_id device, const unsigned char *binary, size_t size)
{
    // Programs round a binary's size up, or end it as a string.
    while (size > 0 && binary[size - 1] == 0)
        size--;
    uint64_t seed =
        add_answer(add_answer(PACKING, device, CL_DEVICE_VERSION), device, CL_DEVICE_EXTENSIONS);
    XXH128_hash_t hash = XXH3_128bits_withSeed(binary, size, seed);
    return (struct store_key){hash.high64, hash.low64};
}

void binaries_remember(cl_program program, const struct build *build, struct trace_list binaries)
{
    if (!build || !build_has_code(build) || build->failed)
        return;
    call_is_own = true;
    cl_device_id devices[MAX_DEVICES];
    size_t sizes[MAX_DEVICES], device_bytes = 0, size_bytes = 0, size = 0;
    void *packed = NULL;
    if (DRIVER.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices,
                                &device_bytes) == CL_SUCCESS &&
        DRIVER.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes,
                                &size_bytes) == CL_SUCCESS &&
        device_bytes / sizeof *devices == size_bytes / sizeof *sizes)
        packed = build_pack(build, &size);
    const unsigned char *const *items = binaries.items;
    for (size_t i = 0; packed && i < binaries.count && i < size_bytes / sizeof *sizes; i++) {
        if (sizes[i] && items[i])
            store_put(key_of(devices[i], items[i], sizes[i]), packed, size);
    }
    free(packed);
    call_is_own = false;
}

struct build *binaries_recall(cl_uint count, const cl_device_id *devices, const size_t *sizes,
                              const unsigned char *const *binaries)
{
    call_is_own = true;
    size_t size = 0;
    void *packed = count ? store_get(key_of(devices[0], binaries[0], sizes[0]), &size) : NULL;
    bool is_known = packed != NULL;
    for (cl_uint i = 1; is_known && i < count; i++) {
        size_t other_size = 0;
        void *other = store_get(key_of(devices[i], binaries[i], sizes[i]), &other_size);
        is_known = other && other_size == size && memcmp(other, packed, size) == 0;
        free(other);
    }
    call_is_own = false;
    struct build *build = is_known ? build_unpack(packed, size) : NULL;
    if (build)
        build->device = devices[0];
    free(packed);
    return build;
}
