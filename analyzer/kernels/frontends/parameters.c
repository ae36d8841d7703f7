// Reads a kernel's parameters and their types from the helper's reply.
#include "analyzer/kernels/frontends/reply.h"
#include "analyzer/kernels/limits.h"

typedef struct {
    LdcType type;
    size_t depth;
    // With the fields of nested types. Nested unions can have very many, however small they are.
    size_t field_total;
} Entry;

// A type names only earlier entries, so there are no cycles.
typedef struct {
    LdcCode *code;
    Entry *entries;
    size_t count;
} Table;

static const Entry *find_entry(const Table *table, json_object *object, const char *key)
{
    size_t index = ldc_json_size(object, key);
    return index < table->count ? &table->entries[index] : NULL;
}

static bool read_elements(const Table *table, json_object *description, Entry *entry)
{
    const Entry *element = find_entry(table, description, "element");
    LdcType *type = &entry->type;
    type->count = ldc_json_size(description, "count");
    if (!element || type->count > type->size / MAX(element->type.size, 1))
        return false;
    type->element = &element->type;
    entry->depth = element->depth + 1;
    entry->field_total = element->field_total;
    return true;
}

static bool read_fields(const Table *table, json_object *description, Entry *entry)
{
    LdcType *type = &entry->type;
    json_object *list = ldc_json_array(description, "fields", &type->count);
    LdcField *fields = ldc_code_allocate(table->code, type->count, sizeof *fields);
    type->fields = fields;
    for (size_t i = 0; i < type->count; i++) {
        json_object *field = json_object_array_get_idx(list, i);
        const Entry *member = find_entry(table, field, "type");
        fields[i].name = ldc_code_keep_string(table->code, ldc_json_string(field, "name"));
        fields[i].offset = ldc_json_size(field, "offset");
        if (!member || !fields[i].name || fields[i].offset > type->size ||
            member->type.size > type->size - fields[i].offset)
            return false;
        fields[i].type = &member->type;
        entry->depth = MAX(entry->depth, member->depth + 1);
        entry->field_total += member->field_total + 1;
    }
    return true;
}

static bool read_type(const Table *table, json_object *description, Entry *entry)
{
    size_t kind = ldc_json_size(description, "kind");
    size_t size = ldc_json_size(description, "size");
    const char *name = ldc_code_keep_string(table->code, ldc_json_string(description, "name"));
    if (kind > LDC_TYPE_UNION || size == SIZE_MAX || !name)
        return false;
    entry->type = (LdcType){.kind = (LdcTypeKind)kind, .name = name, .size = size};

    bool valid = true;
    if (kind == LDC_TYPE_VECTOR || kind == LDC_TYPE_ARRAY)
        valid = read_elements(table, description, entry);
    else if (kind == LDC_TYPE_STRUCT || kind == LDC_TYPE_UNION)
        valid = read_fields(table, description, entry);
    else if (kind != LDC_TYPE_OPAQUE)
        valid = size == 2 || size == 4 || size == 8 || (size == 1 && kind != LDC_TYPE_FLOAT);

    if (entry->depth > LDC_LIMIT_TYPE_DEPTH || entry->field_total > LDC_LIMIT_TYPE_FIELDS)
        *entry = (Entry){.type = {.kind = LDC_TYPE_OPAQUE, .name = name, .size = size}};
    return valid;
}

static bool read_parameter(const Table *table, json_object *description, LdcParameter *parameter)
{
    size_t kind = ldc_json_size(description, "kind");
    const Entry *entry = find_entry(table, description, "type");
    size_t place = ldc_json_size(description, "place");
    if (kind > LDC_PARAMETER_QUEUE || !entry ||
        (place != SIZE_MAX &&
         (place > UINT32_MAX || place <= UINT16_MAX || kind != LDC_PARAMETER_GLOBAL)))
        return false;
    *parameter = (LdcParameter){
        .name = ldc_code_keep_string(table->code, ldc_json_string(description, "name")),
        .kind = (LdcParameterKind)kind,
        .spelling = ldc_code_keep_string(table->code, ldc_json_string(description, "spelling")),
        .type = &entry->type,
        .place = place == SIZE_MAX ? 0 : (uint32_t)place,
        .is_restrict = ldc_json_flag(description, "restrict"),
        .image_readable = ldc_json_flag(description, "readable"),
        .image_writable = ldc_json_flag(description, "writable"),
    };
    parameter->is_const = kind == LDC_PARAMETER_GLOBAL && parameter->spelling &&
                          (g_str_has_prefix(parameter->spelling, "const ") ||
                           g_str_has_prefix(parameter->spelling, "constant "));
    return parameter->name && parameter->spelling;
}

bool ldc_kernel_code_read_parameters(LdcKernelCode *kernel, json_object *description)
{
    size_t type_count, count;
    json_object *types = ldc_json_array(description, "types", &type_count);
    json_object *parameters = ldc_json_array(description, "parameters", &count);
    if (!types || !parameters || count > LDC_LIMIT_PARAMETERS)
        return false;

    Table table = {kernel->code, ldc_code_allocate(kernel->code, type_count, sizeof(Entry)), 0};
    for (; table.count < type_count; table.count++)
        if (!read_type(&table, json_object_array_get_idx(types, table.count),
                       &table.entries[table.count]))
            return false;

    kernel->parameters = ldc_code_allocate(kernel->code, count, sizeof(LdcParameter));
    kernel->parameter_count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_parameter(&table, json_object_array_get_idx(parameters, i),
                            &kernel->parameters[i]))
            return false;
    return true;
}
