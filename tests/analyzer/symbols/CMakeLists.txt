ldchecker_unit_test(symbols SOURCES test_symbols.c LIBRARIES ldchecker-symbols ldchecker-files)
target_compile_definitions(test-symbols PRIVATE SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
