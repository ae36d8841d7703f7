ldchecker_unit_test(values SOURCES print.c LIBRARIES ldchecker-values)
