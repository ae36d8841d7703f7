pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl)
pkg_check_modules(LTTNG_UST_CTL REQUIRED lttng-ust-ctl)

# Preloaded into LTTng's daemons, so never sanitized.
file(GLOB sources CONFIGURE_DEPENDS interposer/*.c)
add_library(ldchecker-daemon MODULE ${sources})
target_include_directories(ldchecker-daemon PRIVATE ${LTTNG_UST_CTL_INCLUDE_DIRS})

# Apart from ldchecker so that it outlives a killed one, and so that reading needs no LTTng.
add_executable(ldchecker-recorder closing.c daemon.c interposer/identity.c main.c pruning.c ring.c
               session.c status.c wakeup.c watchdog.c)
target_include_directories(ldchecker-recorder PRIVATE ${LTTNG_UST_CTL_INCLUDE_DIRS})
target_link_libraries(ldchecker-recorder PRIVATE ldchecker-traces PkgConfig::LTTNG_CTL sanitizers)
add_dependencies(ldchecker-recorder ldchecker-daemon)

set_target_properties(ldchecker-daemon ldchecker-recorder PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT}
                      RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
install(TARGETS ldchecker-daemon ldchecker-recorder DESTINATION ${LDCHECKER_PRIVATE_DIR})
