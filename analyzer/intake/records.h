// The model's input: one plain struct for each event of a trace.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint64_t *items;
    size_t count;
} LdcWords;

typedef enum {
    LDC_OBJECT_CONTEXT,
    LDC_OBJECT_QUEUE,
    LDC_OBJECT_MEMORY,
    LDC_OBJECT_PROGRAM,
    LDC_OBJECT_KERNEL,
    LDC_OBJECT_EVENT,
    LDC_OBJECT_SAMPLER,
    LDC_OBJECT_USER_EVENT, // in records only: the model has it as an event
    LDC_OBJECT_DEVICE,
    LDC_OBJECT_LIST,   // of commands
    LDC_OBJECT_NUMBER, // these two are kinds of a function's parameter only
    LDC_OBJECT_POINTER,
} LdcObjectKind;

// What a function does, beyond what the record of its call says.
typedef enum {
    LDC_ROLE_PLAIN,
    LDC_ROLE_MARK,            // stands for a point that the program names, and does nothing
    LDC_ROLE_QUERY,           // only asks, so that its failure is an answer and no fault
    LDC_ROLE_PROFILING_QUERY, // the same, and succeeds only once its event is complete
    LDC_ROLE_BUILD,           // builds, compiles or links a program
    LDC_ROLE_SPECIALIZATION,  // sets a constant of a program, whose value format 1 lacks
    LDC_ROLE_FLUSH,           // has a queue's commands sent to the device
    LDC_ROLE_BLOCKING_FREE,   // first waits for the commands that may use the memory
    LDC_ROLE_SUB_BUFFER,      // makes one; the origin and size follow its arguments
    LDC_ROLE_INDIRECT_ACCESS, // lets kernels reach shared memory that is no argument
    LDC_ROLE_EXPOSURE,        // the memory that it names may change without a command from now on
    LDC_ROLE_EXPORT,          // lets another process map memory that this one has mapped itself
    LDC_ROLE_RESET,           // ends a context, and with it a sticky error
    LDC_ROLE_HOST_FUNCTION,   // has a queue run a function of the program's
    LDC_ROLE_PINNING,         // pins memory that the program has already, perhaps only a part
    LDC_ROLE_PITCHED_ALLOCATION, // allocates rows with padding
    LDC_ROLE_SERIAL_COPY, // follows all earlier commands of any queue, and precedes all later ones
} LdcRole;

typedef struct {
    const char *name;
    LdcObjectKind kind;
    const char *type; // as the interface declares it
} LdcFunctionParameter;

typedef struct LdcApi LdcApi;

// A function of a traced interface. It lives as long as the program.
typedef struct {
    const LdcApi *api;
    const char *name;
    const LdcFunctionParameter *parameters; // ends with one that has no name
    LdcRole role;
    LdcObjectKind counted; // of a retain or release: the kind of object that it is given
    unsigned link_options; // of a link: the index of the argument with its options; else 0
    unsigned number;       // for the interface's own use
} LdcFunction;

#define LDC_MARK_FUNCTION "ldchecker_mark"

// Bits 0 to 31 of the flags of memory objects, maps and queues have OpenCL's values, whatever the
// interface. The higher bits of memory belong to one interface each, and only it reads them.
enum {
    LDC_MEMORY_READ_WRITE = 1 << 0,
    LDC_MEMORY_WRITE_ONLY = 1 << 1,
    LDC_MEMORY_READ_ONLY = 1 << 2,
    LDC_MEMORY_USE_HOST = 1 << 3,
    LDC_MEMORY_ALLOCATE_HOST = 1 << 4,
    LDC_MEMORY_COPY_HOST = 1 << 5,
    LDC_MEMORY_HOST_WRITE_ONLY = 1 << 7,
    LDC_MEMORY_HOST_READ_ONLY = 1 << 8,
    LDC_MEMORY_HOST_NO_ACCESS = 1 << 9,
    LDC_MEMORY_FINE_GRAIN = 1 << 10,
};
enum { LDC_MAP_READ = 1 << 0, LDC_MAP_WRITE = 1 << 1, LDC_MAP_OVERWRITE = 1 << 2 };
enum { LDC_QUEUE_OUT_OF_ORDER = 1 << 0 };

// A context's default queue, and a queue whose commands are ordered with that one's.
#define LDC_QUEUE_DEFAULT (UINT64_C(1) << 32)
#define LDC_QUEUE_JOINS_DEFAULT (UINT64_C(1) << 33)

