pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust)

# The preprocessed OpenCL headers are the description of the API that all generated code comes from.
set(generated ${PROJECT_BINARY_DIR}/generated/tracepoints)
set(OPENCL_DECLARATIONS ${generated}/opencl.i PARENT_SCOPE)
add_custom_command(
  OUTPUT ${generated}/opencl.i ${generated}/opencl_functions.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${CMAKE_C_COMPILER} -E -P -dD -x c ${CMAKE_CURRENT_SOURCE_DIR}/opencl.h
          -o ${generated}/opencl.i
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/opencl_api.py ${generated}/opencl.i
          ${generated}/opencl_functions.h
  DEPENDS opencl.h opencl_api.py opencl_extensions.txt
  VERBATIM)
add_custom_command(
  OUTPUT ${generated}/cuda_functions.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cuda_api.py
          ${CMAKE_CURRENT_SOURCE_DIR}/cuda_functions.txt ${generated}/cuda_functions.h
  DEPENDS cuda_api.py cuda_functions.txt
  VERBATIM)
add_custom_target(traced-functions DEPENDS ${generated}/opencl.i ${generated}/opencl_functions.h
                  ${generated}/cuda_functions.h)

add_library(ldchecker-provider MODULE lttng_internals.c provider.c)
add_dependencies(ldchecker-provider traced-functions)
target_link_libraries(ldchecker-provider PRIVATE PkgConfig::LTTNG_UST)
target_compile_options(ldchecker-provider PRIVATE -fno-plt)
target_link_options(ldchecker-provider PRIVATE LINKER:-z,nodelete)
set_target_properties(ldchecker-provider PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${LDCHECKER_PRIVATE_OUTPUT})
install(TARGETS ldchecker-provider DESTINATION ${LDCHECKER_PRIVATE_DIR})
