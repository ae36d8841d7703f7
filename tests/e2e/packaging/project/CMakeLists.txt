# A user's project, for test_cmake_package.py, which puts scale.c beside this file.
cmake_minimum_required(VERSION 3.19)
project(solver C)
enable_testing()
find_package(ldchecker 1.0 REQUIRED)

add_compile_options(-g "-fdebug-prefix-map=${PROJECT_SOURCE_DIR}/=")
add_executable(scale scale.c)
target_link_libraries(scale OpenCL)
add_executable(status status.c)
target_link_libraries(status ldchecker::marks)
target_compile_options(status PRIVATE -include ldchecker.h)

ldchecker_add_test(NAME faulty COMMAND scale SARIF sarif/faulty.sarif)
ldchecker_add_test(NAME faulty-without-log COMMAND scale)
ldchecker_add_test(NAME suppressed COMMAND scale SUPPRESS known.supp
                   OPTIONS --timing --notes SARIF sarif/suppressed.sarif)
ldchecker_add_test(NAME failing COMMAND status 3 SARIF sarif/failing.sarif)
ldchecker_add_test(NAME skipped COMMAND status 77)
set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)
ldchecker_add_test(NAME missing COMMAND no-such-program SARIF sarif/missing.sarif)
ldchecker_add_test(NAME unwritable-log COMMAND status 0 SARIF CMakeCache.txt/log.sarif)
ldchecker_add_test(NAME "../odd name" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                   COMMAND status 0 "" "a;b" "$HOME \"c\"" $<TARGET_FILE_NAME:scale>)
