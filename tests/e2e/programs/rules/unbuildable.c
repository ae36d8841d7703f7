// Builds a faulty source twice, with the options in its first argument, and asks for its kernel.
#include "../case.h"

static const char *source = "#warning not an error: just a remark\n"
                            "kernel void scale(global int *data) {\n"
                            "    data[get_global_id(0)] *= FACTOR;\n"
                            "}\n";

static void CL_CALLBACK built(cl_program program, void *data)
{
    (void)program, (void)data;
}

int main(int argc, char **argv)
{
    set_up();
    for (int i = 0; i < 2; i++) {
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        clBuildProgram(program, 1, &device, argv[1], argc > 2 ? built : NULL, NULL);
        clCreateKernel(program, "scale", NULL);
        MUST(clReleaseProgram(program));
    }
    return tear_down();
}
