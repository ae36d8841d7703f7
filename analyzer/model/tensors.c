// Turns sizes and strides into a region of rows.
#include "analyzer/model/tensors.h"

#include "tracepoints/narrow_floats.h"

#include <string.h>

#define TYPE(dtype, torch, type_kind, bytes, float_format) \
    {LDC_TYPE_##type_kind, #dtype, bytes, .format = TRACE_FLOAT_##float_format},
static const LdcType types[] = {TRACE_DTYPES(TYPE)};
#undef TYPE

const LdcType *ldc_tensor_type(const LdcTensor *tensor)
{
    static const LdcType complexes[] = {
        {LDC_TYPE_VECTOR, "c64", 8, 2, .element = &types[TRACE_DTYPE_f32]},
        {LDC_TYPE_VECTOR, "c128", 16, 2, .element = &types[TRACE_DTYPE_f64]}};
    unsigned dtype = tensor->header.dtype;
    const LdcType *type = dtype == TRACE_DTYPE_c64 || dtype == TRACE_DTYPE_c128
                              ? &complexes[dtype - TRACE_DTYPE_c64]
                              : &types[dtype < TRACE_DTYPE_COUNT ? dtype : TRACE_DTYPE_opaque];
    return type->size == tensor->header.element_size ? type : &types[TRACE_DTYPE_opaque];
}

typedef struct {
    uint64_t count, step; // the step is in bytes
} Dimension;

// Lists those that lead to other bytes, the smallest step first. Returns false on an overflow.
static bool list_dimensions(LdcTensor *tensor, Dimension *dimensions, size_t *count)
{
    size_t rank = tensor->header.rank;
    const uint64_t *sizes = tensor->words + 1;
    tensor->size = tensor->header.element_size;
    for (size_t i = rank; i-- > 0;) {
        Dimension next = {sizes[i], tensor->size};
        if ((tensor->header.form & TRACE_OPERAND_STRIDED &&
             __builtin_mul_overflow(sizes[rank + i], tensor->header.element_size, &next.step)) ||
            __builtin_mul_overflow(tensor->size, sizes[i], &tensor->size))
            return false;
        if (next.count <= 1 || !next.step)
            continue;
        size_t place = (*count)++;
        for (; place && dimensions[place - 1].step > next.step; place--)
            dimensions[place] = dimensions[place - 1];
        dimensions[place] = next;
    }
    return tensor->size != 0;
}

// A dimension that goes on where the one within it ends joins that one. The element is the first.
static bool find_region(LdcTensor *tensor)
{
    Dimension all[TRACE_MAX_RANK], joined[TRACE_MAX_RANK + 1] = {{tensor->header.element_size, 1}};
    size_t count = 0, last = 0;
    if (!list_dimensions(tensor, all, &count))
        return false;
    uint64_t begin = tensor->words[0], end = begin + tensor->header.element_size, reach;
    for (size_t i = 0; i < count; i++) {
        if (__builtin_mul_overflow(all[i].count - 1, all[i].step, &reach) ||
            __builtin_add_overflow(end, reach, &end))
            return false;
        if (all[i].step % joined[last].step == 0 &&
            all[i].step / joined[last].step == joined[last].count)
            joined[last].count *= all[i].count;
        else
            joined[++last] = all[i];
    }
    const uint64_t size[] = {joined[0].count, MAX(joined[1].count, 1), MAX(joined[2].count, 1)};
    tensor->is_exact =
        last < 3 && ldc_region_init(&tensor->region, begin, size, joined[1].step, joined[2].step);
    if (!tensor->is_exact)
        tensor->region = (LdcRegion){.bounds = {begin, end}};
    return begin < end;
}

bool ldc_tensor_read(LdcWords *rest, LdcTensor *tensor)
{
    if (!rest->count)
        return false;
    *tensor = (LdcTensor){.words = rest->items + 1};
    memcpy(&tensor->header, rest->items, sizeof tensor->header);
    size_t words = trace_operand_words(tensor->header);
    if (words > rest->count || tensor->header.rank > TRACE_MAX_RANK ||
        (tensor->header.form & TRACE_OPERAND_SCALAR ? tensor->header.element_size > sizeof(uint64_t)
                                                    : !find_region(tensor)))
        return false;
    *rest = (LdcWords){rest->items + words, rest->count - words};
    return true;
}
