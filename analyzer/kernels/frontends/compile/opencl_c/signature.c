// Describes a kernel's parameters from its argument metadata, and their types from debug info.
#include "analyzer/kernels/frontends/compile/opencl_c/signature.h"

#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/limits.h"
#include "analyzer/values/types.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

// From the DWARF standard.
enum {
    TAG_ARRAY = 0x01,
    TAG_ENUMERATION = 0x04,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_STRUCT = 0x13,
    TAG_TYPEDEF = 0x16,
    TAG_UNION = 0x17,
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

typedef struct {
    json_object *list;
    GHashTable *indices; // by debug info node
} Types;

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

static json_object *entry_at(const Types *types, size_t index)
{
    return json_object_array_get_idx(types->list, index);
}

static size_t add_entry(Types *types, LdcTypeKind kind, const char *name, size_t size)
{
    json_object *entry = ldc_json_append_object(types->list);
    ldc_json_set_size(entry, "kind", kind);
    ldc_json_set_string(entry, "name", name);
    ldc_json_set_size(entry, "size", size);
    return json_object_array_length(types->list) - 1;
}

static size_t add_scalar(Types *types, const char *name, size_t size)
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

static size_t add_type(Types *types, LLVMValueRef declared, unsigned depth);

static size_t add_array(Types *types, LLVMValueRef type, unsigned depth)
{
    bool vector = LLVMDITypeGetFlags(LLVMValueAsMetadata(type)) & LLVMDIFlagVector;
    size_t index = add_type(types, type_within(type), depth + 1);
    LLVMValueRef ranges = list_within(type);
    for (unsigned i = operand_count(ranges); i-- > 0;) {
        LLVMValueRef bound = operand(operand(ranges, i), 0);
        size_t element = index;
        size_t element_size = ldc_json_size(entry_at(types, element), "size");
        size_t count = 0;
        if (bound && LLVMIsAConstantInt(bound) && element_size > 0)
            count = (size_t)MAX(LLVMConstIntGetSExtValue(bound), 0);
        g_autofree char *name = g_strdup_printf(
            vector ? "%s%zu" : "%s[%zu]", ldc_json_string(entry_at(types, element), "name"), count);
        index = add_entry(types, vector ? LDC_TYPE_VECTOR : LDC_TYPE_ARRAY, name,
                          vector ? size_of(type) : count * element_size);
        ldc_json_set_size(entry_at(types, index), "count", count);
        ldc_json_set_size(entry_at(types, index), "element", element);
    }
    return index;
}

static size_t add_record(Types *types, LLVMValueRef type, const char *name, unsigned depth)
{
    json_object *fields = json_object_new_array();
    LLVMValueRef members = list_within(type);
    for (unsigned i = 0; i < operand_count(members); i++) {
        LLVMValueRef member = operand(members, i);
        if (tag_of(member) != TAG_MEMBER)
            continue;
        g_autofree char *field_name = name_of(member);
        json_object *field = ldc_json_append_object(fields);
        ldc_json_set_string(field, "name", field_name);
        ldc_json_set_size(field, "offset",
                          LLVMDITypeGetOffsetInBits(LLVMValueAsMetadata(member)) / 8);
        ldc_json_set_size(field, "type", add_type(types, type_within(member), depth + 1));
    }
    size_t index = add_entry(types, tag_of(type) == TAG_UNION ? LDC_TYPE_UNION : LDC_TYPE_STRUCT,
                             name, size_of(type));
    json_object_object_add(entry_at(types, index), "fields", fields);
    return index;
}

static size_t add_type(Types *types, LLVMValueRef declared, unsigned depth)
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
    else if ((tag == TAG_STRUCT || tag == TAG_UNION) && open && size_of(type) > 0)
        index = add_record(types, type, name, depth);
    else
        index = add_entry(types, LDC_TYPE_OPAQUE, name, size_of(type));
    g_hash_table_insert(types->indices, type, GSIZE_TO_POINTER(index));
    return index;
}

static LLVMValueRef attached(LLVMValueRef kernel, const char *name)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
    unsigned kind = LLVMGetMDKindIDInContext(context, name, (unsigned)strlen(name));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel, &count);
    LLVMValueRef node = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == kind)
            node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

static char *argument_string(LLVMValueRef kernel, const char *list, unsigned index)
{
    LLVMValueRef entry = operand(attached(kernel, list), index);
    unsigned length = 0;
    const char *text = entry ? LLVMGetMDString(entry, &length) : NULL;
    return g_strndup(length ? text : "", length);
}

