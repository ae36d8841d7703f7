set(generated ${PROJECT_BINARY_DIR}/generated/preload/opencl)
add_custom_command(
  OUTPUT ${generated}/wrappers.h ${generated}/wrappers.c
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tracepoints
          $<TARGET_FILE:Python3::Interpreter> -B
          ${CMAKE_CURRENT_SOURCE_DIR}/opencl/generate_wrappers.py ${OPENCL_DECLARATIONS}
          ${generated}
  DEPENDS opencl/generate_wrappers.py opencl-functions ${OPENCL_DECLARATIONS}
  VERBATIM)

add_library(ldchecker-preload MODULE
  budget.c endings.c lock.c peek.c rank.c recorder.c registry.c ring.c settings.c sites.c
  opencl/binaries.c opencl/builds.c opencl/call.c opencl/callbacks.c opencl/commands.c opencl/contexts.c
  opencl/details.c opencl/devices.c opencl/events.c opencl/extensions.c opencl/headers.c
  opencl/host_samples.c opencl/kernels.c opencl/launches.c opencl/maps.c opencl/memory.c
  opencl/objects.c opencl/probes.c opencl/programs.c opencl/queues.c opencl/routes.c
  opencl/sample_pool.c opencl/sampler.c opencl/svm.c opencl/transfers.c
  debug.c descriptors.c imports.c sanitizers.c stops.c opencl/dispatch.c opencl/watch.c
  ${generated}/wrappers.h ${generated}/wrappers.c)
add_dependencies(ldchecker-preload ldchecker-provider)
# The shim is optimized in every build type: dlsym() must leave by a tail call.
target_compile_options(ldchecker-preload PRIVATE -O2 -ftls-model=initial-exec)
target_link_options(ldchecker-preload PRIVATE LINKER:-z,nodelete,-z,defs,-Bsymbolic-functions)
set_target_properties(ldchecker-preload PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})

add_executable(ldchecker-trial trial.c opencl/dispatch.c)
add_dependencies(ldchecker-trial opencl-functions)
set_target_properties(ldchecker-trial PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})

install(TARGETS ldchecker-preload ldchecker-trial DESTINATION ${LDCHECKER_PRIVATE_DIR})
