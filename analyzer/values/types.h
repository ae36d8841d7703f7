// The types of kernel parameters, as the compiler laid them out.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    LDC_TYPE_OPAQUE, // void, an incomplete struct, a handle: bytes with no known meaning
    LDC_TYPE_SIGNED,
    LDC_TYPE_UNSIGNED,
    LDC_TYPE_FLOAT, // half, float or double, by size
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
struct LdcType {
    LdcTypeKind kind;
    const char *name;       // "float", "int3", "span"
    size_t size;            // with padding: 16 for an int3; 0 for void
    size_t count;           // elements of a vector or array; fields of a struct or union
    const LdcType *element; // of a vector or array
    const LdcField *fields; // of a struct or union
};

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
    bool is_restrict;
    bool is_const;                       // a pointer to const
    bool image_readable, image_writable; // an image's access qualifier
} LdcParameter;
