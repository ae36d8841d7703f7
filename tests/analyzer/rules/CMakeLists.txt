ldchecker_unit_test(races SOURCES races.c script.c LIBRARIES ldchecker-analyzer)
ldchecker_unit_test(losses SOURCES losses.c script.c LIBRARIES ldchecker-analyzer)
ldchecker_unit_test(growth SOURCES growth.c script.c LIBRARIES ldchecker-analyzer)
ldchecker_unit_test(failures SOURCES failures.c script.c LIBRARIES ldchecker-analyzer)
