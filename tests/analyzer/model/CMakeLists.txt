foreach(name order ranges)
  ldchecker_unit_test(${name} SOURCES ${name}.c LIBRARIES ldchecker-analyzer)
endforeach()
