// Reads types from debug information, or else from the code.
//
// It relies on the order of a debug info node's operands. Known to hold for LLVM 18 to 23.
#include "analyzer/kernels/frontends/compile/programs/types.h"

#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/limits.h"
#include "analyzer/values/types.h"

#include <llvm-c/DebugInfo.h>

// From the DWARF standard.
enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUMERATION = 0x04,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_STRUCT = 0x13,
    TAG_TYPEDEF = 0x16,
    TAG_UNION = 0x17,
    TAG_INHERITANCE = 0x1c,
    TAG_BASE = 0x24,
    TAG_CONST = 0x26,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37,
    TAG_ATOMIC = 0x47,
};

static const char *const scalar_names[][9] = {
    [LDC_TYPE_SIGNED] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"},
    [LDC_TYPE_UNSIGNED] = {[1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"},
    [LDC_TYPE_FLOAT] = {[2] = "half", [4] = "float", [8] = "double"},
};

static unsigned operand_count(LLVMValueRef node)
{
    return node ? LLVMGetMDNodeNumOperands(node) : 0;
}

static LLVMValueRef operand(LLVMValueRef node, unsigned index)
{
    return index < operand_count(node) ? LLVMGetOperand(node, index) : NULL;
}

// The C API has no getters for the parts of a debug info node, and their places among its operands
// differ between versions of LLVM. So a part is found as the first operand of its kind. The search
// skips the file, the scope and the name, which come first in all versions: a scope may be a type.
static LLVMValueRef find_operand(LLVMValueRef node, bool (*is_wanted)(LLVMMetadataKind kind))
{
    enum { FIRST_AFTER_NAME = 3 };
    for (unsigned i = FIRST_AFTER_NAME; i < operand_count(node); i++) {
        LLVMValueRef part = LLVMGetOperand(node, i);
        if (part && is_wanted(LLVMGetMetadataKind(LLVMValueAsMetadata(part))))
            return part;
    }
    return NULL;
}

static bool is_type(LLVMMetadataKind kind)
{
    return kind == LLVMDIBasicTypeMetadataKind || kind == LLVMDIDerivedTypeMetadataKind ||
           kind == LLVMDICompositeTypeMetadataKind || kind == LLVMDISubroutineTypeMetadataKind;
}

static bool is_list(LLVMMetadataKind kind)
{
    return kind == LLVMMDTupleMetadataKind;
}

// The type that a typedef, qualifier, pointer, array or member is of, or a function's own type.
// NULL for void.
static LLVMValueRef type_within(LLVMValueRef node)
{
    return find_operand(node, is_type);
}

// The ranges of an array, the members of a struct, or the result and parameters of a function type.
static LLVMValueRef list_within(LLVMValueRef type)
{
    return find_operand(type, is_list);
}

static unsigned tag_of(LLVMValueRef type)
{
    return type ? LLVMGetDINodeTag(LLVMValueAsMetadata(type)) : 0;
}

static size_t size_of(LLVMValueRef type)
{
    return LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(type)) / 8;
}

static char *name_of(LLVMValueRef type)
{
    size_t length;
    const char *name = LLVMDITypeGetName(LLVMValueAsMetadata(type), &length);
    return g_strndup(length ? name : "", length);
}

// Looks through typedefs, qualifiers, enums and atomics, and notes the innermost typedef.
static LLVMValueRef resolve(LLVMValueRef type, LLVMValueRef *alias)
{
    for (;; type = type_within(type)) {
        unsigned tag = tag_of(type);
        if (tag == TAG_TYPEDEF)
            *alias = type;
        else if (tag != TAG_CONST && tag != TAG_VOLATILE && tag != TAG_RESTRICT &&
                 tag != TAG_ATOMIC && tag != TAG_ENUMERATION)
            return type;
    }
}

static json_object *entry_at(const LdcTypeTable *types, size_t index)
{
    return json_object_array_get_idx(types->list, index);
}

static size_t add_entry(LdcTypeTable *types, LdcTypeKind kind, const char *name, size_t size)
{
    json_object *entry = ldc_json_append_object(types->list);
    ldc_json_set_size(entry, "kind", kind);
    ldc_json_set_string(entry, "name", name);
    ldc_json_set_size(entry, "size", size);
    return json_object_array_length(types->list) - 1;
}

static size_t add_scalar(LdcTypeTable *types, const char *name, size_t size)
{
    LdcTypeKind kind = LDC_TYPE_SIGNED;
    if (strstr(name, "unsigned") || strstr(name, "ool"))
        kind = LDC_TYPE_UNSIGNED;
    else if (strstr(name, "loat") || strstr(name, "double") || strstr(name, "half") ||
             strstr(name, "fp16"))
        kind = LDC_TYPE_FLOAT;
    const char *short_name = size <= 8 ? scalar_names[kind][size] : NULL;
    return short_name ? add_entry(types, kind, short_name, size)
                      : add_entry(types, LDC_TYPE_OPAQUE, name, size);
}

static size_t add_type(LdcTypeTable *types, LLVMValueRef declared, unsigned depth);

// An array, unless it has the size of a vector.
static size_t add_elements(LdcTypeTable *types, size_t element, size_t count, size_t vector_size)
{
    size_t element_size = ldc_types_size(types, element);
    if (!element_size || (vector_size && count > vector_size / element_size))
        count = 0;
    g_autofree char *name =
        g_strdup_printf(vector_size ? "%s%zu" : "%s[%zu]", ldc_types_name(types, element), count);
    size_t index = add_entry(types, vector_size ? LDC_TYPE_VECTOR : LDC_TYPE_ARRAY, name,
                             vector_size ? vector_size : count * element_size);
    ldc_json_set_size(entry_at(types, index), "count", count);
    ldc_json_set_size(entry_at(types, index), "element", element);
    return index;
}

static size_t add_array(LdcTypeTable *types, LLVMValueRef type, unsigned depth)
{
    bool vector = LLVMDITypeGetFlags(LLVMValueAsMetadata(type)) & LLVMDIFlagVector;
    size_t index = add_type(types, type_within(type), depth + 1);
    LLVMValueRef ranges = list_within(type);
    for (unsigned i = operand_count(ranges); i-- > 0;) {
        LLVMValueRef bound = operand(operand(ranges, i), 0);
        bool is_known = bound && LLVMIsAConstantInt(bound);
        index = add_elements(types, index,
                             is_known ? (size_t)MAX(LLVMConstIntGetSExtValue(bound), 0) : 0,
                             vector ? size_of(type) : 0);
    }
    return index;
}

static bool is_record(LLVMValueRef type)
{
    unsigned tag = tag_of(type);
    return tag == TAG_STRUCT || tag == TAG_UNION || tag == TAG_CLASS;
}

// Whether an element of a record is a field or a base class, and so lies within it.
static bool is_part(LLVMValueRef element)
{
    unsigned tag = tag_of(element);
    return (tag == TAG_MEMBER || tag == TAG_INHERITANCE) &&
           !(LLVMDITypeGetFlags(LLVMValueAsMetadata(element)) &
             (LLVMDIFlagStaticMember | LLVMDIFlagVirtual | LLVMDIFlagBitField));
}

static size_t offset_of(LLVMValueRef part)
{
    return LLVMDITypeGetOffsetInBits(LLVMValueAsMetadata(part)) / 8;
}

static void add_field(json_object *fields, const char *name, size_t offset, size_t type)
{
    json_object *field = ldc_json_append_object(fields);
    ldc_json_set_string(field, "name", name);
    ldc_json_set_size(field, "offset", offset);
    ldc_json_set_size(field, "type", type);
}

// Adds those of a record that lies at `begin` in one of `size` bytes. A base's fields are the
// record's own.
static void add_fields(LdcTypeTable *types, json_object *fields, LLVMValueRef type, size_t begin,
                       size_t size, unsigned depth)
{
    LLVMValueRef members = depth < LDC_LIMIT_TYPE_DEPTH ? list_within(type) : NULL;
    for (unsigned i = 0; i < operand_count(members); i++) {
        LLVMValueRef member = operand(members, i);
        if (!is_part(member))
            continue;
        size_t offset = begin + offset_of(member);
        if (tag_of(member) == TAG_INHERITANCE) {
            add_fields(types, fields, resolve(type_within(member), &(LLVMValueRef){0}), offset,
                       size, depth + 1);
            continue;
        }
        g_autofree char *name = name_of(member);
        size_t index = add_type(types, type_within(member), depth + 1);
        if (offset <= size && ldc_types_size(types, index) <= size - offset)
            add_field(fields, name, offset, index);
    }
}

static size_t add_record(LdcTypeTable *types, LLVMValueRef type, const char *name, unsigned depth)
{
    json_object *fields = json_object_new_array();
    add_fields(types, fields, type, 0, size_of(type), depth);
    size_t index = add_entry(types, tag_of(type) == TAG_UNION ? LDC_TYPE_UNION : LDC_TYPE_STRUCT,
                             name, size_of(type));
    json_object_object_add(entry_at(types, index), "fields", fields);
    return index;
}

static size_t add_type(LdcTypeTable *types, LLVMValueRef declared, unsigned depth)
{
    LLVMValueRef alias = NULL;
    LLVMValueRef type = resolve(declared, &alias);
    if (!type)
        return add_entry(types, LDC_TYPE_OPAQUE, "void", 0);
    void *known;
    if (g_hash_table_lookup_extended(types->indices, type, NULL, &known))
        return GPOINTER_TO_SIZE(known);

    unsigned tag = tag_of(type);
    g_autofree char *own_name = name_of(type);
    g_autofree char *alias_name = alias ? name_of(alias) : NULL;
    const char *name = alias ? alias_name : tag == TAG_POINTER ? "pointer" : own_name;
    bool open = depth < LDC_LIMIT_TYPE_DEPTH;
    size_t index;
    if (tag == TAG_BASE)
        index = add_scalar(types, own_name, size_of(type));
    else if (tag == TAG_ARRAY && open)
        index = add_array(types, type, depth);
    else if (is_record(type) && open && size_of(type) > 0)
        index = add_record(types, type, name, depth);
    else
        index = add_entry(types, LDC_TYPE_OPAQUE, name, size_of(type));
    g_hash_table_insert(types->indices, type, GSIZE_TO_POINTER(index));
    return index;
}

size_t ldc_types_add_opaque(LdcTypeTable *types, const char *name, size_t size)
{
    return add_entry(types, LDC_TYPE_OPAQUE, name, size);
}

const char *ldc_types_name(const LdcTypeTable *types, size_t index)
{
    return ldc_json_string(entry_at(types, index), "name");
}

size_t ldc_types_size(const LdcTypeTable *types, size_t index)
{
    return ldc_json_size(entry_at(types, index), "size");
}

size_t ldc_types_add_declared(LdcTypeTable *types, LLVMValueRef declared)
{
    return add_type(types, declared, 0);
}

size_t ldc_types_add_pointee(LdcTypeTable *types, LLVMValueRef declared)
{
    return add_type(types, type_within(resolve(declared, &(LLVMValueRef){0})), 0);
}

static size_t add_compiled(LdcTypeTable *types, LLVMTypeRef type, unsigned depth)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    size_t size = LLVMTypeIsSized(type) ? LLVMABISizeOfType(types->layout, type) : 0;
    if (kind == LLVMIntegerTypeKind || ldc_ir_precision(type))
        return add_scalar(types, ldc_ir_precision(type) ? "float" : "int", size);
    if (depth >= LDC_LIMIT_TYPE_DEPTH || !size)
        return add_entry(types, LDC_TYPE_OPAQUE, "struct", size);
    if (kind == LLVMVectorTypeKind || kind == LLVMArrayTypeKind) {
        bool is_vector = kind == LLVMVectorTypeKind;
        return add_elements(types, add_compiled(types, LLVMGetElementType(type), depth + 1),
                            is_vector ? LLVMGetVectorSize(type) : LLVMGetArrayLength2(type),
                            is_vector ? size : 0);
    }
    if (kind != LLVMStructTypeKind)
        return add_entry(types, LDC_TYPE_OPAQUE, "pointer", size);
    void *known;
    if (g_hash_table_lookup_extended(types->indices, type, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    json_object *fields = json_object_new_array();
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        size_t offset = LLVMOffsetOfElement(types->layout, type, i);
        g_autofree char *name = g_strdup_printf("at%zu", offset);
        add_field(fields, name, offset,
                  add_compiled(types, LLVMStructGetTypeAtIndex(type, i), depth + 1));
    }
    // LLVM's name is such as "class.sycl::_V1::range.3".
    g_auto(GStrv) parts =
        g_strsplit(LLVMGetStructName(type) ? LLVMGetStructName(type) : "", ".", 3);
    const char *name = parts[0] && parts[1] ? parts[1] : "struct", *colon = strrchr(name, ':');
    size_t index = add_entry(
        types, parts[0] && g_str_equal(parts[0], "union") ? LDC_TYPE_OPAQUE : LDC_TYPE_STRUCT,
        colon ? colon + 1 : name, size);
    json_object_object_add(entry_at(types, index), "fields", fields);
    g_hash_table_insert(types->indices, type, GSIZE_TO_POINTER(index));
    return index;
}

size_t ldc_types_add_compiled(LdcTypeTable *types, LLVMTypeRef type)
{
    return add_compiled(types, type, 0);
}

// The value that `user` moves to or from memory through the pointer, or NULL.
static LLVMValueRef find_moved(LLVMValueRef user, LLVMValueRef pointer)
{
    if (LLVMIsAStoreInst(user))
        return LLVMGetOperand(user, 1) == pointer ? LLVMGetOperand(user, 0) : NULL;
    LdcCallee callee = LLVMIsACallInst(user) ? ldc_ir_callee(user) : (LdcCallee){0};
    if (g_regex_match_simple("^vstore[0-9]", callee.name, 0, 0))
        return LLVMGetOperand(user, 0);
    return LLVMIsALoadInst(user) ||
                   g_regex_match_simple("^(vload[0-9]|atom(ic)?_(?!store|compare|flag|init))",
                                        callee.name, 0, 0)
               ? user
               : NULL;
}

size_t ldc_types_add_accessed(LdcTypeTable *types, const LLVMValueRef *pointers, size_t count)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(open, pointers[i]);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    LLVMTypeRef common = NULL;
    for (guint i = 0; i < open->len; i++) {
        for (LLVMUseRef use = LLVMGetFirstUse(open->pdata[i]); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use), moved = find_moved(user, open->pdata[i]);
            if (moved && common && common != ldc_ir_lane_type(moved))
                return add_entry(types, LDC_TYPE_OPAQUE, "void", 0);
            if (moved)
                common = ldc_ir_lane_type(moved);
            else if (ldc_ir_is_reference(user) && !LLVMIsACallInst(user) &&
                     g_hash_table_add(seen, user))
                g_ptr_array_add(open, user);
        }
    }
    return common ? add_compiled(types, common, 0) : add_entry(types, LDC_TYPE_OPAQUE, "void", 0);
}

