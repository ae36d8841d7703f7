// expect: build-failure
// The kernel needs a macro from the build options, and the options leave it out.
#include "../programs/case.h"

static const char *source = "kernel void scale(global ELEMENT *data) {\n"
                            "    data[get_global_id(0)] *= FACTOR;\n"
                            "}\n";

int main(void)
{
    set_up();
#ifdef FIXED
    const char *options = "-DELEMENT=int -DFACTOR=3";
#else
    const char *options = "-DELEMENT=int";
#endif
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    MUST(status);
    status = clBuildProgram(program, 1, &device, options, NULL, NULL); // <- here
    if (status == CL_SUCCESS) {
        cl_kernel scale = clCreateKernel(program, "scale", &status);
        MUST(status);
        MUST(clReleaseKernel(scale));
    }

    MUST(clReleaseProgram(program));
    return tear_down();
}
