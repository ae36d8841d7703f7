// Digests a buffer in two steps: each work-group a stretch of it, then one group their results.
// Built with LANES, the 64-bit words that a work-item takes at a time; HALVES, twice that; GROUP,
// the size of a work-group; and SAMPLE_WORDS. LANES is 2 or 4.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WITH_DOUBLES(...) __VA_ARGS__
#else
#define WITH_DOUBLES(...)
#endif

#define JOIN_TOKENS(left, right) left##right
#define JOIN(left, right) JOIN_TOKENS(left, right)
#define words JOIN(ulong, LANES)
#define INLINE __attribute__((always_inline))
#define STEP 0x9e3779b97f4a7c15UL

// Squares are added up in runs of this many, and the runs with Kahan's correction.
#define RUN 64

// As in tracepoints/digest.h. Until the last step, the minimum and maximum are keys.
typedef struct {
    ulong nans, infinities, first_nan, first_infinity;
    long minimum, maximum;
    ulong squares, nan;
} statistics;

typedef struct {
    ulong size, hash, has_doubles;
    statistics floats, doubles;
} digest;

// What the host reads. The parts' digests follow it.
typedef struct {
    uchar sample[8 * SAMPLE_WORDS];
    digest whole;
} output;

// SplitMix64's finalizer.
#define MIX(x)                                \
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL; \
    x = (x ^ x >> 27) * 0x94d049bb133111ebUL; \
    x ^= x >> 31

typedef struct __attribute__((packed)) {
    words all;
} unaligned_words;

typedef struct __attribute__((packed)) {
    ulong word;
} unaligned_word;

// Host memory behind a buffer, and a shared pointer, may lie at any address. Only a GPU gains by
// knowing that it does not.
INLINE words load(global const uchar *bytes, ulong block)
{
#if LANES == 4
    return ((global const unaligned_words *)bytes)[block].all;
#else
    if ((size_t)bytes % sizeof(words) == 0)
        return ((global const words *)bytes)[block];
    // With a plain load here, the compiler would make one of both, and that byte by byte.
    return as_ulong2(vload16(block, bytes));
#endif
}

// A processor's vector units are kept busy by the statistics, and have to build a 64-bit product
// from three smaller ones. So its scalar units hash the first two of four words.
#if LANES == 4
#define VECTOR_LANES(value) (value).hi
INLINE ulong hash_scalar_lanes(global const uchar *bytes, ulong block, ulong position)
{
    // Without `volatile`, the compiler makes a vector of the two again.
    global const volatile unaligned_word *at = (global const unaligned_word *)bytes + block * LANES;
    ulong first = at[0].word + position, second = at[1].word + (position + STEP);
    MIX(first);
    MIX(second);
    return first + second;
}
#else
#define VECTOR_LANES(value) (value)
#define hash_scalar_lanes(bytes, block, position) 0
#endif