typedef enum { LDC_END_EXIT, LDC_END_QUICK_EXIT, LDC_END_EXEC } LdcEnding;

typedef enum {
    LDC_MEMORY_BUFFER,
    LDC_MEMORY_SUB_BUFFER,
    LDC_MEMORY_IMAGE,
    LDC_MEMORY_PIPE,
    LDC_MEMORY_SVM,
} LdcMemoryKind;

typedef enum {
    LDC_ORIGIN_SOURCE,
    LDC_ORIGIN_BINARY,
    LDC_ORIGIN_IL,
    LDC_ORIGIN_BUILT_IN,
    LDC_ORIGIN_UNKNOWN,
    LDC_ORIGIN_MODULE, // code that is loaded, and needs no build
} LdcOrigin;

typedef enum {
    LDC_TEXT_SOURCE,
    LDC_TEXT_OPTIONS,
    LDC_TEXT_DIRECTORY,
    LDC_TEXT_HEADER,
    LDC_TEXT_LOG,
    LDC_TEXT_BINARY,    // or SPIR-V
    LDC_TEXT_CONSTANTS, // the specialization constants of SPIR-V
} LdcTextRole;

typedef enum {
    LDC_SCOPE_PUSH,
    LDC_SCOPE_POP,
    LDC_SCOPE_START,
    LDC_SCOPE_END,
    LDC_SCOPE_MARK,
    LDC_SCOPE_TEST,
    LDC_SCOPE_PAUSES,
} LdcScopeChange;

typedef enum {
    LDC_ARGUMENT_UNSET,
    LDC_ARGUMENT_BYTES,
    LDC_ARGUMENT_NULL, // no value: local memory, or a NULL buffer
    LDC_ARGUMENT_SVM,
    LDC_ARGUMENT_UNKNOWN,
} LdcArgumentKind;

typedef enum {
    LDC_TRANSFER_READ,
    LDC_TRANSFER_WRITE,
    LDC_TRANSFER_COPY,
    LDC_TRANSFER_FILL,
} LdcTransferKind;

typedef enum {
    LDC_PLAIN_MARKER,
    LDC_PLAIN_BARRIER,
    LDC_PLAIN_MIGRATE,
    LDC_PLAIN_DISCARD,
    LDC_PLAIN_FREE,
    LDC_PLAIN_OPAQUE,
    LDC_PLAIN_RECORD, // of an event that exists already
    LDC_PLAIN_ALLOCATE,
    LDC_PLAIN_GRAPH,          // runs the list that it names, or else commands that are not known
    LDC_PLAIN_HOST,           // runs a function of the program's
    LDC_PLAIN_EMPTY,          // a node that does nothing
    LDC_PLAIN_DISCARD_RANGES, // its objects are pairs of an address and a size
} LdcPlainKind;

typedef enum {
    LDC_CALLBACK_EVENT,
    LDC_CALLBACK_BUILD,
    LDC_CALLBACK_ERROR,
    LDC_CALLBACK_DESTRUCTOR,
    LDC_CALLBACK_FREE,
    LDC_CALLBACK_HOST,
} LdcCallbackKind;

typedef enum { LDC_BEFORE, LDC_AFTER, LDC_COMPLETION } LdcMoment;

typedef enum {
    LDC_GUARD_INTACT,
    LDC_GUARD_OVERWRITTEN,
    LDC_GUARD_UNATTRIBUTED, // overwritten, but perhaps by another command
    LDC_GUARD_UNCHECKED,
} LdcGuardVerdict;

typedef enum {
    // Of a launch.
    LDC_CAPTURE_BEGUN,
    LDC_CAPTURE_OVER_LIMIT,
    LDC_CAPTURE_UNCHAINED,
    // Of an argument.
    LDC_CAPTURE_OFF_LIMITS,
    LDC_CAPTURE_REFUSED,
    LDC_CAPTURE_DISTURBED, // another thread's command may have come between it and the launch
    LDC_CAPTURE_IMAGE,
    LDC_CAPTURE_SAMPLER,
} LdcCaptureKind;

