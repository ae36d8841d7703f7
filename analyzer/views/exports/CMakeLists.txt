pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC protoc-c REQUIRED)

set(folder ${PROJECT_BINARY_DIR}/generated/analyzer/views/exports)
file(MAKE_DIRECTORY ${folder})
add_custom_command(OUTPUT ${folder}/trace.pb-c.c ${folder}/trace.pb-c.h
                   COMMAND ${PROTOC} --c_out=${folder} trace.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                   DEPENDS trace.proto)
add_library(ldchecker-protobuf STATIC ${folder}/trace.pb-c.c)
target_link_libraries(ldchecker-protobuf PUBLIC PkgConfig::PROTOBUF)
