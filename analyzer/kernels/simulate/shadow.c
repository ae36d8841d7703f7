// Keeps what is known of each byte, in pages that are made when they are first touched.
#include "analyzer/kernels/simulate/simulator.h"

enum { PAGE_BITS = 4, PAGE_BYTES = 1 << PAGE_BITS, STEPS_FOR_A_PAGE = 8 };

LdcShadowByte *ldc_shadow_byte(LdcSimulator *run, LdcShadow *shadow, int64_t offset)
{
    int64_t number = offset >> PAGE_BITS;
    if (!shadow->last_page || number != shadow->last_number) {
        if (!shadow->pages)
            shadow->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        void *key = GSIZE_TO_POINTER((uint64_t)number);
        shadow->last_number = number;
        shadow->last_page = g_hash_table_lookup(shadow->pages, key);
        if (!shadow->last_page) {
            shadow->last_page = g_new0(LdcShadowByte, PAGE_BYTES);
            g_hash_table_insert(shadow->pages, key, shadow->last_page);
            run->steps = --run->pages > 0 ? run->steps - STEPS_FOR_A_PAGE : MIN(run->steps, 0);
        }
    }
    return &shadow->last_page[offset & (PAGE_BYTES - 1)];
}

void ldc_shadow_empty(LdcSimulator *run, LdcShadow *shadow)
{
    run->pages += shadow->pages ? g_hash_table_size(shadow->pages) : 0;
    g_clear_pointer(&shadow->pages, g_hash_table_unref);
    *shadow = (LdcShadow){.is_written = shadow->is_written};
}

bool ldc_simulator_is_half_full(const LdcSimulator *run)
{
    return run->pages < LDC_LIMIT_SHADOW_PAGES / 2 ||
           MAX(run->log->len, run->groups->len) > LDC_LIMIT_LOGGED_ACCESSES / 2;
}

// The groups that follow might as well have come first. Only races with the earlier are missed.
void ldc_simulator_start_over(LdcSimulator *run, guint kept)
{
    for (size_t i = 0; i < run->plan->region_count; i++)
        ldc_shadow_empty(run, &run->shadows[i]);
    g_array_set_size(run->log, 1);
    g_array_set_size(run->groups, kept);
    run->result->gaps |= LDC_UNSEEN_BUDGET;
}

void ldc_shadow_write(LdcSimulator *run, LdcShadow *shadow, int64_t offset, unsigned size,
                      const LdcScalar *value)
{
    bool splits = ldc_scalar_is_exact(value) && !value->marks;
    for (unsigned i = 0; i < size; i++) {
        LdcShadowByte *byte = ldc_shadow_byte(run, shadow, offset + i);
        byte->value = splits ? ldc_scalar_of(value->bits >> 8 * i & 0xff) : *value;
        byte->generation = shadow->clobbers + 1;
        byte->part = (uint8_t)(splits ? 0 : i);
        byte->size = (uint8_t)(splits ? 1 : size);
    }
}

// What some bytes hold when the launch begins. `offset` is within the region's room.
static LdcScalar read_initial(const LdcSimulator *run, const LdcSimulatedRegion *region,
                              int64_t offset, unsigned size)
{
    LdcScalar value = {0};
    if (region->contents && offset >= 0) {
        value.kind = LDC_SCALAR_KNOWN;
        memcpy(&value.bits, region->contents + offset, size);
    } else if (region->space == LDC_MEMORY_SPACE_GLOBAL) {
        value.kind = LDC_SCALAR_SYMBOLIC;
        value.bits =
            ldc_bits_hash(ldc_bits_hash((uint64_t)(region->shadow - run->shadows) << 8 | size, 1),
                          (uint64_t)(region->base + offset));
    } else if (region->space != LDC_MEMORY_SPACE_CONSTANT) {
        value.marks = LDC_MARK_UNSET;
    }
    return value;
}

static bool is_same(const LdcScalar *left, const LdcScalar *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

// Bytes of several stores make a number if all are exact, and are unset if all are.
static LdcScalar join_bytes(const LdcScalar *bytes, const bool *is_whole, unsigned size)
{
    LdcScalar joined = ldc_scalar_of(0);
    unsigned all = bytes[0].marks, any = 0;
    for (unsigned i = 0; i < size; i++) {
        if (!is_whole[i] || !ldc_scalar_is_exact(&bytes[i]))
            joined.kind = LDC_SCALAR_UNKNOWN;
        joined.bits |= (bytes[i].bits & 0xff) << 8 * i;
        all &= bytes[i].marks;
        any |= bytes[i].marks;
    }
    joined.marks =
        (uint8_t)((all & (LDC_MARK_UNSET | LDC_MARK_COMPUTED)) | (any & LDC_MARK_SIGNAL));
    joined.origin = joined.marks & LDC_MARK_UNSET ? bytes[0].origin : 0;
    return joined;
}

LdcScalar ldc_shadow_read(LdcSimulator *run, const LdcSimulatedRegion *region, LdcShadow *shadow,
                          int64_t offset, unsigned size)
{
    if (!shadow->is_written)
        return read_initial(run, region, offset, size);
    LdcScalar bytes[sizeof(uint64_t)] = {0};
    bool is_whole[sizeof(uint64_t)] = {0}, is_one_store = true, is_initial = !shadow->clobbers;
    for (unsigned i = 0; i < size; i++) {
        const LdcShadowByte *byte = ldc_shadow_byte(run, shadow, region->base + offset + i);
        bool is_current = byte->generation == shadow->clobbers + 1;
        if (is_current)
            bytes[i] = byte->value;
        else if (!shadow->clobbers)
            bytes[i] = read_initial(run, region, offset + i, 1);
        is_whole[i] = !is_current || byte->size == 1;
        if (!is_whole[i] && ldc_scalar_is_exact(&bytes[i]) && byte->size != size) {
            bytes[i].bits >>= 8 * byte->part;
            is_whole[i] = true;
        }
        is_initial &= !is_current;
        is_one_store &=
            is_current && byte->part == i && byte->size == size && is_same(&bytes[i], &bytes[0]);
    }
    return is_initial     ? read_initial(run, region, offset, size)
           : is_one_store ? bytes[0]
                          : join_bytes(bytes, is_whole, size);
}
