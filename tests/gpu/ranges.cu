// The same overrun in NVTX's ranges, after its marks, and in a pause. Each kernel tells its place.
#include "../../include/ldchecker.h"

#include <nvtx3/nvToolsExt.h>

#define KERNEL(name)                  \
    __global__ void name(int *values) \
    {                                 \
        values[threadIdx.x] = 1;      \
    }
KERNEL(nested)
KERNEL(popped)
KERNEL(started)
KERNEL(in_domain)
KERNEL(paused)
KERNEL(outside)

int main()
{
    int *values;
    nvtxRangePushA("step");
    cudaMalloc(&values, 4 * sizeof *values);
    nvtxRangePushW(L"f\u00f6rward");
    nested<<<1, 5>>>(values);
    nvtxRangePop();
    popped<<<1, 5>>>(values);
    nvtxRangePop();

    nvtxRangeId_t epoch = nvtxRangeStartA("epoch");
    nvtxMarkA("loaded");
    started<<<1, 5>>>(values);
    nvtxRangeEnd(epoch);

    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t attributes = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = nvtxDomainRegisterStringA(domain, "solve");
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangePop(); // of another domain
    in_domain<<<1, 5>>>(values);
    nvtxDomainRangePop(domain);

    ldchecker_pause();
    paused<<<1, 5>>>(values);
    ldchecker_resume();
    outside<<<1, 5>>>(values);
    cudaDeviceSynchronize();
    cudaFree(values);
}
