# What the command shares with the recorder.
add_library(ldchecker-files STATIC common/errors.c common/files.c common/memory.c
            recorder/buffers.c recorder/requests.c)
target_link_libraries(ldchecker-files PUBLIC PkgConfig::GLIB PRIVATE sanitizers)

add_subdirectory(salvage)
add_subdirectory(recorder)
add_subdirectory(replay)

file(GLOB sources CONFIGURE_DEPENDS main.c common/*.c folder/*.c follower/*.c launcher/*.c
     options/*.c reader/*.c replay/*.c replay/cuda/*.c replay/opencl/*.c verbs/*.c)
list(FILTER sources EXCLUDE REGEX
     "/(common/(errors|files|memory)|folder/traces|replay/(capture|compare|element|folder))\\.c$")
add_executable(ldchecker ${sources} salvage/salvage.c salvage/trial.c
               ../analyzer/kernels/frontends/compile/opencl_c/options.c)
target_link_libraries(ldchecker PRIVATE ldchecker-replay-common ldchecker-traces)
target_compile_definitions(ldchecker PRIVATE LDCHECKER_PRIVATE_DIR="${LDCHECKER_PRIVATE_DIR}")
target_link_libraries(ldchecker PRIVATE ldchecker-files ldchecker-analyzer PkgConfig::BABELTRACE
                      PkgConfig::JSON sanitizers)
set_target_properties(ldchecker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(ldchecker ldchecker-recorder ldchecker-replay-opencl signal-witness)
install(TARGETS ldchecker DESTINATION bin)

add_executable(signal-witness launcher/witness/main.c)
set_target_properties(signal-witness PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
install(TARGETS signal-witness DESTINATION ${LDCHECKER_PRIVATE_DIR})

if(LDCHECKER_CUPTI_HEADERS)
  add_executable(ldchecker-trial-cuda doctor/cuda_trial.c ../preload/cuda/driver.c)
  cmake_path(GET CUPTI_LIBRARY PARENT_PATH folder)
  target_compile_definitions(ldchecker-trial-cuda PRIVATE CUPTI_FOLDER="${folder}")
  set_target_properties(ldchecker-trial-cuda PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
  install(TARGETS ldchecker-trial-cuda DESTINATION ${LDCHECKER_PRIVATE_DIR})

  ldchecker_embed(${PROJECT_SOURCE_DIR}/preload/frameworks/pytorch/adapter.cpp
                  ${PROJECT_SOURCE_DIR}/preload/frameworks/pytorch/adapter.h
                  ${PROJECT_SOURCE_DIR}/preload/frameworks/pytorch/idle_operators.h
                  ${PROJECT_SOURCE_DIR}/tracepoints/operators.h)
  add_executable(ldchecker-adapt adapter/main.c)
  target_link_libraries(ldchecker-adapt PRIVATE ldchecker-files sanitizers)
  set_target_properties(ldchecker-adapt PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
  install(TARGETS ldchecker-adapt DESTINATION ${LDCHECKER_PRIVATE_DIR})
  add_dependencies(ldchecker ldchecker-replay-cuda ldchecker-trial-cuda ldchecker-adapt)
endif()
