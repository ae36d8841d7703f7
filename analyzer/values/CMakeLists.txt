file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ldchecker-values STATIC ${sources})
target_link_libraries(ldchecker-values PUBLIC PkgConfig::GLIB PkgConfig::JSON PRIVATE m sanitizers)
