set(generated ${PROJECT_BINARY_DIR}/generated/preload/opencl)
set(wrappers ${generated}/wrappers.h ${generated}/wrappers.c ${generated}/forwarding.c)
add_custom_command(
  OUTPUT ${wrappers}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tracepoints
          $<TARGET_FILE:Python3::Interpreter> -B
          ${CMAKE_CURRENT_SOURCE_DIR}/opencl/entry/generate_wrappers.py ${OPENCL_DECLARATIONS}
          ${generated}
  DEPENDS opencl/entry/generate_wrappers.py traced-functions ${OPENCL_DECLARATIONS}
          ${PROJECT_SOURCE_DIR}/tracepoints/opencl_extensions.txt
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS core/*.c process/*.c watch/*.c opencl/*.c opencl/*/*.c)
# These two folders are a library and a program of their own.
list(FILTER sources EXCLUDE REGEX "/opencl/(layer|trial)/[^/]*$")
if(OMPT_HEADERS)
  file(GLOB openmp CONFIGURE_DEPENDS openmp/*.c openmp/watch/*.c)
  list(APPEND sources ${openmp})
endif()
file(GLOB kernels CONFIGURE_DEPENDS opencl/*/*.cl)
ldchecker_embed(${kernels})
add_custom_target(opencl-wrappers DEPENDS ${wrappers})

# ldchecker_shim(NAME compile-option...) makes a shim without its CUDA part.
function(ldchecker_shim name)
  add_library(${name} MODULE ${sources} ${wrappers})
  add_dependencies(${name} opencl-wrappers ldchecker-provider ldchecker-layer)
  # dlsym() must leave by a tail call. There are clean-ups for a thread that is cancelled in the
  # driver.
  target_compile_options(${name} PRIVATE ${ARGN} -foptimize-sibling-calls -fexceptions
                         -ftls-model=initial-exec -fno-plt)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete,-z,defs,-Bsymbolic-functions)
endfunction()

# The shim is optimized in every build type.
ldchecker_shim(ldchecker-preload -O2)
set_target_properties(ldchecker-preload PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})

add_library(ldchecker-layer MODULE opencl/layer/layer.c)
target_link_options(ldchecker-layer PRIVATE LINKER:-z,defs,-Bsymbolic-functions)
set_target_properties(ldchecker-layer PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})

# The shims of tests/e2e/shim/sanitized.py. Each finds the provider and the layer beside itself.
function(ldchecker_sanitized_shim name sanitizers)
  ldchecker_shim(shim-${name} -O1 -fsanitize=${sanitizers} -fno-sanitize-recover=all ${ARGN})
  target_link_options(shim-${name} PRIVATE -fsanitize=${sanitizers})
  set(folder ${PROJECT_BINARY_DIR}/tests/preload/${name})
  # The linter is to see each source once, with the real shim's options.
  set_target_properties(shim-${name} PROPERTIES OUTPUT_NAME ldchecker-preload
                        EXPORT_COMPILE_COMMANDS OFF
                        LIBRARY_OUTPUT_DIRECTORY ${folder}
                        EXCLUDE_FROM_ALL $<NOT:$<BOOL:${LDCHECKER_SANITIZE}>>)
  add_custom_command(TARGET shim-${name} POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E copy
                     $<TARGET_FILE:ldchecker-provider> $<TARGET_FILE:ldchecker-layer> ${folder})
endfunction()
if(LDCHECKER_TESTS)
  ldchecker_sanitized_shim(address address,undefined)
  # ThreadSanitizer does not model a fence, and GCC warns of each.
  ldchecker_sanitized_shim(thread thread -Wno-tsan)
endif()

if(LDCHECKER_CUPTI_HEADERS)
  set(generated ${PROJECT_BINARY_DIR}/generated/preload/cuda)
  # PTX, for the driver to compile for whichever card there is.
  add_custom_command(
    OUTPUT ${generated}/sampler.ptx.h
    COMMAND ${LDCHECKER_NVCC} -ptx -arch=compute_75 -I${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/cuda/sampling/sampler.cu -o ${generated}/sampler.ptx
    COMMAND sh -c "od -An -v -tu1 sampler.ptx | sed 's/[0-9]\\+/&,/g' >sampler.ptx.h"
    WORKING_DIRECTORY ${generated}
    DEPENDS cuda/sampling/sampler.cu cuda/sampling/slots.h
            ${PROJECT_SOURCE_DIR}/tracepoints/digest.h
            ${PROJECT_SOURCE_DIR}/tracepoints/narrow_floats.h
    VERBATIM)
  file(MAKE_DIRECTORY ${generated})
  add_custom_target(cuda-sampler DEPENDS ${generated}/sampler.ptx.h)
  file(GLOB sources CONFIGURE_DEPENDS frameworks/*.c cuda/*.c cuda/*/*.c)
  cmake_path(GET CUPTI_LIBRARY PARENT_PATH folder)
  foreach(shim ldchecker-preload shim-address shim-thread)
    if(TARGET ${shim})
      add_dependencies(${shim} cuda-sampler)
      target_sources(${shim} PRIVATE ${sources})
      target_compile_definitions(${shim} PRIVATE CUPTI_FOLDER="${folder}")
    endif()
  endforeach()
endif()

add_executable(ldchecker-trial opencl/trial/trial.c opencl/entry/dispatch.c)
add_dependencies(ldchecker-trial traced-functions)
set_target_properties(ldchecker-trial PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})

install(TARGETS ldchecker-preload ldchecker-layer ldchecker-trial
        DESTINATION ${LDCHECKER_PRIVATE_DIR})
