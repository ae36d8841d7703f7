// Compiles recorded kernel code, and says what one launch of a kernel reads and writes.
//
// A compiler turns a program into an LdcCode, once. An LdcInvocation is one of its kernels with the
// sizes and arguments of a launch. Footprints bound all accesses of an invocation; the searches
// look for a witness, which is one work-item that makes a given access.
#pragma once

#include "analyzer/values/types.h"

#include <glib.h>

typedef struct {
    const char *path; // absolute as found on disk, or the name given to clCompileProgram
    const char *text;
} LdcHeader;

// One translation unit. A linked program has several.
typedef struct {
    const char *source;
    const char *options;
    const char *directory; // the working directory at the build, for relative includes
    const LdcHeader *headers;
    size_t header_count;

    // In place of all that: a module, and "ID:iBITS:VALUE " for each specialization constant.
    const void *spirv;
    size_t spirv_size;
    const char *constants;
} LdcUnit;

// The properties of the device that a source can test through macros.
typedef struct {
    const char *version;    // CL_DEVICE_VERSION
    const char *extensions; // extensions and OpenCL C features, separated by spaces
    unsigned address_bits;
    bool images;
} LdcTarget;

typedef struct LdcCompiler LdcCompiler;
typedef struct LdcCode LdcCode;             // an analyzed program
typedef struct LdcKernelCode LdcKernelCode; // one of its kernels; lives as long as the program

// `directory` holds the helper executable.
LdcCompiler *ldc_compiler_new(const char *directory);
void ldc_compiler_free(LdcCompiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcCompiler, ldc_compiler_free)

// Returns a new reference, or NULL with a one-line reason. Equal input is compiled once.
LdcCode *ldc_compiler_analyze(LdcCompiler *compiler, const LdcUnit *units, size_t unit_count,
                              const LdcTarget *target, GError **error);
void ldc_code_unref(LdcCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcCode, ldc_code_unref)

// A pointer that a CUDA kernel does not declare, and that counts as a further parameter.
typedef struct {
    uint32_t place;       // within a declared parameter, as TRACE_MEMBER_PLACE() gives it; or 0
    const char *variable; // else the symbol of one of the module's variables
} LdcHiddenPointer;

typedef struct {
    GBytes *image; // of its module; or NULL
    const char *symbol;
    const uint64_t *sizes; // of its declared parameters
    size_t count;
    const LdcHiddenPointer *members;
    size_t member_count;
    unsigned architecture; // of the device, such as 90; or 0
    bool is_opencl;        // it is of NVIDIA's OpenCL driver
    bool ends_at_wait;     // only what it does before griddepcontrol.wait
} LdcCudaKernel;

// The result is never NULL, and lives as long as the compiler. It has all its parameters even where
// it is unanalyzed. A parameter of unknown type is given as an opaque value, although it may be a
// pointer.
LdcKernelCode *ldc_compiler_find_cuda_kernel(LdcCompiler *compiler, const LdcCudaKernel *wanted);

// The same for a program binary of NVIDIA's OpenCL driver. NULL where the kernel is not analyzed.
LdcKernelCode *ldc_compiler_find_ptx_kernel(LdcCompiler *compiler, GBytes *binary,
                                            const char *name);

#define LDC_NO_PTX                                                                                \
    "its module has no PTX for this device; build it with nvcc -arch=sm_NN or -lineinfo, or add " \
    "-gencode arch=compute_NN,code=compute_NN, and leave out -rdc"

// The symbols of its module's variables that a CUDA kernel names; ends with NULL. `kernel` may be
// NULL.
const char *const *ldc_kernel_code_variables(const LdcKernelCode *kernel);

// Returns a new string such as "void scale<float>(float*, int)". It is a copy of `symbol` where
// that is not a mangled name, or is too large.
char *ldc_demangle(const char *symbol);

// The same with no result type and no parameters: "scale<float>".
char *ldc_demangle_name(const char *symbol);

LdcKernelCode *ldc_code_find_kernel(LdcCode *code, const char *name);
const LdcParameter *ldc_kernel_code_parameters(const LdcKernelCode *kernel, size_t *count);

// Why the kernel's accesses are unknown although its parameters are known, or NULL.
const char *ldc_kernel_code_unanalyzed(const LdcKernelCode *kernel);

// Whether the kernel uses a pointer that it loads from memory or makes from an integer. What it
// touches that way, in shared virtual memory for one, is in no parameter's footprint.
bool ldc_kernel_code_follows_stored_pointers(const LdcKernelCode *kernel);

// Whether an OpenCL kernel reads a variable at program scope that some kernel may write.
bool ldc_kernel_code_reads_variables(const LdcKernelCode *kernel);

typedef struct {
    const uint8_t *bytes; // of a value parameter; NULL where unknown
    size_t size;
    bool is_null; // a pointer parameter that is NULL
} LdcArgumentValue;

typedef struct {
    unsigned dimensions;
    uint64_t global[3], offset[3];
    uint64_t local[3]; // all 0 where the driver chooses
} LdcGrid;

typedef struct {
    LdcKernelCode *kernel;
    LdcGrid grid;
    const LdcArgumentValue *arguments; // one for each parameter
} LdcInvocation;

// Where the kernel's own code fixes its blocks or its clusters, a launch need not give them.
// Changes the grid to the threads that run. `kernel` may be NULL.
void ldc_kernel_code_fit_grid(const LdcKernelCode *kernel, LdcGrid *grid);

typedef enum { LDC_READ, LDC_WRITE } LdcDirection;

// Whether all accesses of that direction through the parameter are known, and atomic.
bool ldc_kernel_code_is_atomic(const LdcKernelCode *kernel, size_t parameter,
                               LdcDirection direction);