// Floats are compared as integers, which gives the same extremes on a device that flushes
// denormals. A key is a float's bits, changed so that keys order as the floats do; the key of a key
// is the bits again. Values with none of the bits `sizeable` are left out of the squares, which
// would be denormal, and very slow on some processors.
#define DEFINE_STATISTICS(real, bits, count, largest, infinity, sizeable)                          \
    typedef JOIN(real, count) real##_values;                                                       \
    typedef JOIN(bits, count) real##_bits;                                                         \
    typedef JOIN(u##bits, count) real##_unsigned;                                                  \
                                                                                                   \
    /* The least and the greatest float are among these three, which take a step each. */          \
    typedef struct {                                                                               \
        real##_bits greatest;                                                                      \
        real##_unsigned greatest_unsigned, least_unsigned;                                         \
        real##_values squares;                                                                     \
    } real##_run;                                                                                  \
                                                                                                   \
    typedef struct {                                                                               \
        real##_run finite;                                                                         \
        real##_values lost;                                                                        \
        real##_bits odd, nans;                                                                     \
    } real##_sums;                                                                                 \
                                                                                                   \
    bits real##_key(bits value)                                                                    \
    {                                                                                              \
        return value < 0 ? value ^ largest : value;                                                \
    }                                                                                              \
                                                                                                   \
    INLINE real##_run real##_empty(void)                                                           \
    {                                                                                              \
        return (real##_run){(real##_bits)(-largest - 1), (real##_unsigned)0, ~(real##_unsigned)0,  \
                            (real##_values)0};                                                     \
    }                                                                                              \
                                                                                                   \
    INLINE void real##_add(real##_run *run, words block, real##_bits is_odd)                       \
    {                                                                                              \
        real##_bits value = JOIN(as_##bits, count)(block);                                         \
        real##_unsigned plain = JOIN(as_u##bits, count)(block);                                    \
        real##_values kept = JOIN(as_##real, count)(value & ~is_odd & ((value & sizeable) != 0));  \
        run->greatest = is_odd ? run->greatest : max(run->greatest, value);                        \
        run->greatest_unsigned =                                                                   \
            is_odd ? run->greatest_unsigned : max(run->greatest_unsigned, plain);                  \
        run->least_unsigned = is_odd ? run->least_unsigned : min(run->least_unsigned, plain);      \
        run->squares += kept * kept;                                                               \
    }                                                                                              \
                                                                                                   \
    /* A run is first taken as if all were finite, and again where its extremes show otherwise. */ \
    INLINE void real##_end_run(real##_sums *sums, real##_run run, global const uchar *bytes,       \
                               ulong begin, ulong end)                                             \
    {                                                                                              \
        if (any(run.greatest >= infinity |                                                         \
                run.greatest_unsigned >= (u##bits)(infinity | ~largest))) {                        \
            run = real##_empty();                                                                  \
            for (ulong block = begin; block < end; block += GROUP) {                               \
                words value = load(bytes, block);                                                  \
                real##_bits magnitude = JOIN(as_##bits, count)(value) & largest;                   \
                real##_add(&run, value, magnitude >= infinity);                                    \
                sums->odd -= magnitude >= infinity;                                                \
                sums->nans -= magnitude > infinity;                                                \
            }                                                                                      \
        }                                                                                          \
        real##_run *all = &sums->finite;                                                           \
        real##_values more = run.squares - sums->lost, squares = all->squares + more;              \
        sums->lost = (squares - all->squares) - more;                                              \
        *all = (real##_run){max(all->greatest, run.greatest),                                      \
                            max(all->greatest_unsigned, run.greatest_unsigned),                    \
                            min(all->least_unsigned, run.least_unsigned), squares};                \
    }                                                                                              \
                                                                                                   \
    statistics real##_merge(statistics a, statistics b)                                            \
    {                                                                                              \
        real squares = as_##real((bits)a.squares) + as_##real((bits)b.squares);                    \
        return (statistics){a.nans + b.nans,                                                       \
                            a.infinities + b.infinities,                                           \
                            min(a.first_nan, b.first_nan),                                         \
                            min(a.first_infinity, b.first_infinity),                               \
                            min(a.minimum, b.minimum),                                             \
                            max(a.maximum, b.maximum),                                             \
                            as_u##bits(squares)};                                                  \
    }                                                                                              \
                                                                                                   \
    statistics real##_single(bits value, ulong index)                                              \
    {                                                                                              \
        bits magnitude = value & largest;                                                          \
        statistics one = no_statistics();                                                          \
        if (magnitude > infinity) {                                                                \
            one.nans = 1;                                                                          \
            one.first_nan = index;                                                                 \
        } else if (magnitude == infinity) {                                                        \
            one.infinities = 1;                                                                    \
            one.first_infinity = index;                                                            \
        } else {                                                                                   \
            real kept = value & sizeable ? as_##real(value) : 0;                                   \
            one.minimum = one.maximum = real##_key(value);                                         \
            one.squares = as_u##bits(kept * kept);                                                 \
        }                                                                                          \
        return one;                                                                                \
    }                                                                                              \
                                                                                                   \
    /* The index of the work-item's first value whose magnitude lies in [low, high]. */            \
    ulong real##_find(global const uchar *bytes, ulong begin, ulong end, bits low, bits high)      \
    {                                                                                              \
        for (ulong block = begin; block < end; block += GROUP) {                                   \
            real##_bits magnitude = JOIN(as_##bits, count)(load(bytes, block)) & largest;          \
            real##_bits is_wanted = magnitude >= low & magnitude <= high;                          \
            if (!any(is_wanted))                                                                   \
                continue;                                                                          \
            bits lanes[count];                                                                     \
            JOIN(vstore, count)(is_wanted, 0, lanes);                                              \
            int first = 0;                                                                         \
            for (int i = count - 1; i >= 0; i--)                                                   \
                first = lanes[i] ? i : first;                                                      \
            return block * count + first;                                                          \
        }                                                                                          \
        return ULONG_MAX;                                                                          \
    }                                                                                              \
                                                                                                   \
    statistics real##_finish(real##_sums sums, global const uchar *bytes, ulong begin, ulong end)  \
    {                                                                                              \
        bits odd[count], nans[count], greatest[count];                                             \
        u##bits greatest_unsigned[count], least_unsigned[count];                                   \
        real squares[count];                                                                       \
        JOIN(vstore, count)(sums.odd, 0, odd);                                                     \
        JOIN(vstore, count)(sums.nans, 0, nans);                                                   \
        JOIN(vstore, count)(sums.finite.greatest, 0, greatest);                                    \
        JOIN(vstore, count)(sums.finite.greatest_unsigned, 0, greatest_unsigned);                  \
        JOIN(vstore, count)(sums.finite.least_unsigned, 0, least_unsigned);                        \
        JOIN(vstore, count)(sums.finite.squares, 0, squares);                                      \
        statistics all = no_statistics();                                                          \
        for (int i = 0; i < count; i++) {                                                          \
            statistics lane = no_statistics();                                                     \
            lane.nans = nans[i];                                                                   \
            lane.infinities = odd[i] - nans[i];                                                    \
            lane.squares = as_u##bits(squares[i]);                                                 \
            if (~least_unsigned[i]) {                                                              \
                bits least = real##_key(least_unsigned[i]);                                        \
                lane.minimum = min(least, real##_key(greatest_unsigned[i]));                       \
                lane.maximum = max(least, real##_key(greatest[i]));                                \
            }                                                                                      \
            all = real##_merge(all, lane);                                                         \
        }                                                                                          \
        if (all.nans)                                                                              \
            all.first_nan = real##_find(bytes, begin, end, infinity + 1, largest);                 \
        if (all.infinities)                                                                        \
            all.first_infinity = real##_find(bytes, begin, end, infinity, infinity);               \
        return all;                                                                                \
    }

statistics no_statistics(void)
{
    return (statistics){0, 0, ULONG_MAX, ULONG_MAX, LONG_MAX, LONG_MIN, 0};
}

DEFINE_STATISTICS(float, int, HALVES, INT_MAX, 0x7f800000, 3 << 29)
WITH_DOUBLES(DEFINE_STATISTICS(double, long, LANES, LONG_MAX, 0x7ff0000000000000L, 3L << 61))

#ifdef cl_khr_fp64
// Most processors are slow to compare 64-bit integers, and no device may flush a denormal double.
// So the first take of a run compares doubles as they are.
typedef struct {
    double_values least, greatest, squares;
} double_range;

INLINE void double_widen(double_range *range, words block)
{
    double_values value = JOIN(as_double, LANES)(block);
    double_values kept =
        JOIN(as_double, LANES)(block & JOIN(as_ulong, LANES)((block & 3UL << 61) != 0));
    range->least = value < range->least ? value : range->least;
    range->greatest = value > range->greatest ? value : range->greatest;
    range->squares += kept * kept;
}

// Such a comparison misses the sign of a zero, which the same bytes as floats show, and a NaN,
// which the squares show.
INLINE double_run double_run_of(double_range range, float_run halves)
{
    double_values least = copysign(range.least, JOIN(as_double, LANES)(halves.greatest_unsigned));
    double_values greatest =
        copysign(range.greatest, JOIN(as_double, LANES)(halves.least_unsigned));
    double_run run = double_empty();
    double_add(&run, JOIN(as_ulong, LANES)(least), (double_bits)0);
    double_add(&run, JOIN(as_ulong, LANES)(greatest), (double_bits)0);
    run.greatest = isnan(range.squares) ? (double_bits)LONG_MAX : run.greatest;
    run.squares = range.squares;
    return run;
}
#endif

digest no_digest(void)
{
    return (digest){0, 0, 0, no_statistics(), no_statistics()};
}

digest merge(digest a, digest b)
{
    a.hash += b.hash;
    a.floats = float_merge(a.floats, b.floats);
    WITH_DOUBLES(a.doubles = double_merge(a.doubles, b.doubles));
    return a;
}

// The result is good in the group's first work-item.
digest merge_group(digest own, local digest *shared)
{
    size_t item = get_local_id(0);
    for (size_t rest = GROUP / 2; rest > 0; rest /= 2) {
        if (item >= rest && item < 2 * rest)
            shared[item - rest] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < rest)
            own = merge(own, shared[item]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return own;
}

ulong read_bytes(global const uchar *bytes, ulong count)
{
    ulong word = 0;
    for (ulong i = 0; i < count; i++)
        word |= (ulong)bytes[i] << 8 * i;
    return word;
}

// Adds the bytes after the last whole block, and gives the digest its final form.
digest conclude(digest all, global const uchar *bytes, ulong size)
{
    for (ulong at = size - size % sizeof(words); at < size; at += 8) {
        ulong left = min(size - at, 8UL), word = read_bytes(bytes + at, left);
        for (ulong i = 0; i < left / 4; i++)
            all.floats = float_merge(all.floats, float_single((int)(word >> 32 * i), at / 4 + i));
        WITH_DOUBLES(if (left == 8) all.doubles =
                         double_merge(all.doubles, double_single(word, at / 8)));
        word += (at / 8 + 1) * STEP;
        MIX(word);
        all.hash += word;
    }
    all.floats.nan = all.floats.nans ? read_bytes(bytes + 4 * all.floats.first_nan, 4) : 0;
    all.doubles.nan = all.doubles.nans ? read_bytes(bytes + 8 * all.doubles.first_nan, 8) : 0;
    all.size = size;
    all.hash += size;
    MIX(all.hash);
    all.floats.minimum = (uint)float_key((int)all.floats.minimum);
    all.floats.maximum = (uint)float_key((int)all.floats.maximum);
    WITH_DOUBLES(all.has_doubles = 1; all.doubles.minimum = double_key(all.doubles.minimum);
                 all.doubles.maximum = double_key(all.doubles.maximum));
    return all;
}

global digest *parts_after(global output *out)
{
    return (global digest *)(out + 1);
}

void copy_sample(global output *to, global const uchar *bytes, ulong size)
{
    for (size_t i = get_local_id(0); i < min(size, (ulong)sizeof to->sample); i += GROUP)
        to->sample[i] = bytes[i];
}

// The buffer has `count` parts of `stretch` bytes, whose digests lie in the output from `place` on.
// This renews those from `first_part` on. A single part needs no second step.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
ldchecker_digest_parts(global const uchar *bytes, ulong size, global output *out, uint place,
                       uint count, ulong stretch, uint first_part)
{
    local digest shared[(GROUP + 1) / 2];
    ulong part = first_part + get_group_id(0), blocks = stretch / sizeof(words);
    ulong begin = part * blocks, end = min(begin + blocks, size / sizeof(words));
    begin += get_local_id(0);

    ulong lanes[LANES], scalar_hash = 0;
    for (int i = 0; i < LANES; i++)
        lanes[i] = (begin * LANES + i + 1) * STEP;
    ulong scalar_position = lanes[0];
    ulong2 position = VECTOR_LANES(JOIN(vload, LANES)(0, lanes)), hash = 0;
    float_sums floats = {float_empty()};
    WITH_DOUBLES(double_sums doubles = {double_empty()});
    for (ulong first = begin; first < end; first += RUN * GROUP) {
        ulong stop = min(first + RUN * GROUP, end);
        float_run some_floats = float_empty();
        WITH_DOUBLES(double_range range = {(double_values)INFINITY, (double_values)-INFINITY});
        for (ulong block = first; block < stop; block += GROUP) {
            words value = load(bytes, block);
            ulong2 mixed = VECTOR_LANES(value) + position;
            MIX(mixed);
            hash += mixed;
            scalar_hash += hash_scalar_lanes(bytes, block, scalar_position);
            position += STEP * LANES * GROUP;
            scalar_position += STEP * LANES * GROUP;
            float_add(&some_floats, value, (float_bits)0);
            WITH_DOUBLES(double_widen(&range, value));
        }
        float_end_run(&floats, some_floats, bytes, first, stop);
        WITH_DOUBLES(
            double_end_run(&doubles, double_run_of(range, some_floats), bytes, first, stop));
    }

    digest own = no_digest();
    own.hash = scalar_hash + hash.lo + hash.hi;
    own.floats = float_finish(floats, bytes, begin, end);
    WITH_DOUBLES(own.doubles = double_finish(doubles, bytes, begin, end));
    own = merge_group(own, shared);
    if (count == 1)
        copy_sample(out, bytes, size);
    if (get_local_id(0) == 0 && count == 1)
        out->whole = conclude(own, bytes, size);
    else if (get_local_id(0) == 0)
        parts_after(out)[place + part] = own;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
ldchecker_digest_whole(global const uchar *bytes, ulong size, global output *out, uint place,
                       uint count)
{
    local digest shared[(GROUP + 1) / 2];
    digest own = no_digest();
    for (size_t i = get_local_id(0); i < count; i += GROUP)
        own = merge(own, parts_after(out)[place + i]);
    own = merge_group(own, shared);
    copy_sample(out, bytes, size);
    if (get_local_id(0) == 0)
        out->whole = conclude(own, bytes, size);
}
