// Why a buffer, a sub-buffer or an image could not be made.
#include "analyzer/apis/opencl/failures.h"

#define FLAG(name)  \
    {               \
        name, #name \
    }

typedef struct {
    uint64_t value;
    const char *name;
} Named;

static const Named flag_names[] = {
    FLAG(CL_MEM_READ_WRITE),      FLAG(CL_MEM_WRITE_ONLY),     FLAG(CL_MEM_READ_ONLY),
    FLAG(CL_MEM_USE_HOST_PTR),    FLAG(CL_MEM_ALLOC_HOST_PTR), FLAG(CL_MEM_COPY_HOST_PTR),
    FLAG(CL_MEM_HOST_WRITE_ONLY), FLAG(CL_MEM_HOST_READ_ONLY), FLAG(CL_MEM_HOST_NO_ACCESS)};

// The name of the lowest flag.
static const char *flag_name(uint64_t flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(flag_names); i++) {
        if (flags & flag_names[i].value)
            return flag_names[i].name;
    }
    return "?";
}

static bool explain_flags(LdcFailure *failure)
{
    static const uint64_t exclusive[] = {
        CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS};
    uint64_t flags = ldc_failure_argument(failure, "flags");
    for (size_t i = 0; i < G_N_ELEMENTS(exclusive); i++) {
        uint64_t both = flags & exclusive[i], second = both & (both - 1);
        if (second)
            return ldc_failure_say(failure, NULL, "flags has %s and %s, which exclude each other",
                                   flag_name(both), flag_name(second));
    }
    return false;
}

static bool explain_unknown_flags(LdcFailure *failure)
{
    uint64_t rest =
        ldc_failure_argument(failure, "flags") & ~(uint64_t)CL_MEM_KERNEL_READ_AND_WRITE;
    for (size_t i = 0; i < G_N_ELEMENTS(flag_names); i++)
        rest &= ~flag_names[i].value;
    return rest && ldc_failure_say(failure, NULL,
                                   "flags has the bits 0x%" PRIx64
                                   ", which core OpenCL does not define for this call",
                                   rest);
}

static bool explain_host_pointer(LdcFailure *failure)
{
    uint64_t pointer = ldc_failure_argument(failure, "host_ptr");
    uint64_t uses =
        ldc_failure_argument(failure, "flags") & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    if (uses && !pointer)
        return ldc_failure_say(failure, NULL, "flags has %s, but host_ptr is NULL",
                               flag_name(uses));
    return !uses && pointer &&
           ldc_failure_say(failure, "add one of the two flags, or pass NULL",
                           "host_ptr is not NULL, but flags has neither CL_MEM_COPY_HOST_PTR nor "
                           "CL_MEM_USE_HOST_PTR");
}

static bool explain_buffer_size(LdcFailure *failure)
{
    uint64_t size = ldc_failure_argument(failure, "size"), limit = ldc_word(failure->numbers, 0);
    if (size == 0)
        return ldc_failure_say(failure, NULL, "size is 0, but a buffer needs at least 1 byte");
    if (size > INT64_MAX)
        return ldc_failure_say(failure, NULL,
                               "size is %" PRIu64 ", which is %" PRId64 " as a signed number", size,
                               (int64_t)size);
    return limit && size > limit &&
           ldc_failure_say(failure, NULL, "size is %s, above CL_DEVICE_MAX_MEM_ALLOC_SIZE, %s",
                           ldc_size_text(size), ldc_size_text(limit));
}

static const LdcMemory *parent_of(LdcFailure *failure)
{
    return ldc_failure_object(failure, ldc_failure_argument(failure, "buffer"), LDC_OBJECT_MEMORY);
}

static bool explain_parent(LdcFailure *failure)
{
    const LdcMemory *parent = parent_of(failure);
    if (!parent || parent->kind != LDC_MEMORY_SUB_BUFFER)
        return false;
    failure->memory = parent;
    return ldc_failure_say(failure, "make it from the whole buffer, with the sum of the origins",
                           "%s is itself a sub-buffer", ldc_object_text(parent));
}

