# What the command and a runner share.
set(common capture.c compare.c element.c folder.c)
set(runner ${common} ../common/errors.c ../common/files.c runner/main.c
           ${PROJECT_SOURCE_DIR}/analyzer/values/values.c)
add_library(ldchecker-replay-common STATIC ${common})
target_link_libraries(ldchecker-replay-common PUBLIC ldchecker-files ldchecker-values PkgConfig::JSON m
                      PRIVATE sanitizers)

# Only the runner links OpenCL. It has no sanitizers: a driver's crashes and leaks are not ours.
add_executable(ldchecker-replay-opencl ${runner} runner/opencl.c runner/opencl_status.c
               runner/opencl_arguments.c runner/opencl_build.c runner/opencl_device.c)
add_dependencies(ldchecker-replay-opencl traced-functions)
target_link_libraries(ldchecker-replay-opencl PRIVATE PkgConfig::GLIB PkgConfig::JSON OpenCL m)
set_target_properties(ldchecker-replay-opencl PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
install(TARGETS ldchecker-replay-opencl DESTINATION ${LDCHECKER_PRIVATE_DIR})

# It loads the driver at run time, so it starts, and says so, where there is none.
if(LDCHECKER_CUPTI_HEADERS)
  add_executable(ldchecker-replay-cuda ${runner} runner/cuda.c
                 runner/cuda_device.c runner/cuda_module.c)
  target_link_libraries(ldchecker-replay-cuda PRIVATE PkgConfig::GLIB PkgConfig::JSON m)
  set_target_properties(ldchecker-replay-cuda PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
  install(TARGETS ldchecker-replay-cuda DESTINATION ${LDCHECKER_PRIVATE_DIR})
endif()
