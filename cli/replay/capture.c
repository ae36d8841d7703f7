// Reads a manifest and the files that it names, and says which of them is at fault.
#include "cli/replay/capture.h"

#include <string.h>

#include "analyzer/kernels/json.h"
#include "analyzer/kernels/limits.h"
#include "cli/common/errors.h"
#include "cli/replay/folder.h"

#define MALFORMED "'%s/" LDC_CAPTURE_MANIFEST "' is malformed: "
// Sums of two sizes cannot overflow.
#define MAX_SIZE (UINT64_C(1) << 48)

const char *ldc_replay_symbol(json_object *manifest)
{
    const char *symbol = ldc_json_string(manifest, "symbol");
    return symbol ? symbol : ldc_json_string(manifest, "kernel");
}

int ldc_replay_kind(json_object *argument)
{
    static const char *const names[] = {
        [LDC_REPLAY_VALUE] = "value", [LDC_REPLAY_BUFFER] = "buffer",
        [LDC_REPLAY_SVM] = "svm",     [LDC_REPLAY_IMAGE] = "image",
        [LDC_REPLAY_LOCAL] = "local", [LDC_REPLAY_SAMPLER] = "sampler",
        [LDC_REPLAY_NULL] = "null",   [LDC_REPLAY_END] = "end"};
    for (int kind = 0; kind < (int)G_N_ELEMENTS(names); kind++)
        if (g_strcmp0(ldc_json_string(argument, "kind"), names[kind]) == 0)
            return kind;
    return -1;
}

static bool skip(const char **text, char wanted)
{
    *text += strspn(*text, " \t\r\n");
    if (**text != wanted)
        return false;
    *text += wanted != '\0';
    return true;
}

// Reads "<8,8>". Returns the count of numbers, or 0.
static unsigned read_sizes(const char **text, size_t sizes[3])
{
    unsigned count = 0;
    if (!skip(text, '<'))
        return 0;
    do {
        char *end;
        guint64 size = g_ascii_strtoull(*text, &end, 10);
        if (count == 3 || end == *text || size > MAX_SIZE)
            return 0;
        sizes[count++] = size;
        *text = end;
    } while (skip(text, ','));
    return skip(text, '>') ? count : 0;
}

// The sizes come from the file that gpuTrace has too, so there is one place to edit them.
static bool read_grid(LdcReplayCapture *capture, GError **error)
{
    g_autofree char *contents = ldc_capture_text(capture->folder, LDC_CAPTURE_SIZES, error);
    if (!contents)
        return false;
    const char *text = contents;
    unsigned local_count = read_sizes(&text, capture->local);
    capture->dimensions = read_sizes(&text, capture->global);
    bool is_open = capture->local[0] == 0;
    bool is_valid = local_count && capture->dimensions && skip(&text, '\0') &&
                    (is_open || local_count == capture->dimensions);
    for (unsigned i = 0; i < local_count; i++)
        is_valid &= (capture->local[i] == 0) == is_open;
    if (!is_valid)
        return ldc_fail(error,
                        "'%s/" LDC_CAPTURE_SIZES "' is malformed: it should hold <local><global>, "
                        "such as <64><4096> or <8,8><256,256>",
                        capture->folder);
    size_t count;
    json_object *offsets = ldc_json_array(capture->manifest, "offset", &count);
    for (size_t i = 0; i < count; i++) {
        json_object *offset = json_object_array_get_idx(offsets, i);
        if (i == 3 || !json_object_is_type(offset, json_type_int) ||
            json_object_get_int64(offset) < 0)
            return ldc_fail(error, MALFORMED "its 'offset' is not valid", capture->folder);
        capture->offset[i] = json_object_get_uint64(offset);
    }
    return true;
}

static bool map_contents(const LdcReplayCapture *capture, const LdcReplayArgument *argument,
                         const char *member, GBytes **bytes, GError **error)
{
    const char *name = ldc_json_string(argument->description, member);
    if (!name)
        return !json_object_object_get(argument->description, member) ||
               ldc_fail(error, MALFORMED "'%s' of '%s' is not a file name", capture->folder, member,
                        argument->name);
    g_autoptr(GBytes) file = ldc_capture_map(capture->folder, name, error);
    if (!file)
        return false;
    size_t size = g_bytes_get_size(file);
    // gpuTrace writes a scalar of a type that it does not know as wide as a pointer.
    bool is_widened = argument->kind == LDC_REPLAY_VALUE && size == 8 && argument->size < size &&
                      ldc_json_flag(argument->description, "may_be_widened");
    if (size != argument->size && !is_widened)
        return ldc_fail(error, "'%s/%s' has the wrong size: %zu bytes, where '%s' has %zu",
                        capture->folder, name, size, argument->name, argument->size);
    *bytes = g_bytes_new_from_bytes(file, 0, argument->size);
    return true;
}

static size_t find_first_view(const LdcReplayCapture *capture, size_t index)
{
    const LdcReplayArgument *argument = &capture->arguments[index];
    size_t storage = ldc_json_size(argument->description, "storage");
    for (size_t i = 0; i < index && storage != SIZE_MAX; i++)
        if (capture->arguments[i].kind == argument->kind &&
            ldc_json_size(capture->arguments[i].description, "storage") == storage)
            return i;
    return index;
}

