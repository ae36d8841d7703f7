// Prints what the first device lacks of OpenCL's optional parts, a name on each line.
#include "case.h"

int main(void)
{
    set_up();
    const char *source = "global int kept; kernel void k(void) { kept++; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "-cl-std=CL2.0", NULL, NULL) == CL_SUCCESS)
        return tear_down();
    puts("OpenCL C 2.0");
    if (clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL) != CL_SUCCESS)
        puts("variables at program scope");
    return tear_down();
}
