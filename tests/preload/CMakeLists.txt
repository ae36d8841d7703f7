ldchecker_unit_test(signature SOURCES signature.c ${PROJECT_SOURCE_DIR}/preload/opencl/signature.c)
ldchecker_unit_test(symbols-shortened SOURCES symbols.c ${PROJECT_SOURCE_DIR}/preload/cuda/symbols.c)
ldchecker_unit_test(spans SOURCES spans.c ${PROJECT_SOURCE_DIR}/preload/spans.c
                    ${PROJECT_SOURCE_DIR}/preload/lock.c ${PROJECT_SOURCE_DIR}/preload/isolation.c)