// Whether the kernel has a memory fence, by which it may signal to the kernel `listener` or to the
// host that it is done with some memory. Either kernel may be NULL. Fences are known only from PTX.
bool ldc_kernel_code_may_signal(const LdcKernelCode *kernel, const LdcKernelCode *listener);

// Whether an analyzed kernel has a trap or an assert. That is known only from PTX.
bool ldc_kernel_code_may_trap(const LdcKernelCode *kernel);

// Whether its source speaks of whole work-groups, as Triton's does. The work-items, their barriers
// and their local memory are then the compiler's.
bool ldc_kernel_code_is_tiled(const LdcKernelCode *kernel);

// Whether it has griddepcontrol.launch_dependents, and so lets the next kernel begin before its
// end.
bool ldc_kernel_code_may_trigger(const LdcKernelCode *kernel);

// Bytes [begin, end) counted from a pointer parameter.
typedef struct {
    int64_t begin, end;
} LdcExtent;

// All bytes. It also stands for an access whose offset is unknown, and for any access to an image.
#define LDC_EXTENT_ANY ((LdcExtent){INT64_MIN, INT64_MAX})

// Covers all that the launch may touch through one parameter. Empty where it touches nothing.
typedef struct {
    LdcExtent extents[2]; // by LdcDirection
    bool lost;            // the pointer could not be followed, so both extents are LDC_EXTENT_ANY
} LdcFootprint;

// One footprint for each parameter, valid until the next call for this kernel. Runs for every
// launch of a trace, so it is quick.
const LdcFootprint *ldc_invocation_footprints(const LdcInvocation *invocation);

// One access by one work-item.
typedef struct {
    uint64_t item[3]; // global id
    LdcExtent extent; // LDC_EXTENT_ANY where the offset depends on data
    bool certain;     // false where memory contents decide whether it happens
    bool is_atomic;
    const char *file; // NULL for the program's own source, else a header's path
    unsigned line;
    const char *text; // that line, trimmed; lives as long as the program
    LdcCode *code;    // NULL where the file is none of a program's
    unsigned source;  // the file's number in that
} LdcWitness;

typedef struct {
    const char *file; // NULL for a program's own source that has no name; lives as long as it
    unsigned line;
} LdcSourceLine;

// A witness counts the lines of the recorded text. This gives the line to tell a user: as `#line`
// numbers it, or in the file that the text was found in. It may search the disk.
LdcSourceLine ldc_witness_origin(const LdcWitness *witness);

// Names a file that may hold the program's source, or a folder to look under. `path` is absolute.
void ldc_code_add_hint(LdcCode *code, const char *path);

typedef enum {
    LDC_SEARCH_NONE,    // proven not to happen
    LDC_SEARCH_FOUND,   // the witness is filled in; a certain one is preferred
    LDC_SEARCH_UNKNOWN, // neither, within the search's budget
} LdcSearch;

// Looks for an access that overlaps `within`. An access at an unknown offset is a witness only for
// LDC_EXTENT_ANY. Repeated questions are answered from a cache.
LdcSearch ldc_invocation_find_access(const LdcInvocation *invocation, size_t parameter,
                                     LdcDirection direction, LdcExtent within, LdcWitness *witness);

// Looks for a certain read of bytes that the kernel goes on to use, and that no store through this
// parameter may have written first. The witness's extent is cut to those bytes.
LdcSearch ldc_invocation_find_first_read(const LdcInvocation *invocation, size_t parameter,
                                         LdcExtent within, LdcWitness *witness);

// Calls `visit` for the certain accesses at known offsets that overlap `within`, until it returns
// false or the budget is spent. `visit` may ask about other invocations, of this kernel too.
void ldc_invocation_visit_accesses(const LdcInvocation *invocation, size_t parameter,
                                   LdcDirection direction, LdcExtent within,
                                   bool (*visit)(const LdcWitness *witness, void *data),
                                   void *data);

// The same on a small budget of its own, for a caller that can do without an answer.
void ldc_invocation_probe_accesses(const LdcInvocation *invocation, size_t parameter,
                                   LdcDirection direction, LdcExtent within,
                                   bool (*visit)(const LdcWitness *witness, void *data),
                                   void *data);

// Whether the kernel's code does float arithmetic on a parameter of floats, or on what it loads
// through it. Fills in only the file, line and text of `place`.
bool ldc_kernel_code_find_float_use(LdcKernelCode *kernel, size_t parameter, LdcWitness *place);

// Where a NaN or an infinity in a stored value can come from, other than an input that holds one.
typedef enum {
    LDC_STORE_MAKES_NAN = 1,
    LDC_STORE_LEAVES_DOMAIN = 2,         // it does so with no overflow, as sqrt(-1) and 0/0 do
    LDC_STORE_MAKES_NAN_OF_INFINITY = 4, // that an input holds
    LDC_STORE_MAKES_INFINITY = 8,
    LDC_STORE_CONSTANT_NAN = 16, // a literal, or an entry of a constant table
    LDC_STORE_CONSTANT_INFINITY = 32,
    LDC_STORE_FROM_VARIABLE = 64, // one that outlives the launch, whose contents are not known
    LDC_STORE_RELOADS = 128,      // the value may depend on an earlier store to a buffer
} LdcStoreTraits;

typedef struct {
    LdcWitness place; // only its file, line and text; no line for a store through a lost pointer
    unsigned traits;
} LdcStore;

// A new array of LdcStore: all that may have decided the last value of the bytes `within`.
GArray *ldc_invocation_find_stores(const LdcInvocation *invocation, size_t parameter,
                                   LdcExtent within);