static bool describe(LdcReplayArgument *argument, GError **error)
{
    json_object *description = argument->description;
    int kind = ldc_replay_kind(description);
    if (kind < 0)
        return ldc_fail(error, "its 'kind' is not known");
    argument->kind = (LdcReplayKind)kind;
    if (kind == LDC_REPLAY_SAMPLER || kind == LDC_REPLAY_NULL || kind == LDC_REPLAY_END)
        return true;
    argument->size = ldc_json_size(description, "size");
    if (json_object_object_get(description, "origin"))
        argument->origin = ldc_json_size(description, "origin");
    if (argument->size == 0 || argument->size > MAX_SIZE || argument->origin > MAX_SIZE)
        return ldc_fail(error, "its 'size' or 'origin' is not valid");
    if (kind == LDC_REPLAY_VALUE && !ldc_json_string(description, "in"))
        return ldc_fail(error, "it has no 'in'");
    return !ldc_replay_is_memory(argument) ||
           ldc_element_read(&argument->element, description, error);
}

static bool lacks_input(json_object *description)
{
    int kind = ldc_replay_kind(description);
    return kind < 0 || (kind <= LDC_REPLAY_IMAGE && !ldc_json_string(description, "in"));
}

static bool place(LdcReplayCapture *capture, size_t index, GError **error)
{
    LdcReplayArgument *argument = &capture->arguments[index];
    json_object *member = json_object_object_get(argument->description, "member");
    if (!member)
        return capture->declared++ == index || ldc_fail(error, "it comes after a 'member'");
    argument->holder = ldc_json_size(member, "of");
    argument->offset = ldc_json_size(member, "offset");
    const LdcReplayArgument *holder =
        argument->holder < capture->declared ? &capture->arguments[argument->holder] : NULL;
    return (holder && holder->kind == LDC_REPLAY_VALUE && argument->offset < holder->size &&
            holder->size - argument->offset >= sizeof(void *) &&
            (argument->kind == LDC_REPLAY_SVM || argument->kind == LDC_REPLAY_NULL)) ||
           ldc_fail(error, "its 'member' is no pointer within an earlier value");
}

static bool read_argument(LdcReplayCapture *capture, size_t index, GError **error)
{
    LdcReplayArgument *argument = &capture->arguments[index];
    argument->name = ldc_json_string(argument->description, "name");
    if (!argument->name)
        return ldc_fail(error, MALFORMED "argument %zu has no 'name'", capture->folder, index);
    size_t missing_count;
    json_object *missing = ldc_json_array(capture->manifest, "missing", &missing_count);
    if (missing_count && lacks_input(argument->description))
        return ldc_fail(error, "'%s' lacks the input '%s': %s", capture->folder, argument->name,
                        json_object_get_string(json_object_array_get_idx(missing, 0)));
    if (!describe(argument, error) || !place(capture, index, error)) {
        g_prefix_error(error, MALFORMED "argument '%s': ", capture->folder, argument->name);
        return false;
    }
    argument->first_view = find_first_view(capture, index);
    if (ldc_replay_is_memory(argument))
        return map_contents(capture, argument, "in", &argument->in, error) &&
               map_contents(capture, argument, "out", &argument->out, error);
    return argument->kind != LDC_REPLAY_VALUE ||
           map_contents(capture, argument, "in", &argument->in, error);
}

bool ldc_replay_capture_read(LdcReplayCapture *capture, json_object *manifest, const char *folder,
                             GError **error)
{
    *capture = (LdcReplayCapture){
        .manifest = manifest, .folder = folder, .kernel = ldc_json_string(manifest, "kernel")};
    size_t count;
    json_object *arguments = ldc_json_array(manifest, "args", &count);
    if (!capture->kernel || !arguments || count > LDC_LIMIT_PARAMETERS)
        return ldc_fail(error, MALFORMED "it needs a 'kernel', and at most %d 'args'", folder,
                        LDC_LIMIT_PARAMETERS);
    size_t number = ldc_json_size(manifest, "number");
    capture->label = number == SIZE_MAX ? g_strdup(capture->kernel)
                                        : g_strdup_printf("%zu@%s", number, capture->kernel);
    if (!read_grid(capture, error))
        return false;
    capture->arguments = g_new0(LdcReplayArgument, count);
    capture->count = count;
    for (size_t i = 0; i < count; i++) {
        capture->arguments[i].description = json_object_array_get_idx(arguments, i);
        if (!read_argument(capture, i, error))
            return false;
    }
    return true;
}

void ldc_replay_capture_clear(LdcReplayCapture *capture)
{
    for (size_t i = 0; i < capture->count; i++) {
        g_bytes_unref(capture->arguments[i].in);
        g_bytes_unref(capture->arguments[i].out);
        ldc_element_clear(&capture->arguments[i].element);
    }
    g_free(capture->arguments);
    g_free(capture->label);
}
