# Chooses the LLVM with which kernels are analyzed. Its version is decided nowhere else.
#
# Sets LLVM_VERSION and LLVM_CLANG, the name by which the Clang of that version is found on the PATH
# at run time. Where LLVM's headers are installed, it also sets LLVM_INCLUDE_DIR, LLVM_LIBRARY_DIR
# and LLVM_LIBRARY. The code reads the choice from generated/llvm.h, and scripts from llvm.json.
set(LDCHECKER_LLVM_VERSION "" CACHE STRING
    "LLVM's major version. If empty, the system's default, or else the oldest that serves")
set(LLVM_OLDEST 18)

# LLVM's own CMake package needs a C++ compiler and every LLVM tool; llvm-config needs neither.
function(ldchecker_find_llvm)
  set(names llvm-config)
  foreach(version RANGE ${LLVM_OLDEST} 99)
    list(APPEND names llvm-config-${version})
  endforeach()
  foreach(name ${names})
    unset(config)
    find_program(config ${name} NO_CACHE)
    if(NOT config)
      continue()
    endif()
    execute_process(COMMAND ${config} --version --includedir --libdir OUTPUT_VARIABLE answer)
    if(NOT answer MATCHES "^([0-9]+)[^\n]*\n([^\n]+)\n([^\n]+)")
      continue()
    endif()
    set(version ${CMAKE_MATCH_1})
    if(version GREATER_EQUAL LLVM_OLDEST AND EXISTS ${CMAKE_MATCH_2}/llvm-c/Core.h AND
       (NOT LDCHECKER_LLVM_VERSION OR version EQUAL LDCHECKER_LLVM_VERSION))
      find_library(library LLVM-${version} PATHS ${CMAKE_MATCH_3} NO_DEFAULT_PATH NO_CACHE REQUIRED)
      set(LLVM_VERSION ${version} PARENT_SCOPE)
      set(LLVM_INCLUDE_DIR ${CMAKE_MATCH_2} PARENT_SCOPE)
      set(LLVM_LIBRARY_DIR ${CMAKE_MATCH_3} PARENT_SCOPE)
      set(LLVM_LIBRARY ${library} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

ldchecker_find_llvm()
if(LLVM_VERSION)
  message(STATUS "Kernels will be analyzed with LLVM ${LLVM_VERSION}")
elseif(LDCHECKER_LLVM_VERSION)
  message(FATAL_ERROR "LLVM ${LDCHECKER_LLVM_VERSION} is older than ${LLVM_OLDEST}, or its "
                      "llvm-config or headers are missing (llvm-${LDCHECKER_LLVM_VERSION}-dev)")
else()
  message(STATUS "Kernels will not be analyzed: that needs LLVM ${LLVM_OLDEST} or later, with its "
                 "llvm-config and headers")
  set(LLVM_VERSION ${LLVM_OLDEST}) # for the messages that say what is missing
endif()
set(LLVM_CLANG clang-${LLVM_VERSION})

file(CONFIGURE OUTPUT generated/llvm.h CONTENT [[
#define LDC_LLVM_VERSION "@LLVM_VERSION@"
#define LDC_CLANG "@LLVM_CLANG@"
]])
file(CONFIGURE OUTPUT llvm.json CONTENT [[
{"version": @LLVM_VERSION@, "clang": "@LLVM_CLANG@", "libraries": "@LLVM_LIBRARY_DIR@"}
]])
