// Each work-group takes the two zones of one padded buffer. With slot 0 it fills them with the
// buffer's pattern. With another slot it writes there the first and the last byte that differ from
// the pattern. Bytes are numbered through both zones, as if the buffer between them were not there.

// The second zone may begin at any address.
typedef struct __attribute__((packed)) {
    ulong2 words;
} piece;

#define BUFFER(n) global uchar *padded##n
#define FOR_EACH_PIECE(at)                                               \
    for (uint at = get_local_id(0) * sizeof(piece); at < 2 * ZONE_BYTES; \
         at += get_local_size(0) * sizeof(piece))
#define BYTES_AT(at) (padded + at + (at < ZONE_BYTES ? 0 : size))

kernel void ldchecker_zones(BUFFER(0), BUFFER(1), BUFFER(2), BUFFER(3), BUFFER(4), BUFFER(5),
                            BUFFER(6), BUFFER(7), ulong8 sizes, ulong patterns,
                            global ushort2 *results, uint slot)
{
    local uint first, last;
    if (get_local_id(0) == 0) {
        first = USHRT_MAX;
        last = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint n = get_group_id(0);
#define CHOOSE(name)                                                             \
    (n < 4 ? (n < 2 ? (n < 1 ? name##0 : name##1) : (n < 3 ? name##2 : name##3)) \
           : (n < 6 ? (n < 5 ? name##4 : name##5) : (n < 7 ? name##6 : name##7)))
    global uchar *padded = CHOOSE(padded);
    ulong size = CHOOSE(sizes.s);
    uchar pattern = patterns >> 8 * n;
    ulong2 expected = pattern * 0x0101010101010101UL, difference = 0;
    if (slot == 0) {
        FOR_EACH_PIECE (at) {
            ((global piece *)BYTES_AT(at))->words = expected;
        }
    } else {
        FOR_EACH_PIECE (at) {
            difference |= ((global piece *)BYTES_AT(at))->words ^ expected;
        }
    }
    if (difference.x | difference.y) {
        FOR_EACH_PIECE (at) {
            for (uint i = 0; i < sizeof(piece); i++) {
                if (BYTES_AT(at)[i] != pattern) {
                    atomic_min(&first, at + i);
                    atomic_max(&last, at + i);
                }
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (slot != 0 && get_local_id(0) == 0)
        results[8 * slot + n] = (ushort2)(first, last);
}
