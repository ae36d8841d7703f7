ldchecker_unit_test(fuzz-records SOURCES records.c mutation.c ${PROJECT_SOURCE_DIR}/plugins/schema.c
                    LIBRARIES ldchecker-analyzer)
ldchecker_unit_test(fuzz-texts SOURCES texts.c mutation.c
                    ${PROJECT_SOURCE_DIR}/preload/opencl/sources/headers.c
                    ${PROJECT_SOURCE_DIR}/preload/opencl/sources/macros.c LIBRARIES ldchecker-analyzer)
add_dependencies(test-fuzz-texts ldchecker-preload)
