add_library(ldchecker-kernels STATIC code.c compiler.c parameters.c process.c search.c)
target_link_libraries(ldchecker-kernels PUBLIC PkgConfig::GLIB PRIVATE PkgConfig::JSON m sanitizers)

add_subdirectory(compile)
