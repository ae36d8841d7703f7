foreach(name filter suppressions values)
  ldchecker_unit_test(${name} SOURCES ${name}.c LIBRARIES ldchecker-analyzer)
endforeach()