typedef enum {
    // Calls.
    LDC_RECORD_CALL,
    LDC_RECORD_EXTENSION,
    LDC_RECORD_MARK,
    LDC_RECORD_RETAIN,
    LDC_RECORD_RELEASE,
    LDC_RECORD_ARGUMENT,
    LDC_RECORD_LAUNCH,
    LDC_RECORD_TRANSFER,
    LDC_RECORD_MAP,
    LDC_RECORD_UNMAP,
    LDC_RECORD_COMMAND,
    LDC_RECORD_WAIT,
    LDC_RECORD_SIGNAL,
    // The rest.
    LDC_RECORD_RETURNED,
    LDC_RECORD_FAILED,
    LDC_RECORD_BACKTRACE,
    LDC_RECORD_LIMITS,
    LDC_RECORD_DETAILS,
    LDC_RECORD_OBJECT,
    LDC_RECORD_QUEUE,
    LDC_RECORD_MEMORY,
    LDC_RECORD_KERNEL,
    LDC_RECORD_DEVICE,
    LDC_RECORD_BUILD,
    LDC_RECORD_TEXT,
    LDC_RECORD_BUILD_FAILED,
    LDC_RECORD_BUILD_DROPPED,
    LDC_RECORD_PROCESS,
    LDC_RECORD_RANK,
    LDC_RECORD_END,
    LDC_RECORD_SITE,
    LDC_RECORD_UNLOADED,
    LDC_RECORD_AWAITED,
    LDC_RECORD_POLLED,
    LDC_RECORD_LENT,
    LDC_RECORD_CALLBACK,
    LDC_RECORD_CALLBACK_END,
    LDC_RECORD_TIMED,
    LDC_RECORD_EXECUTED,
    LDC_RECORD_SAMPLE,
    LDC_RECORD_DIGEST,
    LDC_RECORD_GUARD,
    LDC_RECORD_CAPTURE,
    LDC_RECORD_CONTENTS,
    LDC_RECORD_BINARY,
    LDC_RECORD_STACK,
    LDC_RECORD_LINE,
    LDC_RECORD_SCOPE,
    LDC_RECORD_SIGNATURE,
    LDC_RECORD_VARIABLE,
    LDC_RECORD_SETTLED,
    LDC_RECORD_ACCESS,
    LDC_RECORD_UNWATCHED,
    LDC_RECORD_MISSED,
    LDC_RECORD_GLOBAL,
    LDC_RECORD_NODE,
    LDC_RECORD_FAULT,
    LDC_RECORD_BLOCK,
    LDC_RECORD_BLOCK_END,
    LDC_RECORD_SCHEMA,
    LDC_RECORD_OPERATOR,
    LDC_RECORD_UNADAPTED,
    LDC_RECORD_TRACE_END, // of no process: `source` has no more records
    LDC_RECORD_DISCARDED, // of no process: the tracer dropped events between now and `until`
    LDC_RECORD_UNKNOWN,   // an event of a later release; only its sequence number is used
    LDC_RECORD_KINDS,
} LdcRecordKind;

