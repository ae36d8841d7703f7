# A driver and a runtime with which the real shim is tested where there is no card.
enable_language(CXX)
add_library(stand-in-driver SHARED cubins.c digest.cpp driver.c graphs.c kernels.c memory.c)
target_link_libraries(stand-in-driver PRIVATE lz4 zstd)
set_source_files_properties(digest.cpp PROPERTIES COMPILE_OPTIONS "-O1;-w")
set_target_properties(stand-in-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      C_VISIBILITY_PRESET default)
target_link_options(stand-in-driver PRIVATE LINKER:-Bsymbolic)
add_library(stand-in-runtime STATIC runtime.c)
set_target_properties(stand-in-runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(stand-in-pytorch MODULE pytorch.c runtime.c)
set_target_properties(stand-in-pytorch PROPERTIES C_VISIBILITY_PRESET default)
target_link_options(stand-in-pytorch PRIVATE -fno-sanitize=all)
# Only the shim is to be sanitized. The real runtime has symbols, but no source lines.
foreach(target stand-in-driver stand-in-runtime stand-in-pytorch)
  target_compile_options(${target} PRIVATE -fno-sanitize=all -O0 -g0)
endforeach()
target_link_options(stand-in-driver PRIVATE -fno-sanitize=all)

add_library(stand-in-plugin MODULE plugin.c)
set_target_properties(stand-in-plugin PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(stand-in-plugin PRIVATE stand-in-driver)
add_executable(stand-in-host plugin.c)
target_compile_definitions(stand-in-host PRIVATE HOST)