LLVMValueRef ldc_type_of_variable(LLVMValueRef variable)
{
    return type_within(variable);
}

LLVMValueRef ldc_type_of_parameter(LLVMValueRef subprogram, unsigned index, unsigned count)
{
    LLVMValueRef list = list_within(type_within(subprogram));
    return operand_count(list) == count + 1 ? operand(list, index + 1) : NULL;
}

static LLVMValueRef find_pointer(LLVMValueRef declared, size_t offset, GString *path,
                                 unsigned depth)
{
    LLVMValueRef type = resolve(declared, &(LLVMValueRef){0});
    if (tag_of(type) == TAG_POINTER)
        return offset ? NULL : type;
    LLVMValueRef members =
        is_record(type) && depth < LDC_LIMIT_TYPE_DEPTH ? list_within(type) : NULL;
    for (unsigned i = 0; i < operand_count(members); i++) {
        LLVMValueRef member = operand(members, i);
        if (!is_part(member) || offset < offset_of(member))
            continue;
        size_t length = path->len;
        g_autofree char *name = name_of(member);
        g_string_append_printf(path, "%s%s", *name ? "." : "", name);
        LLVMValueRef pointer =
            find_pointer(type_within(member), offset - offset_of(member), path, depth + 1);
        if (pointer)
            return pointer;
        g_string_truncate(path, length);
    }
    return NULL;
}

LLVMValueRef ldc_type_find_pointer(LLVMValueRef declared, size_t offset, GString *path)
{
    return find_pointer(declared, offset, path, 0);
}