// The members are named as the fields in docs/trace-format.md. Nothing in them is trusted, except
// that an enumeration is within its range, and that no string is NULL.
typedef union {
    struct {
        const char *name;
        LdcWords arguments;
    } call; // also an extension's and a mark's
    struct {
        uint64_t handle;
    } reference; // retain, release, lent, callback_end
    struct {
        uint64_t kernel, index, kind, size;
        LdcWords value;
    } argument;
    struct {
        uint64_t kernel, number;
        LdcWords global, local, offset;
        uint64_t shared, probed, operated; // of a grid
        LdcWords values, memories;         //
    } launch;
    struct {
        uint64_t kernel;
        const char *symbol;
        LdcWords sizes;
    } signature;
    struct {
        uint64_t owner, index, size, by_value;
        const char *name;
    } variable; // also a global's, whose `owner` is its memory and whose `index` is its build
    struct {
        uint64_t list, index, count, enabled;
        LdcWords after;
    } node;
    struct {
        int64_t status;
        uint64_t build;
        const char *symbol;
        LdcWords frames, global, item, values;
    } fault;
    struct {
        const char *reason;
    } missed; // also unadapted
    struct {
        uint64_t address, number, size, stream, traits;
    } block; // also block_end
    struct {
        uint64_t number, tags;
        const char *name, *parameters;
    } schema;
    struct {
        uint64_t schema, first, traits;
        LdcWords operands;
    } operation;
    struct {
        uint64_t call_tid, call, kind, how, offset, size;
        const char *name;
        LdcWords frames;
    } access; // also unwatched
    struct {
        uint64_t kind, id;
        const char *name;
    } scope;
    struct {
        uint64_t kind, source, source_offset, target, target_offset, size;
        LdcWords shape;
    } transfer;
    struct {
        uint64_t memory, offset, size, flags, pointer;
        LdcWords shape;
    } map; // also an unmap's
    struct {
        uint64_t kind;
        LdcWords objects;
    } command;
    struct {
        uint64_t kind, handle;
        int64_t status;
    } notice; // signal, polled, callback
    struct {
        uint64_t call, event, result;
        int64_t status;
        LdcWords arguments;
    } outcome; // returned, failed
    struct {
        uint64_t call_tid, call, duration;
        int64_t begin, queued, start, end;
    } times; // timed, executed
    struct {
        uint64_t address;
        LdcWords frames;
    } backtrace; // also a stack's
    struct {
        uint64_t max_group, local_memory;
        LdcWords required_group;
    } limits;
    struct {
        const char *text, *choices;
        LdcWords numbers;
    } details;
    struct {
        uint64_t handle, references, restated, kind;
        uint64_t context, device, properties;                // of a queue
        uint64_t foreign, number, origin, size, flags, host; // of memory
        LdcWords image;                                      //
        uint64_t build, argument_count, original;            // of a kernel
        const char *name;                                    //
    } object;
    struct {
        uint64_t handle, address_bits, images, max_allocation, local_memory, base_alignment;
        uint64_t max_group;
        const char *name, *version, *extensions;
        LdcWords max_items;
    } device;
    struct {
        uint64_t number, device, origin, texts;
    } build; // also build_failed, build_dropped
    struct {
        uint64_t build, unit, role, offset, size;
        const char *name, *chunk;
    } text; // also a binary's
    struct {
        uint64_t version, restated, parent, rank;
        const char *program, *sample;
    } process;
    struct {
        uint64_t how, calls, events;
    } end;
    struct {
        uint64_t address, offset;
        const char *module, *build_id;
    } module_site;
    struct {
        uint64_t address, line;
        const char *file, *name;
    } script_line;
    struct {
        uint64_t call_tid, call, moment, argument;
        uint64_t size, hash, format;   // of a digest
        LdcWords floats, doubles;      //
        uint64_t verdict, first, last; // of a guard
        uint64_t kind;                 // of a capture
        LdcWords numbers;              //
        const char *prefix;            //
        uint64_t offset;               // of contents, with `size`
        uint64_t finished;             // of settled
    } sample;                          // also digest, guard, capture, contents, settled
    struct {
        uint64_t count; // 0 where unknown
        int64_t until;
        bool is_lasting; // in place of those: any event of `source` after `time` may be missing
    } discarded;
    struct {
        bool is_interrupted; // its processes go on after a gap, as those of another source
    } trace_end;
} LdcRecordFields;

typedef struct LdcRecord LdcRecord;

struct LdcRecord {
    LdcRecordKind kind;
    int64_t time;    // nanoseconds
    uint64_t source; // tells apart equal pids of different traces
    uint64_t pid, tid, seq;

    // Fields that several kinds have. A record with a function is a call. A restated argument is no
    // call; the description of a buffer is one where it also stands for the call that made it.
    const LdcFunction *function;
    uint64_t site, queue, blocking, sample_size;
    LdcWords waits, sample;
    bool is_staged;           // a transfer does not block, but is done with its source on return
    bool drains_queue;        // the call first waits for the earlier commands of its queue
    struct LdcListNode *node; // that the model has made this record from; or NULL

    LdcRecordFields as;

    // Filled in by the sequencer.
    const LdcRecord *failure, *backtrace, *limits, *details; // of a call
    const LdcRecord
        *operation;      // of a launch: the record of its operator, which comes later; or NULL
    bool ends_operation; // it is that operator's last launch
    bool is_open;        // a call whose outcome is yet to come
    bool is_doubtful;    // events were lost since `doubtful_since`, perhaps this call's outcome
    int64_t doubtful_since;
    LdcRecord *next;
};

static inline bool ldc_record_is_call(const LdcRecord *record)
{
    return record->function != NULL;
}

// A zeroed record, which owns what ldc_record_allocate() gives it.
LdcRecord *ldc_record_new(LdcRecordKind kind);
void *ldc_record_allocate(LdcRecord *record, size_t size);
void ldc_record_free(LdcRecord *record);

// In bytes, with all that it owns.
size_t ldc_record_size(const LdcRecord *record);

// Begins to move it into this processor's cache.
void ldc_record_prefetch(const LdcRecord *record);

// Item `index` of a list, or 0 past its end.
static inline uint64_t ldc_word(LdcWords words, size_t index)
{
    return index < words.count ? words.items[index] : 0;
}
