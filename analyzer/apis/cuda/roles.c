// The roles of CUDA's functions, up to release 13.0. A function that is in no list is plain.
#include "analyzer/apis/cuda/functions.h"

// clang-format off
static const char *const resets[] = {
    "cuCtxDestroy", "cuDevicePrimaryCtxReset", "cudaDeviceReset",
    NULL};

static const char *const exports[] = {"cuMemExportToShareableHandle", NULL};

static const char *const host_functions[] = {
    "cuLaunchHostFunc", "cuStreamAddCallback", "cudaLaunchHostFunc", "cudaStreamAddCallback",
    NULL};

static const char *const serial_copies[] = {
    "cuMemcpy3DPeer", "cuMemcpyPeer", "cudaMemcpy3DPeer", "cudaMemcpyPeer",
    NULL};

static const char *const pinnings[] = {
    "cuMemHostRegister", "cudaHostRegister",
    NULL};

static const char *const pitched_allocations[] = {
    "cu64MemAllocPitch", "cuMemAllocPitch", "cudaMalloc3D", "cudaMallocPitch",
    NULL};

static const char *const queries[] = {
    "cu64Array3DGetDescriptor", "cu64ArrayGetDescriptor", "cu64D3D10ResourceGetMappedPitch",
    "cu64D3D10ResourceGetMappedPointer", "cu64D3D10ResourceGetMappedSize",
    "cu64D3D10ResourceGetSurfaceDimensions", "cu64D3D9ResourceGetMappedPitch",
    "cu64D3D9ResourceGetMappedPointer", "cu64D3D9ResourceGetMappedSize",
    "cu64D3D9ResourceGetSurfaceDimensions", "cu64GraphicsResourceGetMappedPointer",
    "cu64MemGetAddressRange", "cu64MemGetInfo", "cu64MemHostGetDevicePointer",
    "cu64ModuleGetGlobal", "cu64TexRefGetAddress", "cuArray3DGetDescriptor", "cuArrayGetDescriptor",
    "cuArrayGetMemoryRequirements", "cuArrayGetPlane", "cuArrayGetSparseProperties",
    "cuCheckpointProcessGetRestoreThreadId", "cuCheckpointProcessGetState",
    "cuCoredumpGetAttribute", "cuCoredumpGetAttributeGlobal", "cuCtxGetApiVersion",
    "cuCtxGetCacheConfig", "cuCtxGetCurrent", "cuCtxGetDevResource", "cuCtxGetDevice",
    "cuCtxGetExecAffinity", "cuCtxGetFlags", "cuCtxGetId", "cuCtxGetLimit",
    "cuCtxGetSharedMemConfig", "cuCtxGetStreamPriorityRange", "cuD3D10GetDevice",
    "cuD3D10GetDevices", "cuD3D10GetDirect3DDevice", "cuD3D10ResourceGetMappedArray",
    "cuD3D10ResourceGetMappedPitch", "cuD3D10ResourceGetMappedPointer",
    "cuD3D10ResourceGetMappedSize", "cuD3D10ResourceGetSurfaceDimensions", "cuD3D11GetDevice",
    "cuD3D11GetDevices", "cuD3D11GetDirect3DDevice", "cuD3D9GetDevice", "cuD3D9GetDevices",
    "cuD3D9GetDirect3DDevice", "cuD3D9ResourceGetMappedArray", "cuD3D9ResourceGetMappedPitch",
    "cuD3D9ResourceGetMappedPointer", "cuD3D9ResourceGetMappedSize",
    "cuD3D9ResourceGetSurfaceDimensions", "cuDeviceCanAccessPeer", "cuDeviceGet",
    "cuDeviceGetAttribute", "cuDeviceGetByPCIBusId", "cuDeviceGetCount",
    "cuDeviceGetDefaultMemPool", "cuDeviceGetDevResource", "cuDeviceGetExecAffinitySupport",
    "cuDeviceGetGraphMemAttribute", "cuDeviceGetHostAtomicCapabilities", "cuDeviceGetLuid",
    "cuDeviceGetMemPool", "cuDeviceGetName", "cuDeviceGetNvSciSyncAttributes",
    "cuDeviceGetP2PAtomicCapabilities", "cuDeviceGetP2PAttribute", "cuDeviceGetPCIBusId",
    "cuDeviceGetProperties", "cuDeviceGetTexture1DLinearMaxWidth", "cuDeviceGetUuid",
    "cuDevicePrimaryCtxGetState", "cuDriverGetGpuCodeIsaVersion", "cuDriverGetVersion",
    "cuEventQuery", "cuExternalMemoryGetMappedBuffer", "cuExternalMemoryGetMappedMipmappedArray",
    "cuFuncGetAttribute", "cuFuncGetModule", "cuFuncGetName", "cuFuncGetParamInfo",
    "cuGLGetDevices", "cuGetErrorName", "cuGetErrorString", "cuGetExportTable", "cuGetProcAddress",
    "cuGraphBatchMemOpNodeGetParams", "cuGraphChildGraphNodeGetGraph",
    "cuGraphEventRecordNodeGetEvent", "cuGraphEventWaitNodeGetEvent", "cuGraphExecGetFlags",
    "cuGraphExternalSemaphoresSignalNodeGetParams", "cuGraphExternalSemaphoresWaitNodeGetParams",
    "cuGraphGetEdges", "cuGraphGetNodes", "cuGraphGetRootNodes", "cuGraphHostNodeGetParams",
    "cuGraphKernelNodeGetAttribute", "cuGraphKernelNodeGetParams", "cuGraphMemAllocNodeGetParams",
    "cuGraphMemFreeNodeGetParams", "cuGraphMemcpyNodeGetParams", "cuGraphMemsetNodeGetParams",
    "cuGraphNodeGetDependencies", "cuGraphNodeGetDependentNodes", "cuGraphNodeGetEnabled",
    "cuGraphNodeGetType", "cuGraphicsResourceGetMappedEglFrame",
    "cuGraphicsResourceGetMappedMipmappedArray", "cuGraphicsResourceGetMappedPointer",
    "cuGraphicsSubResourceGetMappedArray", "cuGreenCtxGetDevResource", "cuGreenCtxGetId",
    "cuIpcGetEventHandle", "cuIpcGetMemHandle", "cuKernelGetAttribute", "cuKernelGetFunction",
    "cuKernelGetLibrary", "cuKernelGetName", "cuKernelGetParamInfo", "cuLibraryGetGlobal",
    "cuLibraryGetKernel", "cuLibraryGetKernelCount", "cuLibraryGetManaged", "cuLibraryGetModule",
    "cuLibraryGetUnifiedFunction", "cuMemGetAccess", "cuMemGetAddressRange",
    "cuMemGetAllocationGranularity", "cuMemGetAllocationPropertiesFromHandle",
    "cuMemGetDefaultMemPool", "cuMemGetHandleForAddressRange", "cuMemGetInfo", "cuMemGetMemPool",
    "cuMemHostGetDevicePointer", "cuMemHostGetFlags", "cuMemPeerGetDevicePointer",
    "cuMemPoolGetAccess", "cuMemPoolGetAttribute", "cuMemRangeGetAttribute",
    "cuMemRangeGetAttributes", "cuMipmappedArrayGetLevel", "cuMipmappedArrayGetMemoryRequirements",
    "cuMipmappedArrayGetSparseProperties", "cuModuleGetFunction", "cuModuleGetFunctionCount",
    "cuModuleGetGlobal", "cuModuleGetLoadingMode", "cuModuleGetSurfRef", "cuModuleGetTexRef",
    "cuMulticastGetGranularity", "cuNVNbufferGetPointer", "cuNVNtextureGetArray",
    "cuPointerGetAttribute", "cuPointerGetAttributes", "cuStreamGetAttribute",
    "cuStreamGetCaptureInfo", "cuStreamGetCtx", "cuStreamGetDevice", "cuStreamGetFlags",
    "cuStreamGetGreenCtx", "cuStreamGetId", "cuStreamGetPriority", "cuStreamIsCapturing",
    "cuStreamQuery", "cuSurfObjectGetResourceDesc", "cuSurfRefGetArray", "cuSurfRefGetFormat",
    "cuTexObjectGetResourceDesc", "cuTexObjectGetResourceViewDesc", "cuTexObjectGetTextureDesc",
    "cuTexRefGetAddress", "cuTexRefGetAddressMode", "cuTexRefGetArray", "cuTexRefGetBorderColor",
    "cuTexRefGetFilterMode", "cuTexRefGetFlags", "cuTexRefGetFormat", "cuTexRefGetMaxAnisotropy",
    "cuTexRefGetMipmapFilterMode", "cuTexRefGetMipmapLevelBias", "cuTexRefGetMipmapLevelClamp",
    "cuTexRefGetMipmappedArray", "cuVDPAUGetDevice", "cuWGLGetDevice", "cudaArrayGetInfo",
    "cudaArrayGetMemoryRequirements", "cudaArrayGetPlane", "cudaArrayGetSparseProperties",
    "cudaD3D10GetDevice", "cudaD3D10GetDevices", "cudaD3D10GetDirect3DDevice",
    "cudaD3D10ResourceGetMappedArray", "cudaD3D10ResourceGetMappedPitch",
    "cudaD3D10ResourceGetMappedPointer", "cudaD3D10ResourceGetMappedSize",
    "cudaD3D10ResourceGetSurfaceDimensions", "cudaD3D11GetDevice", "cudaD3D11GetDevices",
    "cudaD3D11GetDirect3DDevice", "cudaD3D9GetDevice", "cudaD3D9GetDevices",
    "cudaD3D9GetDirect3DDevice", "cudaD3D9ResourceGetMappedArray", "cudaD3D9ResourceGetMappedPitch",
    "cudaD3D9ResourceGetMappedPointer", "cudaD3D9ResourceGetMappedSize",
    "cudaD3D9ResourceGetSurfaceDimensions", "cudaDeviceCanAccessPeer", "cudaDeviceGetAttribute",
    "cudaDeviceGetByPCIBusId", "cudaDeviceGetCacheConfig", "cudaDeviceGetDefaultMemPool",
    "cudaDeviceGetGraphMemAttribute", "cudaDeviceGetHostAtomicCapabilities", "cudaDeviceGetLimit",
    "cudaDeviceGetMemPool", "cudaDeviceGetNvSciSyncAttributes",
    "cudaDeviceGetP2PAtomicCapabilities", "cudaDeviceGetP2PAttribute", "cudaDeviceGetPCIBusId",
    "cudaDeviceGetSharedMemConfig", "cudaDeviceGetStreamPriorityRange",
    "cudaDeviceGetTexture1DLinearMaxWidth", "cudaDriverGetVersion", "cudaEventQuery",
    "cudaExternalMemoryGetMappedBuffer", "cudaExternalMemoryGetMappedMipmappedArray",
    "cudaFuncGetAttributes", "cudaFuncGetName", "cudaFuncGetParamInfo", "cudaGLGetDevices",
    "cudaGetChannelDesc", "cudaGetDevice", "cudaGetDeviceCount", "cudaGetDeviceFlags",
    "cudaGetDeviceProperties", "cudaGetDriverEntryPoint", "cudaGetDriverEntryPointByVersion",
    "cudaGetErrorName", "cudaGetErrorString", "cudaGetExportTable", "cudaGetFuncBySymbol",
    "cudaGetKernel", "cudaGetLastError", "cudaGetMipmappedArrayLevel", "cudaGetProcAddress",
    "cudaGetSurfaceObjectResourceDesc", "cudaGetSurfaceReference", "cudaGetSymbolAddress",
    "cudaGetSymbolSize", "cudaGetTextureAlignmentOffset", "cudaGetTextureObjectResourceDesc",
    "cudaGetTextureObjectResourceViewDesc", "cudaGetTextureObjectTextureDesc",
    "cudaGetTextureReference", "cudaGraphChildGraphNodeGetGraph",
    "cudaGraphEventRecordNodeGetEvent", "cudaGraphEventWaitNodeGetEvent", "cudaGraphExecGetFlags",
    "cudaGraphExternalSemaphoresSignalNodeGetParams",
    "cudaGraphExternalSemaphoresWaitNodeGetParams", "cudaGraphGetEdges", "cudaGraphGetNodes",
    "cudaGraphGetRootNodes", "cudaGraphHostNodeGetParams", "cudaGraphKernelNodeGetAttribute",
    "cudaGraphKernelNodeGetParams", "cudaGraphMemAllocNodeGetParams",
    "cudaGraphMemFreeNodeGetParams", "cudaGraphMemcpyNodeGetParams", "cudaGraphMemsetNodeGetParams",
    "cudaGraphNodeGetDependencies", "cudaGraphNodeGetDependentNodes", "cudaGraphNodeGetEnabled",
    "cudaGraphNodeGetType", "cudaGraphicsResourceGetMappedEglFrame",
    "cudaGraphicsResourceGetMappedMipmappedArray", "cudaGraphicsResourceGetMappedPointer",
    "cudaGraphicsSubResourceGetMappedArray", "cudaHostGetDevicePointer", "cudaHostGetFlags",
    "cudaIpcGetEventHandle", "cudaIpcGetMemHandle", "cudaLibraryGetGlobal", "cudaLibraryGetKernel",
    "cudaLibraryGetKernelCount", "cudaLibraryGetManaged", "cudaLibraryGetUnifiedFunction",
    "cudaMemGetDefaultMemPool", "cudaMemGetInfo", "cudaMemGetMemPool", "cudaMemPoolGetAccess",
    "cudaMemPoolGetAttribute", "cudaMemRangeGetAttribute", "cudaMemRangeGetAttributes",
    "cudaMipmappedArrayGetMemoryRequirements", "cudaMipmappedArrayGetSparseProperties",
    "cudaPeerGetDevicePointer", "cudaPointerGetAttributes", "cudaRuntimeGetVersion",
    "cudaStreamGetAttribute", "cudaStreamGetCaptureInfo", "cudaStreamGetDevice",
    "cudaStreamGetFlags", "cudaStreamGetId", "cudaStreamGetPriority", "cudaStreamIsCapturing",
    "cudaStreamQuery", "cudaThreadGetCacheConfig", "cudaThreadGetLimit", "cudaVDPAUGetDevice",
    "cudaWGLGetDevice",
    NULL};
// clang-format on

static const char *const stream_releases[] = {"cuStreamDestroy", "cudaStreamDestroy", NULL};
static const char *const event_releases[] = {"cuEventDestroy", "cudaEventDestroy", NULL};

LdcRole ldc_cuda_role(const char *name)
{
    static const struct {
        LdcRole role;
        const char *const *names;
    } roles[] = {
        {LDC_ROLE_RESET, resets},     {LDC_ROLE_HOST_FUNCTION, host_functions},
        {LDC_ROLE_PINNING, pinnings}, {LDC_ROLE_PITCHED_ALLOCATION, pitched_allocations},
        {LDC_ROLE_QUERY, queries},    {LDC_ROLE_SERIAL_COPY, serial_copies},
        {LDC_ROLE_EXPORT, exports},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (g_strv_contains(roles[i].names, name))
            return roles[i].role;
    }
    return LDC_ROLE_PLAIN;
}

LdcObjectKind ldc_cuda_released_kind(const char *name)
{
    return g_strv_contains(stream_releases, name)  ? LDC_OBJECT_QUEUE
           : g_strv_contains(event_releases, name) ? LDC_OBJECT_EVENT
                                                   : LDC_OBJECT_MEMORY;
}
