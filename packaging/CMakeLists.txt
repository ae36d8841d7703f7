add_subdirectory(cmake)
add_subdirectory(help)
add_subdirectory(pytest)

# The pages keep their places, so that the links between them hold.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md)
install(FILES ${pages} ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/ldchecker)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/ldchecker PATTERN man EXCLUDE)
