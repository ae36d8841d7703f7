ldchecker_unit_test(signature SOURCES signature.c ${PROJECT_SOURCE_DIR}/preload/opencl/sources/signature.c)
ldchecker_unit_test(symbols-shortened SOURCES symbols.c ${PROJECT_SOURCE_DIR}/preload/cuda/symbols.c)
ldchecker_unit_test(spans SOURCES spans.c ${PROJECT_SOURCE_DIR}/preload/core/spans.c
                    ${PROJECT_SOURCE_DIR}/preload/core/lock.c ${PROJECT_SOURCE_DIR}/preload/core/isolation.c)
ldchecker_unit_test(macros SOURCES macros.c ${PROJECT_SOURCE_DIR}/preload/opencl/sources/macros.c
                    LIBRARIES PkgConfig::GLIB)
ldchecker_unit_test(store SOURCES store.c ${PROJECT_SOURCE_DIR}/preload/opencl/sources/store.c
                    ${PROJECT_SOURCE_DIR}/preload/core/lock.c ${PROJECT_SOURCE_DIR}/preload/core/isolation.c
                    LIBRARIES PkgConfig::GLIB)
ldchecker_unit_test(offload-tables SOURCES tables.c ${PROJECT_SOURCE_DIR}/preload/openmp/tables.c
                    ${PROJECT_SOURCE_DIR}/preload/core/lock.c
                    ${PROJECT_SOURCE_DIR}/preload/core/isolation.c)
ldchecker_unit_test(sycl-names SOURCES sycl_names.c ${PROJECT_SOURCE_DIR}/preload/opencl/sources/sycl_names.c)
