foreach(name order ranges tensors)
  ldchecker_unit_test(${name} SOURCES ${name}.c LIBRARIES ldchecker-analyzer)
endforeach()
