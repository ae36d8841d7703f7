// The types of kernel parameters, as the compiler laid them out, and questions about them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    LDC_TYPE_OPAQUE, // void, an incomplete struct, a handle: bytes with no known meaning
    LDC_TYPE_SIGNED,
    LDC_TYPE_UNSIGNED,
    LDC_TYPE_FLOAT, // half, float or double, by size; or as its `format` says
    LDC_TYPE_VECTOR,
    LDC_TYPE_ARRAY,
    LDC_TYPE_STRUCT,
    LDC_TYPE_UNION,
} LdcTypeKind;

typedef struct LdcType LdcType;

typedef struct {
    const char *name;
    size_t offset;
    const LdcType *type;
} LdcField;

// Typedefs, qualifiers, enums and atomics are resolved.
struct LdcType { // NOLINT(clang-analyzer-optin.performance.Padding): most initializers end early
    LdcTypeKind kind;
    const char *name;       // "float", "int3", "span"
    size_t size;            // with padding: 16 for an int3; 0 for void
    size_t count;           // elements of a vector or array; fields of a struct or union
    const LdcType *element; // of a vector or array
    const LdcField *fields; // of a struct or union
    unsigned format;        // of a float: one of tracepoints/narrow_floats.h
};

// An integer or a float.
static inline bool ldc_type_is_number(const LdcType *type)
{
    return type->kind >= LDC_TYPE_SIGNED && type->kind <= LDC_TYPE_FLOAT &&
           type->size <= sizeof(uint64_t);
}

// A number or opaque bytes: a type without parts.
static inline bool ldc_type_is_scalar(const LdcType *type)
{
    return type->kind <= LDC_TYPE_FLOAT;
}

static inline bool ldc_type_has_elements(const LdcType *type)
{
    return type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY;
}

static inline bool ldc_type_has_fields(const LdcType *type)
{
    return type->kind == LDC_TYPE_STRUCT || type->kind == LDC_TYPE_UNION;
}

// The number that the byte at `offset` belongs to, which is then byte `*within` of it. NULL for
// padding, for opaque bytes, and within a union, since nothing tells which member is in use.
const LdcType *ldc_type_number_at(const LdcType *type, size_t offset, size_t *within);

// Of a union that has members. Only its bytes hold a value whichever member was set.
const LdcType *ldc_type_smallest_member(const LdcType *type);

// How many bytes of the type belong to numbers; a union counts as its smallest member. Sets
// `*has_floats` if one of those numbers is a float.
size_t ldc_type_number_bytes(const LdcType *type, bool *has_floats);

// The sizes of the floats outside unions, or-ed together: each size is a power of two.
size_t ldc_type_float_widths(const LdcType *type);

// The size of each float, if floats of one size fill the type with no padding; else 0.
size_t ldc_type_packed_float_width(const LdcType *type);

typedef enum {
    LDC_PARAMETER_VALUE,
    LDC_PARAMETER_GLOBAL, // a pointer to global or constant memory
    LDC_PARAMETER_LOCAL,
    LDC_PARAMETER_IMAGE,
    LDC_PARAMETER_SAMPLER,
    LDC_PARAMETER_PIPE,
    LDC_PARAMETER_QUEUE,
} LdcParameterKind;

typedef struct {
    const char *name;
    LdcParameterKind kind;
    const char *spelling; // as declared, without "global": "const real*", "local uint*", "float"
    const LdcType *type;  // of the value, or of what is pointed to; never NULL
    uint32_t place;       // of a pointer within another parameter, as the trace gives it; else 0
    bool is_restrict;
    bool is_const;                       // a pointer to const
    bool image_readable, image_writable; // an image's access qualifier
} LdcParameter;
