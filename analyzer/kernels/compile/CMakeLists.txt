# LLVM's own CMake package needs a C++ compiler and every LLVM tool; the C API needs neither.
find_path(LDCHECKER_LLVM_INCLUDE llvm-c/Core.h PATHS /usr/lib/llvm-19/include NO_DEFAULT_PATH)
find_library(LDCHECKER_LLVM_LIBRARY LLVM-19 HINTS /usr/lib/llvm-19/lib)
if(NOT LDCHECKER_LLVM_INCLUDE OR NOT LDCHECKER_LLVM_LIBRARY)
  message(STATUS "llvm-19-dev is missing: building without ldchecker-compile, so kernels will not be analyzed")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ptx/*.c)
add_executable(ldchecker-compile ${sources} ../graph.c ../subprocess.c)
target_include_directories(ldchecker-compile SYSTEM PRIVATE ${LDCHECKER_LLVM_INCLUDE})
target_link_libraries(ldchecker-compile
  PRIVATE ${LDCHECKER_LLVM_LIBRARY} PkgConfig::GLIB PkgConfig::JSON sanitizers)
set_target_properties(ldchecker-compile
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
install(TARGETS ldchecker-compile RUNTIME DESTINATION ${LDCHECKER_PRIVATE_DIR})
