// Included before a program's own source, this makes new_kernel() load its kernel as SPIR-V. The
// command in $TO_SPIRV compiles its standard input with its own arguments, and prints the module.
#pragma once

#include "../case.h"
#include <unistd.h>

static inline cl_program program_of(const char *bytes, size_t size)
{
    size_t length = 0;
    clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, 0, NULL, &length);
    require(length > 1, "SPIR-V");
    cl_int status;
    cl_program program = clCreateProgramWithIL(context, bytes, size, &status);
    MUST(status);
    return program;
}

static inline cl_program load_spirv(const char *source, const char *options)
{
    enum { MOST_BYTES = 1 << 20 };
    char path[] = "/tmp/kernel-XXXXXX", command[4096], *bytes = malloc(MOST_BYTES);
    FILE *file = fdopen(mkstemp(path), "w");
    MUST(fputs(source, file) < 0 || fclose(file));
    snprintf(command, sizeof command, "set -- '%s'; (%s) <%s", options ? options : "",
             getenv("TO_SPIRV"), path);
    file = popen(command, "r"); // NOLINT(cert-env33-c)
    size_t size = fread(bytes, 1, MOST_BYTES, file);
    MUST(pclose(file) || unlink(path));
    cl_program program = program_of(bytes, size);
    free(bytes);
    return program;
}

static inline cl_kernel kernel_of(cl_program program, const char *name)
{
    cl_int status;
    MUST(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    MUST(status);
    MUST(clReleaseProgram(program));
    return kernel;
}

#define new_kernel(source, name, options) kernel_of(load_spirv(source, options), name)
