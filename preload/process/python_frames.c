// Reads the interpreter's frames in place. Most bindings give up the interpreter's lock and then
// take locks of their own, so asking for it could deadlock. None is needed: a thread's frames stand
// still while it is in a call, and they keep their code alive.
#include "preload/process/python_frames.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/sites.h"
#include "preload/process/python_api.h"
#include "preload/process/utf8.h"
#include "tracepoints/runtimes.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 256,
    BUCKET_BITS = 12,
    FILE_BITS = 9,
    MAX_PLACES = 1 << 16,
    RELEASE_LEVEL = 0xf0
};

extern const unsigned long Py_Version PYTHONS;
extern const char PyCode_Type PYTHONS, PyUnicode_Type PYTHONS;
int PyCode_Addr2Line(const void *code, int offset) PYTHONS;
// Only a build without the global lock has this one, and its objects are laid out otherwise.
void _Py_DecRefShared(void *object) PYTHONS; // NOLINT(bugprone-reserved-identifier)

// Offsets in bytes, for 64 bits. These are the same in all versions below.
enum { OBJECT_TYPE = 8, OBJECT_SIZE = 16, TEXT_STATE = 32, CODE_FILE = 112, CODE_NAME = 120 };
enum { TEXT_WIDTH_SHIFT = 2, TEXT_WIDTH_MASK = 7, TEXT_IS_COMPACT = 0x20, TEXT_IS_ASCII = 0x40 };
enum { FRAME_INSTRUCTION = 56, TAG_BITS = 3 };

static const struct layout {
    unsigned version;
    int thread_frame; // in a thread's state
    int inner_frame;  // within what that points to; or -1, where it points to the frame itself
    int frame_code, frame_caller, code_instructions, ascii_characters, other_characters;
} layouts[] = {
    {0x30b, 56, 8, 32, 48, 184, 48, 72},
    {0x30c, 56, 0, 0, 8, 192, 40, 56},
    {0x30d, 72, -1, 0, 8, 200, 40, 56},
    {0x30e, 72, -1, 0, 8, 208, 40, 56},
};

struct line {
    const char *file, *function;
    int number;
    struct line *previous;
};

struct text {
    const void *characters;
    size_t width, size; // in bytes
};

// An instruction that a frame was seen at. The other members of the key tell it from one of later
// code at the same address.
struct place {
    const char *instruction, *code_size;
    int first_line;
    bool is_installed;
    bool runs_tests;            // so that the frames above it have nothing to do with the call
    _Atomic(const void *) line; // made when it is first needed
    struct place *next;
    size_t file_size;
    char file[]; // as Python keeps it
};

static _Atomic(struct line *) last_line;
static _Atomic(struct place *) places[1 << BUCKET_BITS];
static atomic_size_t place_count;

static void announce(const struct line *line)
{
    EMIT(line, .address = WORD(line), .file = line->file, .line = (uint32_t)line->number,
         .name = line->function);
}

const void *python_frames_new_line(const char *file, const char *function, int number)
{
    struct line *line = number > 0 ? malloc(sizeof *line) : NULL;
    if (!line)
        return NULL;
    *line = (struct line){file, function, number, last_line};
    while (!atomic_compare_exchange_weak(&last_line, &line->previous, line)) {
    }
    announce(line);
    return line;
}

void python_frames_restate(void)
{
    for (const struct line *line = last_line; line; line = line->previous)
        announce(line);
}

static const struct layout *find_layout(void)
{
    // A layout may change until its version is released.
    if (!&Py_Version || (Py_Version & RELEASE_LEVEL) != RELEASE_LEVEL || _Py_DecRefShared ||
        sizeof(void *) != 8)
        return NULL;
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        if (layouts[i].version == Py_Version >> 16)
            return &layouts[i];
    }
    return NULL;
}

const void *python_frames_code(void)
{
    return find_layout() ? &Py_Version : NULL;
}

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

// Empty for an object that is not a plain string.
static struct text text_of(const struct layout *layout, const char *object)
{
    uint8_t state =
        pointer_at(object, OBJECT_TYPE) == &PyUnicode_Type ? (uint8_t)object[TEXT_STATE] : 0;
    if (!(state & TEXT_IS_COMPACT))
        return (struct text){"", 1, 0};
    size_t width = state >> TEXT_WIDTH_SHIFT & TEXT_WIDTH_MASK;
    return (struct text){
        object + (state & TEXT_IS_ASCII ? layout->ascii_characters : layout->other_characters),
        width, width * WORD(pointer_at(object, OBJECT_SIZE))};
}

static char *copy_text(struct text text)
{
    char converted[PATH_MAX];
    utf8_convert(converted, sizeof converted, text.characters, text.width);
    return strdup(converted);
}

static struct place *add_place(_Atomic(struct place *) *bucket, const struct place *key,
                               struct text file)
{
    ISOLATED;
    if (place_count >= MAX_PLACES)
        return NULL;
    place_count++;
    char *path = copy_text(file);
    struct place *place = path ? malloc(sizeof *place + file.size) : NULL;
    if (place) {
        *place = (struct place){key->instruction,
                                key->code_size,
                                key->first_line,
                                trace_script_is_installed(path),
                                strstr(path, "-packages/_pytest/"),
                                NULL,
                                *bucket,
                                file.size};
        memcpy(place->file, file.characters, file.size);
        while (!atomic_compare_exchange_weak(bucket, &place->next, place)) {
        }
    }
    free(path);
    return place;
}

