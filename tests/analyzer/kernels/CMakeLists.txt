ldchecker_unit_test(kernels-operators SOURCES operators.c LIBRARIES ldchecker-kernels m)
ldchecker_unit_test(kernels-origins SOURCES origins.c LIBRARIES ldchecker-kernels ldchecker-files)

# The others go through the real helper and Clang.
if(NOT TARGET ldchecker-compile)
  return()
endif()

add_library(kernels-fixture STATIC fixture.c)
target_compile_definitions(kernels-fixture PUBLIC HELPER_DIRECTORY="${LDCHECKER_PRIVATE_OUTPUT}")
target_link_libraries(kernels-fixture PUBLIC ldchecker-kernels PkgConfig::CMOCKA sanitizers)
add_dependencies(kernels-fixture ldchecker-compile)

foreach(name compiler parameters footprints search first_read find_stores simulate
        random_barriers program_binaries)
  ldchecker_unit_test(kernels-${name} SOURCES ${name}.c LIBRARIES kernels-fixture)
endforeach()
ldchecker_unit_test(kernels-slice SOURCES slice.c LIBRARIES kernels-fixture PkgConfig::JSON)
ldchecker_unit_test(kernels-random SOURCES random.c generator.c LIBRARIES kernels-fixture)
ldchecker_unit_test(kernels-cuda SOURCES cuda.c LIBRARIES kernels-fixture zstd lz4)
target_compile_definitions(kernels-fixture PUBLIC CUDA_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}/cuda")

# Prints what kernel analysis costs. Not a test.
add_executable(kernel-costs costs.c)
target_link_libraries(kernel-costs PRIVATE kernels-fixture)
