// The table of statuses. Their numbers do not change between releases.
#include "analyzer/apis/cuda/statuses.h"

#include <stddef.h>

typedef struct {
    int32_t status;
    const char *runtime, *driver;
} Names;

// clang-format off
#define BOTH(status, runtime, driver) {status, "cudaError" #runtime, "CUDA_ERROR_" #driver}
#define RUNTIME(status, runtime) {status, "cudaError" #runtime, NULL}

static const Names names[] = {
    BOTH(1, InvalidValue, INVALID_VALUE),
    BOTH(2, MemoryAllocation, OUT_OF_MEMORY),
    BOTH(3, InitializationError, NOT_INITIALIZED),
    BOTH(4, CudartUnloading, DEINITIALIZED),
    BOTH(5, ProfilerDisabled, PROFILER_DISABLED),
    RUNTIME(9, InvalidConfiguration),
    RUNTIME(12, InvalidPitchValue),
    RUNTIME(13, InvalidSymbol),
    RUNTIME(18, InvalidTexture),
    RUNTIME(19, InvalidTextureBinding),
    RUNTIME(20, InvalidChannelDescriptor),
    RUNTIME(21, InvalidMemcpyDirection),
    RUNTIME(26, InvalidFilterSetting),
    RUNTIME(27, InvalidNormSetting),
    BOTH(34, StubLibrary, STUB_LIBRARY),
    RUNTIME(35, InsufficientDriver),
    BOTH(36, CallRequiresNewerDriver, CALL_REQUIRES_NEWER_DRIVER),
    RUNTIME(37, InvalidSurface),
    RUNTIME(43, DuplicateVariableName),
    RUNTIME(44, DuplicateTextureName),
    RUNTIME(45, DuplicateSurfaceName),
    BOTH(46, DevicesUnavailable, DEVICE_UNAVAILABLE),
    RUNTIME(49, IncompatibleDriverContext),
    RUNTIME(52, MissingConfiguration),
    RUNTIME(65, LaunchMaxDepthExceeded),
    RUNTIME(66, LaunchFileScopedTex),
    RUNTIME(67, LaunchFileScopedSurf),
    RUNTIME(68, SyncDepthExceeded),
    RUNTIME(69, LaunchPendingCountExceeded),
    RUNTIME(98, InvalidDeviceFunction),
    BOTH(100, NoDevice, NO_DEVICE),
    BOTH(101, InvalidDevice, INVALID_DEVICE),
    BOTH(102, DeviceNotLicensed, DEVICE_NOT_LICENSED),
    RUNTIME(103, SoftwareValidityNotEstablished),
    RUNTIME(127, StartupFailure),
    BOTH(200, InvalidKernelImage, INVALID_IMAGE),
    BOTH(201, DeviceUninitialized, INVALID_CONTEXT),
    BOTH(205, MapBufferObjectFailed, MAP_FAILED),
    BOTH(206, UnmapBufferObjectFailed, UNMAP_FAILED),
    BOTH(207, ArrayIsMapped, ARRAY_IS_MAPPED),
    BOTH(208, AlreadyMapped, ALREADY_MAPPED),
    BOTH(209, NoKernelImageForDevice, NO_BINARY_FOR_GPU),
    BOTH(210, AlreadyAcquired, ALREADY_ACQUIRED),
    BOTH(211, NotMapped, NOT_MAPPED),
    BOTH(212, NotMappedAsArray, NOT_MAPPED_AS_ARRAY),
    BOTH(213, NotMappedAsPointer, NOT_MAPPED_AS_POINTER),
    BOTH(214, ECCUncorrectable, ECC_UNCORRECTABLE),
    BOTH(215, UnsupportedLimit, UNSUPPORTED_LIMIT),
    BOTH(216, DeviceAlreadyInUse, CONTEXT_ALREADY_IN_USE),
    BOTH(217, PeerAccessUnsupported, PEER_ACCESS_UNSUPPORTED),
    BOTH(218, InvalidPtx, INVALID_PTX),
    BOTH(219, InvalidGraphicsContext, INVALID_GRAPHICS_CONTEXT),
    BOTH(220, NvlinkUncorrectable, NVLINK_UNCORRECTABLE),
    BOTH(221, JitCompilerNotFound, JIT_COMPILER_NOT_FOUND),
    BOTH(222, UnsupportedPtxVersion, UNSUPPORTED_PTX_VERSION),
    BOTH(223, JitCompilationDisabled, JIT_COMPILATION_DISABLED),
    BOTH(224, UnsupportedExecAffinity, UNSUPPORTED_EXEC_AFFINITY),
    BOTH(225, UnsupportedDevSideSync, UNSUPPORTED_DEVSIDE_SYNC),
    BOTH(226, Contained, CONTAINED),
    BOTH(300, InvalidSource, INVALID_SOURCE),
    BOTH(301, FileNotFound, FILE_NOT_FOUND),
    BOTH(302, SharedObjectSymbolNotFound, SHARED_OBJECT_SYMBOL_NOT_FOUND),
    BOTH(303, SharedObjectInitFailed, SHARED_OBJECT_INIT_FAILED),
    BOTH(304, OperatingSystem, OPERATING_SYSTEM),
    BOTH(400, InvalidResourceHandle, INVALID_HANDLE),
    BOTH(401, IllegalState, ILLEGAL_STATE),
    BOTH(402, LossyQuery, LOSSY_QUERY),
    BOTH(500, SymbolNotFound, NOT_FOUND),
    BOTH(600, NotReady, NOT_READY),
    BOTH(700, IllegalAddress, ILLEGAL_ADDRESS),
    BOTH(701, LaunchOutOfResources, LAUNCH_OUT_OF_RESOURCES),
    BOTH(702, LaunchTimeout, LAUNCH_TIMEOUT),
    BOTH(703, LaunchIncompatibleTexturing, LAUNCH_INCOMPATIBLE_TEXTURING),
    BOTH(704, PeerAccessAlreadyEnabled, PEER_ACCESS_ALREADY_ENABLED),
    BOTH(705, PeerAccessNotEnabled, PEER_ACCESS_NOT_ENABLED),
    BOTH(708, SetOnActiveProcess, PRIMARY_CONTEXT_ACTIVE),
    BOTH(709, ContextIsDestroyed, CONTEXT_IS_DESTROYED),
    BOTH(710, Assert, ASSERT),
    BOTH(711, TooManyPeers, TOO_MANY_PEERS),
    BOTH(712, HostMemoryAlreadyRegistered, HOST_MEMORY_ALREADY_REGISTERED),
    BOTH(713, HostMemoryNotRegistered, HOST_MEMORY_NOT_REGISTERED),
    BOTH(714, HardwareStackError, HARDWARE_STACK_ERROR),
    BOTH(715, IllegalInstruction, ILLEGAL_INSTRUCTION),
    BOTH(716, MisalignedAddress, MISALIGNED_ADDRESS),
    BOTH(717, InvalidAddressSpace, INVALID_ADDRESS_SPACE),
    BOTH(718, InvalidPc, INVALID_PC),
    BOTH(719, LaunchFailure, LAUNCH_FAILED),
    BOTH(720, CooperativeLaunchTooLarge, COOPERATIVE_LAUNCH_TOO_LARGE),
    BOTH(721, TensorMemoryLeak, TENSOR_MEMORY_LEAK),
    BOTH(800, NotPermitted, NOT_PERMITTED),
    BOTH(801, NotSupported, NOT_SUPPORTED),
    BOTH(802, SystemNotReady, SYSTEM_NOT_READY),
    BOTH(803, SystemDriverMismatch, SYSTEM_DRIVER_MISMATCH),
    BOTH(804, CompatNotSupportedOnDevice, COMPAT_NOT_SUPPORTED_ON_DEVICE),
    BOTH(805, MpsConnectionFailed, MPS_CONNECTION_FAILED),
    BOTH(806, MpsRpcFailure, MPS_RPC_FAILURE),
    BOTH(807, MpsServerNotReady, MPS_SERVER_NOT_READY),
    BOTH(808, MpsMaxClientsReached, MPS_MAX_CLIENTS_REACHED),
    BOTH(809, MpsMaxConnectionsReached, MPS_MAX_CONNECTIONS_REACHED),
    BOTH(810, MpsClientTerminated, MPS_CLIENT_TERMINATED),
    BOTH(811, CdpNotSupported, CDP_NOT_SUPPORTED),
    BOTH(812, CdpVersionMismatch, CDP_VERSION_MISMATCH),
    BOTH(900, StreamCaptureUnsupported, STREAM_CAPTURE_UNSUPPORTED),
    BOTH(901, StreamCaptureInvalidated, STREAM_CAPTURE_INVALIDATED),
    BOTH(902, StreamCaptureMerge, STREAM_CAPTURE_MERGE),
    BOTH(903, StreamCaptureUnmatched, STREAM_CAPTURE_UNMATCHED),
    BOTH(904, StreamCaptureUnjoined, STREAM_CAPTURE_UNJOINED),
    BOTH(905, StreamCaptureIsolation, STREAM_CAPTURE_ISOLATION),
    BOTH(906, StreamCaptureImplicit, STREAM_CAPTURE_IMPLICIT),
    BOTH(907, CapturedEvent, CAPTURED_EVENT),
    BOTH(908, StreamCaptureWrongThread, STREAM_CAPTURE_WRONG_THREAD),
    BOTH(909, Timeout, TIMEOUT),
    BOTH(910, GraphExecUpdateFailure, GRAPH_EXEC_UPDATE_FAILURE),
    BOTH(911, ExternalDevice, EXTERNAL_DEVICE),
    BOTH(912, InvalidClusterSize, INVALID_CLUSTER_SIZE),
    BOTH(913, FunctionNotLoaded, FUNCTION_NOT_LOADED),
    BOTH(914, InvalidResourceType, INVALID_RESOURCE_TYPE),
    BOTH(915, InvalidResourceConfiguration, INVALID_RESOURCE_CONFIGURATION),
    BOTH(999, Unknown, UNKNOWN),
    {0},
};
// clang-format on