static LdcParameterKind kind_of(LLVMValueRef kernel, unsigned index)
{
    static const struct {
        const char *target_type;
        LdcParameterKind kind;
    } handles[] = {
        {"spirv.Image", LDC_PARAMETER_IMAGE},
        {"spirv.Sampler", LDC_PARAMETER_SAMPLER},
        {"spirv.Pipe", LDC_PARAMETER_PIPE},
        {"spirv.Queue", LDC_PARAMETER_QUEUE},
    };
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, index));
    for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
        if (ldc_ir_is_handle_type(type, handles[i].target_type))
            return handles[i].kind;
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind || ldc_ir_struct_parameter(kernel, index))
        return LDC_PARAMETER_VALUE;
    return LLVMGetPointerAddressSpace(type) == LDC_SPACE_LOCAL ? LDC_PARAMETER_LOCAL
                                                               : LDC_PARAMETER_GLOBAL;
}

static size_t add_parameter_type(Types *types, LLVMValueRef kernel, unsigned index,
                                 LdcParameterKind kind, const char *name)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
    bool pointer = kind == LDC_PARAMETER_GLOBAL || kind == LDC_PARAMETER_LOCAL;
    if (!pointer && kind != LDC_PARAMETER_VALUE)
        return add_entry(types, LDC_TYPE_OPAQUE, name, LLVMPointerSize(layout));

    LLVMValueRef signature = type_within(attached(kernel, "dbg"));
    LLVMValueRef declared = operand(list_within(signature), index + 1), alias;
    if (pointer)
        return add_type(types, type_within(resolve(declared, &alias)), 0);
    if (declared)
        return add_type(types, declared, 0);
    LLVMTypeRef type = ldc_ir_struct_parameter(kernel, index);
    return add_entry(
        types, LDC_TYPE_OPAQUE, name,
        LLVMABISizeOfType(layout, type ? type : LLVMTypeOf(LLVMGetParam(kernel, index))));
}

static char *spell(LLVMValueRef parameter, LdcParameterKind kind, const char *qualifiers,
                   const char *type)
{
    bool constant = kind == LDC_PARAMETER_GLOBAL &&
                    LLVMGetPointerAddressSpace(LLVMTypeOf(parameter)) == LDC_SPACE_CONSTANT;
    const char *constness = strstr(qualifiers, "const") ? "const " : "";
    return g_strconcat(kind == LDC_PARAMETER_LOCAL ? "local " : "",
                       kind == LDC_PARAMETER_PIPE ? "pipe " : "",
                       constant ? "constant " : constness,
                       strstr(qualifiers, "volatile") ? "volatile " : "", type, NULL);
}

static void describe_parameter(Types *types, LLVMValueRef kernel, unsigned index,
                               json_object *entry)
{
    g_autofree char *name = argument_string(kernel, "kernel_arg_name", index);
    g_autofree char *type = argument_string(kernel, "kernel_arg_type", index);
    g_autofree char *qualifiers = argument_string(kernel, "kernel_arg_type_qual", index);
    g_autofree char *access = argument_string(kernel, "kernel_arg_access_qual", index);
    LdcParameterKind kind = kind_of(kernel, index);
    g_autofree char *spelling = spell(LLVMGetParam(kernel, index), kind, qualifiers, type);

    ldc_json_set_string(entry, "name", name);
    ldc_json_set_size(entry, "kind", kind);
    ldc_json_set_string(entry, "spelling", spelling);
    ldc_json_set_size(entry, "type", add_parameter_type(types, kernel, index, kind, type));
    ldc_json_set_flag(entry, "restrict", strstr(qualifiers, "restrict"));
    ldc_json_set_flag(entry, "readable", kind == LDC_PARAMETER_IMAGE && strstr(access, "read"));
    ldc_json_set_flag(entry, "writable", kind == LDC_PARAMETER_IMAGE && strstr(access, "write"));
}

bool ldc_signature_describe(LLVMValueRef kernel, json_object *description)
{
    if (!attached(kernel, "kernel_arg_name"))
        return false;
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    Types types = {ldc_json_add_array(description, "types"), indices};
    json_object *parameters = ldc_json_add_array(description, "parameters");
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        describe_parameter(&types, kernel, i, ldc_json_append_object(parameters));
    return true;
}
