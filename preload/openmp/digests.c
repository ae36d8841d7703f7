// Digests of buffers, for a device that is the host. docs/trace-format.md defines them.
#include "preload/core/peek.h"
#include "preload/openmp/offload.h"
#include "tracepoints/digest.h"

#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <string.h>

enum { PIECE = 8192 };

struct sums {
    size_t width; // of a float or a double
    struct trace_statistics told;
    double minimum, maximum, squares;
};

static uint64_t mix(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

union number {
    uint64_t bits;
    float single;
    double twice;
};

static void add(struct sums *sums, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t at = 0; at + sums->width <= size; at += sums->width) {
        union number number = {0};
        memcpy(&number, (const char *)bytes + at, sums->width);
        double value = sums->width == sizeof(float) ? number.single : number.twice;
        uint64_t index = (offset + at) / sums->width;
        if (isnan(value)) {
            if (!sums->told.nans++)
                sums->told.first_nan = index, sums->told.nan = number.bits;
        } else if (isinf(value)) {
            if (!sums->told.infinities++)
                sums->told.first_infinity = index;
        } else {
            if (value < sums->minimum)
                sums->minimum = value, sums->told.minimum = number.bits;
            if (value > sums->maximum)
                sums->maximum = value, sums->told.maximum = number.bits;
            sums->squares += value * value;
        }
    }
}

static struct trace_list conclude(struct sums *sums)
{
    union number number = {0};
    if (sums->width == sizeof(float))
        number.single = (float)sums->squares;
    else
        number.twice = sums->squares;
    sums->told.squares = number.bits;
    return (struct trace_list){&sums->told, sizeof sums->told / sizeof(uint64_t)};
}

void digests_write(uint32_t call, enum trace_moment_kind moment, uint32_t argument,
                   const void *bytes, size_t size)
{
    struct sums floats = {sizeof(float), .minimum = INFINITY, .maximum = -INFINITY},
                doubles = {sizeof(double), .minimum = INFINITY, .maximum = -INFINITY};
    uint64_t words[WORDS_FOR(PIECE)], hash = size;
    // Any bytes are taken for numbers, and that must not trap, or show in the program's flags.
    // The offload runtime has loaded libm, which the shim would else bring into every process.
    void *library = dlopen("libm.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;
    __typeof__(feholdexcept) *hold = dlsym(library, "feholdexcept");
    __typeof__(fesetenv) *restore = dlsym(library, "fesetenv");
    fenv_t environment;
    hold(&environment);
    size_t done = 0;
    for (size_t length; done < size; done += length) {
        length = size - done < PIECE ? size - done : PIECE;
        if (!peek_checked(words, (const char *)bytes + done, length).size)
            break;
        for (size_t i = 0; i < WORDS_FOR(length); i++)
            hash += mix(words[i] + (done / sizeof *words + i + 1) * 0x9e3779b97f4a7c15);
        add(&floats, words, length, done);
        add(&doubles, words, length, done);
    }
    if (size && done == size)
        EMIT(digest, .call_tid = recorder_thread()->writer.tid, .call = call, .moment = moment,
             .argument = argument, .size = size, .hash = mix(hash), .floats = conclude(&floats),
             .doubles = conclude(&doubles));
    restore(&environment);
    dlclose(library);
}
