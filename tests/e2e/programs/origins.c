// Makes one kernel, which writes a read-only buffer, in other ways than by clBuildProgram:
// origins link|cache|binary|clone|svm
#include "case.h"

static const char *header = "#define STEP 3\nvoid raise(global int *p);\n";
static const char *library = "#include \"lib/raise.h\"\nvoid raise(global int *p) {\n"
                             "    *p += STEP;\n}\n";
static const char *caller =
    "#include \"lib/raise.h\"\nkernel void add(global int *v) { raise(v); }\n";
static const char *whole = "kernel void add(global int *v) {\n\n    *v += 3;\n}\n";

static cl_program program_of(const char *source)
{
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static cl_program link_parts(void)
{
    const char *name = "lib/raise.h";
    cl_program included = program_of(header), parts[] = {program_of(library), program_of(caller)};
    for (int i = 0; i < 2; i++)
        MUST(clCompileProgram(parts[i], 0, NULL, NULL, 1, &included, &name, NULL, NULL));
    cl_program linked = clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL);
    MUST(clReleaseProgram(included));
    for (int i = 0; i < 2; i++)
        MUST(clReleaseProgram(parts[i]));
    return linked;
}

// A stranger has a byte more than the driver gave, so it is not known to come from the source.
static cl_program reload(cl_program built, int is_stranger)
{
    size_t size;
    MUST(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = calloc(1, size + 1);
    MUST(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    MUST(clReleaseProgram(built));
    if (is_stranger)
        binary[size++] = 1;
    cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size,
                                                  (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    MUST(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    return loaded;
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    set_up();
    cl_program program = strcmp(way, "link") == 0 ? link_parts() : program_of(whole);
    if (strcmp(way, "link") != 0)
        MUST(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    if (strcmp(way, "binary") == 0 || strcmp(way, "cache") == 0)
        program = reload(program, strcmp(way, "binary") == 0);
    cl_kernel kernel;
    MUST(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    MUST(clReleaseProgram(program));

    int values[2] = {1, 20};
    cl_mem buffer = new_buffer(CL_MEM_READ_ONLY, sizeof values, values);
    int *shared = clSVMAlloc(context, CL_MEM_READ_ONLY, sizeof values, 0);
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, shared, values, sizeof values, 0, NULL, NULL));
    if (strcmp(way, "svm") == 0)
        MUST(clSetKernelArgSVMPointer(kernel, 0, shared + 1));
    else
        MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    cl_kernel launched = strcmp(way, "clone") == 0 ? clCloneKernel(kernel, NULL) : kernel;
    MUST(clEnqueueTask(queue, launched, 0, NULL, NULL));
    MUST(clFinish(queue));

    if (launched != kernel)
        MUST(clReleaseKernel(launched));
    MUST(clReleaseKernel(kernel));
    clSVMFree(context, shared);
    MUST(clReleaseMemObject(buffer));
    return tear_down();
}