static bool explain_inherited_flags(LdcFailure *failure)
{
    static const struct {
        uint64_t parent, forbidden;
    } conflicts[] = {
        {CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY},
        {CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY},
        {CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY},
        {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
        {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY},
    };
    uint64_t flags = ldc_failure_argument(failure, "flags");
    uint64_t host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    if (host)
        return ldc_failure_say(failure, "leave the flag out",
                               "flags has %s, which a sub-buffer can only inherit",
                               flag_name(host));
    const LdcMemory *parent = parent_of(failure);
    for (size_t i = 0; parent && i < G_N_ELEMENTS(conflicts); i++) {
        if (!(parent->flags & conflicts[i].parent) || !(flags & conflicts[i].forbidden))
            continue;
        failure->memory = parent;
        return ldc_failure_say(failure, NULL, "flags has %s, but %s is %s",
                               flag_name(flags & conflicts[i].forbidden), ldc_object_text(parent),
                               flag_name(conflicts[i].parent));
    }
    return false;
}

static bool explain_create_type(LdcFailure *failure)
{
    uint64_t type = ldc_failure_argument(failure, "buffer_create_type");
    return type != CL_BUFFER_CREATE_TYPE_REGION &&
           ldc_failure_say(failure, NULL,
                           "buffer_create_type is 0x%" PRIx64 ", not CL_BUFFER_CREATE_TYPE_REGION",
                           type);
}

static bool explain_region(LdcFailure *failure)
{
    enum { ORIGIN = 5, SIZE };
    const LdcRecord *record = failure->record;
    if (record->kind != LDC_RECORD_CALL || record->as.call.arguments.count <= SIZE ||
        !ldc_failure_argument(failure, "buffer_create_info"))
        return false;
    const uint64_t *words = record->as.call.arguments.items;
    if (failure->call->status == CL_INVALID_BUFFER_SIZE)
        return words[SIZE] == 0 && ldc_failure_say(failure, NULL, "the region's size is 0");
    uint64_t alignment = ldc_word(failure->numbers, 0);
    return alignment && words[ORIGIN] % alignment &&
           ldc_failure_say(failure, "round the origin down, and pass the rest to the kernel",
                           "the region's origin is %" PRIu64
                           ", which is not a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN, %s",
                           words[ORIGIN], ldc_size_text(alignment));
}

// The numbers in an image's `details`.
enum {
    ORDER,
    CHANNEL_TYPE,
    IMAGE_TYPE,
    WIDTH,
    HEIGHT,
    DEPTH,
    ARRAY_SIZE,
    ROW_PITCH,
    PARENT,
    MAX_2D_WIDTH,
    MAX_2D_HEIGHT,
    MAX_3D_WIDTH,
    MAX_3D_HEIGHT,
    MAX_3D_DEPTH,
    MAX_ARRAY_SIZE,
    MAX_BUFFER_SIZE,
    LACKS_FORMAT,
    IMAGE_NUMBERS,
};

static const struct {
    const char *name;
    size_t size; // of the numbers: the one that it bounds
} image_limits[IMAGE_NUMBERS] = {
    [MAX_2D_WIDTH] = {"CL_DEVICE_IMAGE2D_MAX_WIDTH", WIDTH},
    [MAX_2D_HEIGHT] = {"CL_DEVICE_IMAGE2D_MAX_HEIGHT", HEIGHT},
    [MAX_3D_WIDTH] = {"CL_DEVICE_IMAGE3D_MAX_WIDTH", WIDTH},
    [MAX_3D_HEIGHT] = {"CL_DEVICE_IMAGE3D_MAX_HEIGHT", HEIGHT},
    [MAX_3D_DEPTH] = {"CL_DEVICE_IMAGE3D_MAX_DEPTH", DEPTH},
    [MAX_ARRAY_SIZE] = {"CL_DEVICE_IMAGE_MAX_ARRAY_SIZE", ARRAY_SIZE},
    [MAX_BUFFER_SIZE] = {"CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", WIDTH},
};

static bool explain_image_side(LdcFailure *failure, size_t limit)
{
    static const char *const names[IMAGE_NUMBERS] = {[WIDTH] = "image_width",
                                                     [HEIGHT] = "image_height",
                                                     [DEPTH] = "image_depth",
                                                     [ARRAY_SIZE] = "image_array_size"};
    const uint64_t *numbers = failure->numbers.items;
    size_t side = image_limits[limit].size;
    if (numbers[side] == 0)
        return ldc_failure_say(failure, NULL, "%s is 0", names[side]);
    return numbers[limit] && numbers[side] > numbers[limit] &&
           ldc_failure_say(failure, NULL, "%s is %" PRIu64 ", above %s, %" PRIu64, names[side],
                           numbers[side], image_limits[limit].name, numbers[limit]);
}

static bool explain_image_shape(LdcFailure *failure)
{
    static const struct {
        uint64_t type;
        size_t limits[4];
    } types[] = {
        {CL_MEM_OBJECT_IMAGE1D, {MAX_2D_WIDTH}},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, {MAX_BUFFER_SIZE}},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, {MAX_2D_WIDTH, MAX_ARRAY_SIZE}},
        {CL_MEM_OBJECT_IMAGE2D, {MAX_2D_WIDTH, MAX_2D_HEIGHT}},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, {MAX_2D_WIDTH, MAX_2D_HEIGHT, MAX_ARRAY_SIZE}},
        {CL_MEM_OBJECT_IMAGE3D, {MAX_3D_WIDTH, MAX_3D_HEIGHT, MAX_3D_DEPTH}},
    };
    if (failure->numbers.count < IMAGE_NUMBERS)
        return false;
    const uint64_t *numbers = failure->numbers.items;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (types[i].type != numbers[IMAGE_TYPE])
            continue;
        for (const size_t *limit = types[i].limits; *limit; limit++) {
            if (explain_image_side(failure, *limit))
                return true;
        }
        return numbers[ROW_PITCH] && !numbers[PARENT] &&
               !ldc_failure_argument(failure, "host_ptr") &&
               ldc_failure_say(failure, NULL,
                               "image_row_pitch is %" PRIu64
                               ", but must be 0 where host_ptr is NULL",
                               numbers[ROW_PITCH]);
    }
    return ldc_failure_say(failure, NULL, "image_type is 0x%" PRIx64 ", which is no type of image",
                           numbers[IMAGE_TYPE]);
}

