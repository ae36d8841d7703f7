add_subdirectory(kernels)
add_subdirectory(symbols)

file(GLOB sources CONFIGURE_DEPENDS model/*.c rules/*.c views/*.c)
add_library(ldchecker-analyzer STATIC text.c ${sources})
target_link_libraries(ldchecker-analyzer
                      PUBLIC ldchecker-kernels ldchecker-symbols PkgConfig::GLIB PkgConfig::JSON
                      PRIVATE m sanitizers)
