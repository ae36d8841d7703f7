add_subdirectory(kernels)
add_subdirectory(symbols)

# `explain` and SARIF take their texts from the manual.
set(rules_page ${PROJECT_SOURCE_DIR}/docs/rules.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rules_page})
file(READ ${rules_page} page_bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," page_bytes ${page_bytes})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/analyzer/rules_page.h CONTENT "${page_bytes}\n")

file(GLOB sources CONFIGURE_DEPENDS model/*.c rules/*.c views/*.c)
add_library(ldchecker-analyzer STATIC text.c ${sources})
target_link_libraries(ldchecker-analyzer
                      PUBLIC ldchecker-kernels ldchecker-symbols PkgConfig::GLIB PkgConfig::JSON
                      PRIVATE m sanitizers)
