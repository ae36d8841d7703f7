add_subdirectory(values)
add_subdirectory(kernels)
add_subdirectory(symbols)
add_subdirectory(views/exports)

# `explain` and SARIF take their texts from the manual.
ldchecker_embed(${PROJECT_SOURCE_DIR}/docs/rules.md)
file(GLOB templates CONFIGURE_DEPENDS apis/*/*.in views/*/*.in views/html/*.html views/html/*.css
     views/html/*.js)
ldchecker_embed(${templates})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS apis/*.c intake/*.c model/*.c rules/*.c views/*.c)
add_library(ldchecker-analyzer STATIC ${sources})
add_dependencies(ldchecker-analyzer traced-functions)
target_link_libraries(ldchecker-analyzer
                      PUBLIC ldchecker-kernels ldchecker-symbols PkgConfig::GLIB PkgConfig::JSON
                      PRIVATE ldchecker-protobuf m sanitizers)
