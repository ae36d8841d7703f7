# The workloads of benchmark.py. They are traced, so never sanitized.
pkg_check_modules(OPENCL_LOADER REQUIRED IMPORTED_TARGET OpenCL)
pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust)
find_package(Threads REQUIRED)

foreach(name bandwidth command_buffer empty floor gemm peak storm strain)
  add_executable(benchmark-${name} ${name}.c)
  set_target_properties(benchmark-${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
target_link_libraries(benchmark-bandwidth PRIVATE PkgConfig::OPENCL_LOADER)
target_link_libraries(benchmark-command_buffer PRIVATE PkgConfig::OPENCL_LOADER)
target_link_libraries(benchmark-empty PRIVATE PkgConfig::OPENCL_LOADER)
target_link_libraries(benchmark-gemm PRIVATE PkgConfig::OPENCL_LOADER)
target_link_libraries(benchmark-floor PRIVATE PkgConfig::LTTNG_UST)
add_dependencies(benchmark-floor traced-functions)
target_link_libraries(benchmark-strain PRIVATE PkgConfig::OPENCL_LOADER)
target_link_libraries(benchmark-storm PRIVATE PkgConfig::OPENCL_LOADER Threads::Threads)

# Only LLVM's runtime tells a tool of tasks.
if(OMPT_HEADERS)
  add_custom_command(OUTPUT tasks
                     COMMAND ${LLVM_CLANG} -O2 -g -Wall -Wextra -fopenmp
                             ${CMAKE_CURRENT_SOURCE_DIR}/tasks.c -o tasks
                     DEPENDS tasks.c)
  add_custom_target(benchmark-tasks ALL DEPENDS tasks)
endif()
