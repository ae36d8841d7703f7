ldchecker_unit_test(values SOURCES print.c LIBRARIES ldchecker-values)
ldchecker_unit_test(values-walk SOURCES walk.c LIBRARIES ldchecker-values)
ldchecker_unit_test(narrow-floats SOURCES narrow_floats.c LIBRARIES ldchecker-values m)
