if(NOT LLVM_LIBRARY)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(ldchecker-compile ${sources} ../../graph.c ../subprocess.c)
target_include_directories(ldchecker-compile SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
target_link_libraries(ldchecker-compile
  PRIVATE ${LLVM_LIBRARY} PkgConfig::GLIB PkgConfig::JSON sanitizers)
set_target_properties(ldchecker-compile
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
install(TARGETS ldchecker-compile RUNTIME DESTINATION ${LDCHECKER_PRIVATE_DIR})