static const Names *find(int32_t status)
{
    const Names *row = names;
    while (row->status && row->status != status)
        row++;
    return row;
}

const char *ldc_cuda_name_status(const LdcFunction *function, int32_t status)
{
    // The runtime's functions have the prefix "cuda", and the driver's "cu".
    return g_str_has_prefix(function->name, "cuda") ? find(status)->runtime : find(status)->driver;
}

void ldc_cuda_list_statuses(GPtrArray *list)
{
    for (const Names *row = names; row->status; row++) {
        if (row->runtime)
            g_ptr_array_add(list, (void *)row->runtime);
        if (row->driver)
            g_ptr_array_add(list, (void *)row->driver);
    }
}

const LdcCudaMeaning *ldc_cuda_find_meaning(int32_t status)
{
    static const LdcCudaMeaning statuses[] = {
        {1, LDC_FAILURE_REFUSAL, "an argument has a value that this function does not take"},
        {2, LDC_FAILURE_REFUSAL, "there is not enough free memory"},
        {9, LDC_FAILURE_REFUSAL, "the device does not support this grid, block or shared memory"},
        {34, LDC_FAILURE_ANSWER, "only the stub of the driver's library was found"},
        {35, LDC_FAILURE_ANSWER, "the driver is missing, or older than the runtime"},
        {100, LDC_FAILURE_ANSWER, "there is no CUDA device"},
        {101, LDC_FAILURE_REFUSAL, "there is no such device"},
        {209, LDC_FAILURE_REFUSAL, "the program has no code for this device's architecture"},
        {214, LDC_FAILURE_STICKY, "the device's memory has an error that could not be corrected"},
        {222, LDC_FAILURE_REFUSAL, "the PTX is newer than the driver"},
        {226, LDC_FAILURE_STICKY, "the device had a fault, which it contained"},
        {400, LDC_FAILURE_REFUSAL, "a stream, event or other handle is not valid"},
        {700, LDC_FAILURE_STICKY, "a kernel used an address that is not valid"},
        {701, LDC_FAILURE_REFUSAL,
         "the block needs more registers or other resources than the device has"},
        {702, LDC_FAILURE_STICKY, "a kernel ran longer than the device allows"},
        {704, LDC_FAILURE_ANSWER, "access to the peer is enabled already"},
        {710, LDC_FAILURE_STICKY, "an assertion in a kernel failed"},
        {714, LDC_FAILURE_STICKY, "a kernel overflowed or damaged its stack"},
        {715, LDC_FAILURE_STICKY, "a kernel met an illegal instruction"},
        {716, LDC_FAILURE_STICKY, "a kernel used an address that is not aligned"},
        {717, LDC_FAILURE_STICKY, "a kernel used an address of the wrong address space"},
        {718, LDC_FAILURE_STICKY, "a kernel jumped to an address that is not valid"},
        {719, LDC_FAILURE_STICKY, "a kernel stopped with an exception"},
        {721, LDC_FAILURE_STICKY, "a kernel ended without freeing its tensor memory"},
        {900, LDC_FAILURE_REFUSAL, "this is not allowed while a stream is being captured"},
        {901, LDC_FAILURE_REFUSAL, "an earlier error has spoiled the stream's capture"},
        {0},
    };
    const LdcCudaMeaning *row = statuses;
    while (row->status && row->status != status)
        row++;
    return row;
}
