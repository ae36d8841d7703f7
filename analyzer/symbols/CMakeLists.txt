pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)

add_library(ldchecker-symbols STATIC debuginfo.c debuginfod.c module.c store.c device_lines.c
            symbols.c variables.c)
target_link_libraries(ldchecker-symbols PUBLIC PkgConfig::GLIB
                      PRIVATE PkgConfig::DW PkgConfig::JSON sanitizers)