static char *format_text(uint64_t order, uint64_t type)
{
    // clang-format off
    static const Named names[] = {
        FLAG(CL_R), FLAG(CL_A), FLAG(CL_RG), FLAG(CL_RA), FLAG(CL_RGB), FLAG(CL_RGBA),
        FLAG(CL_BGRA), FLAG(CL_ARGB), FLAG(CL_INTENSITY), FLAG(CL_LUMINANCE), FLAG(CL_Rx),
        FLAG(CL_RGx), FLAG(CL_RGBx), FLAG(CL_DEPTH), FLAG(CL_sRGB), FLAG(CL_sRGBx), FLAG(CL_sRGBA),
        FLAG(CL_sBGRA), FLAG(CL_ABGR), FLAG(CL_SNORM_INT8), FLAG(CL_SNORM_INT16),
        FLAG(CL_UNORM_INT8), FLAG(CL_UNORM_INT16), FLAG(CL_UNORM_SHORT_565),
        FLAG(CL_UNORM_SHORT_555), FLAG(CL_UNORM_INT_101010), FLAG(CL_SIGNED_INT8),
        FLAG(CL_SIGNED_INT16), FLAG(CL_SIGNED_INT32), FLAG(CL_UNSIGNED_INT8),
        FLAG(CL_UNSIGNED_INT16), FLAG(CL_UNSIGNED_INT32), FLAG(CL_HALF_FLOAT), FLAG(CL_FLOAT),
        FLAG(CL_UNORM_INT_101010_2)};
    // clang-format on
    GString *text = g_string_new("{");
    for (size_t part = 0; part < 2; part++) {
        uint64_t value = part ? type : order;
        size_t i = 0;
        while (i < G_N_ELEMENTS(names) && names[i].value != value)
            i++;
        if (i < G_N_ELEMENTS(names))
            g_string_append(text, names[i].name);
        else
            g_string_append_printf(text, "0x%" PRIx64, value);
        g_string_append(text, part ? "}" : ", ");
    }
    return g_string_free(text, FALSE);
}

static bool explain_image_format(LdcFailure *failure)
{
    if (!ldc_word(failure->numbers, LACKS_FORMAT))
        return false;
    g_autofree char *format =
        format_text(failure->numbers.items[ORDER], failure->numbers.items[CHANNEL_TYPE]);
    return ldc_failure_say(failure, "choose a format from clGetSupportedImageFormats",
                           "no device supports the format %s for this type of image and access",
                           format);
}

static bool explain_format_mismatch(LdcFailure *failure)
{
    const LdcMemory *source =
        ldc_failure_object(failure, ldc_failure_argument(failure, "src_image"), LDC_OBJECT_MEMORY);
    const LdcMemory *target =
        ldc_failure_object(failure, ldc_failure_argument(failure, "dst_image"), LDC_OBJECT_MEMORY);
    if (!source || !target)
        return false;
    g_autofree char *from = format_text(source->image.channel_order, source->image.channel_type);
    g_autofree char *to = format_text(target->image.channel_order, target->image.channel_type);
    return !g_str_equal(from, to) &&
           ldc_failure_say(failure, NULL, "%s has the format %s, but %s has %s",
                           ldc_object_text(source), from, ldc_object_text(target), to);
}

const LdcExplanation ldc_opencl_memory_explanations[] = {
    {"clCreate*", {CL_INVALID_VALUE}, explain_flags},
    {"clCreate*", {CL_INVALID_HOST_PTR}, explain_host_pointer},
    {"clCreateBuffer*", {CL_INVALID_VALUE}, explain_unknown_flags},
    {"clCreateBuffer*", {CL_INVALID_BUFFER_SIZE}, explain_buffer_size},
    {"clCreateSubBuffer", {CL_INVALID_MEM_OBJECT}, explain_parent},
    {"clCreateSubBuffer", {CL_INVALID_VALUE}, explain_inherited_flags},
    {"clCreateSubBuffer", {CL_INVALID_VALUE}, explain_create_type},
    {"clCreateSubBuffer",
     {CL_INVALID_BUFFER_SIZE, CL_MISALIGNED_SUB_BUFFER_OFFSET},
     explain_region},
    {"clCreateImage*",
     {CL_INVALID_IMAGE_SIZE, CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_VALUE, CL_INVALID_OPERATION},
     explain_image_shape},
    {"clCreateImage*",
     {CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_OPERATION},
     explain_image_format},
    {"clEnqueueCopyImage", {CL_IMAGE_FORMAT_MISMATCH}, explain_format_mismatch},
    {0},
};
