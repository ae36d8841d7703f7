pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
add_compile_definitions(CMOCKA_DISABLE_DEPRECATION_WARNINGS)

configure_file(packages.txt packages.txt @ONLY)

# ldchecker_unit_test(NAME SOURCES file... LIBRARIES target...)
function(ldchecker_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${TEST_SOURCES})
  target_link_libraries(test-${name} PRIVATE ${TEST_LIBRARIES} PkgConfig::CMOCKA sanitizers)
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

add_subdirectory(analyzer/intake)
add_subdirectory(analyzer/kernels)
add_subdirectory(analyzer/model)
add_subdirectory(analyzer/rules)
add_subdirectory(analyzer/symbols)
add_subdirectory(analyzer/values)
add_subdirectory(analyzer/views)
add_subdirectory(cli)
add_subdirectory(preload)
add_subdirectory(fuzz)
add_subdirectory(benchmarks)

# One ctest entry for each file of end-to-end tests, so that they run side by side.
set(variables LDCHECKER_BUILD=${PROJECT_BINARY_DIR} SKIPPED_TESTS=${PROJECT_BINARY_DIR}/skipped.txt)
file(GLOB end_to_end CONFIGURE_DEPENDS e2e/*/test_*.py)
if(LDCHECKER_SANITIZE)
  list(APPEND end_to_end ${CMAKE_CURRENT_SOURCE_DIR}/e2e/shim/sanitized.py)
endif()
foreach(file ${end_to_end})
  cmake_path(GET file STEM name)
  string(REPLACE "test_" "e2e-" name ${name})
  add_test(NAME ${name} COMMAND pytest-3 -q -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
                       ENVIRONMENT "${variables}")
endforeach()

if(LDCHECKER_CUDA_RELEASE GREATER_EQUAL 13000)
  add_subdirectory(gpu/stand_in)
endif()