static struct place *find_place(const struct layout *layout, const char *code,
                                const char *instruction)
{
    struct text file = text_of(layout, pointer_at(code, CODE_FILE));
    const struct place key = {.instruction = instruction,
                              .code_size = pointer_at(code, OBJECT_SIZE),
                              .first_line = PyCode_Addr2Line(code, -1)};
    _Atomic(struct place *) *bucket =
        &places[WORD(instruction) * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
    for (struct place *place = *bucket; place; place = place->next) {
        if (place->instruction == instruction && place->code_size == key.code_size &&
            place->first_line == key.first_line && place->file_size == file.size &&
            memcmp(place->file, file.characters, file.size) == 0)
            return place;
    }
    return add_place(bucket, &key, file);
}

static const void *line_of(const struct layout *layout, const char *code, struct place *place)
{
    const void *line = place->line;
    if (line)
        return line;
    ISOLATED;
    int number =
        PyCode_Addr2Line(code, (int)(place->instruction - code) - layout->code_instructions);
    char *file = copy_text(text_of(layout, pointer_at(code, CODE_FILE)));
    char *function = copy_text(text_of(layout, pointer_at(code, CODE_NAME)));
    if (file && function && (line = python_frames_new_line(file, function, number))) {
        place->line = line;
        return line;
    }
    free(file);
    free(function);
    return NULL;
}

// Most frames between a call and the user's script are of a few packages' files. This remembers
// those by the address and length of their names. If another name ever has both, a line of the
// user's is passed over, and the next one above it is still a true caller.
static _Atomic uint64_t *passed_file(const char *code, uint64_t *key)
{
    static _Atomic uint64_t files[1 << FILE_BITS];
    const char *name = pointer_at(code, CODE_FILE);
    *key = WORD(name) ^ WORD(pointer_at(name, OBJECT_SIZE)) << 48;
    return &files[*key * 0x9e3779b97f4a7c15 >> (64 - FILE_BITS)];
}

// NULL for a frame that stands for a call from C.
static const char *code_of(const struct layout *layout, const char *frame)
{
    const char *code =
        (const char *)(WORD(pointer_at(frame, layout->frame_code)) & ~(uint64_t)TAG_BITS);
    return code && pointer_at(code, OBJECT_TYPE) == &PyCode_Type ? code : NULL;
}

static bool has_name(const struct place *place, const char *name)
{
    return place && place->file_size == strlen(name) &&
           memcmp(place->file, name, strlen(name)) == 0;
}

// In CPython 3.12 a call from C has code of the first name. The second is that of `python -c`, but
// also of what a package makes with exec() and then calls.
static bool is_generated(const struct layout *layout, const char *frame, const struct place *place)
{
    if (!has_name(place, "<string>"))
        return has_name(place, "<shim>");
    const struct place *caller = NULL;
    while ((!caller || has_name(caller, "<shim>")) &&
           (frame = pointer_at(frame, layout->frame_caller))) {
        const char *code = code_of(layout, frame);
        caller = code ? find_place(layout, code, pointer_at(frame, FRAME_INSTRUCTION)) : NULL;
    }
    return frame && caller->is_installed;
}

// At shutdown, Python first stops counting as initialized. It then frees the states of its other
// threads, but leaves their frames. So a pointer is good if it was read before then.
static const char *follow(const char *state, int offset)
{
    const char *pointer = state && Py_IsInitialized() ? pointer_at(state, offset) : NULL;
    atomic_thread_fence(memory_order_acquire);
    return pointer && Py_IsInitialized() ? pointer : NULL;
}

size_t python_frames_list(const void *lines[MAX_SCRIPT_LINES], bool wants_innermost, bool *has_own)
{
    const struct layout *layout = find_layout();
    if (!layout || !Py_IsInitialized())
        return 0;
    const char *frame = follow(PyGILState_GetThisThreadState(), layout->thread_frame);
    if (layout->inner_frame >= 0)
        frame = follow(frame, layout->inner_frame);
    size_t count = 0;
    for (int depth = 0; frame && depth < MAX_DEPTH && count < MAX_SCRIPT_LINES;
         depth++, frame = pointer_at(frame, layout->frame_caller)) {
        const char *code = code_of(layout, frame);
        if (!code)
            continue;
        bool takes_any = wants_innermost && count == 0;
        uint64_t key;
        _Atomic uint64_t *passed = passed_file(code, &key);
        if (!takes_any && !*has_own && atomic_load_explicit(passed, memory_order_relaxed) == key)
            continue;
        struct place *place = find_place(layout, code, pointer_at(frame, FRAME_INSTRUCTION));
        if (is_generated(layout, frame, place))
            continue;
        if (!place || (place->is_installed && *has_own) || place->runs_tests)
            break;
        *has_own = !place->is_installed;
        if (!*has_own && !takes_any)
            atomic_store_explicit(passed, key, memory_order_relaxed);
        else if ((lines[count] = line_of(layout, code, place)))
            count++;
    }
    return count;
}
