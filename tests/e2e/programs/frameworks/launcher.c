// Launches the kernels of operators.py. It is built without unwind tables, so that the shim sees no
// script below an operator, as with PyTorch's own code.
typedef int Launch(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned shared, void *stream, void **parameters, void **extra);

int launch(Launch *driver, void *kernel, void *tensors);
int launch(Launch *driver, void *kernel, void *tensors)
{
    return driver(kernel, 1, 1, 1, 32, 1, 1, 0, 0, &tensors, 0);
}
