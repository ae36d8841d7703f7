file(GLOB sources CONFIGURE_DEPENDS *.c evaluate/*.c checks/*.c simulate/*.c frontends/*.c
     frontends/cuda/*.c)
add_library(ldchecker-kernels STATIC ${sources})
pkg_check_modules(UNPACK REQUIRED IMPORTED_TARGET libzstd liblz4)
find_library(LDCHECKER_IBERTY_LIBRARY iberty REQUIRED)
target_link_libraries(ldchecker-kernels PUBLIC ldchecker-values PkgConfig::GLIB
  PRIVATE PkgConfig::JSON PkgConfig::UNPACK ${LDCHECKER_IBERTY_LIBRARY} m sanitizers)

add_subdirectory(frontends/compile)
