ldchecker_unit_test(signature SOURCES signature.c ${PROJECT_SOURCE_DIR}/preload/opencl/signature.c)
ldchecker_unit_test(symbols-shortened SOURCES symbols.c ${PROJECT_SOURCE_DIR}/preload/cuda/symbols.c)
ldchecker_unit_test(spans SOURCES spans.c ${PROJECT_SOURCE_DIR}/preload/spans.c
                    ${PROJECT_SOURCE_DIR}/preload/lock.c ${PROJECT_SOURCE_DIR}/preload/isolation.c)
ldchecker_unit_test(macros SOURCES macros.c ${PROJECT_SOURCE_DIR}/preload/opencl/macros.c
                    LIBRARIES PkgConfig::GLIB)
ldchecker_unit_test(store SOURCES store.c ${PROJECT_SOURCE_DIR}/preload/opencl/store.c
                    ${PROJECT_SOURCE_DIR}/preload/lock.c ${PROJECT_SOURCE_DIR}/preload/isolation.c
                    LIBRARIES PkgConfig::GLIB)
