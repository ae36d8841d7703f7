ldchecker_unit_test(races SOURCES races.c script.c LIBRARIES ldchecker-analyzer)
ldchecker_unit_test(losses SOURCES losses.c script.c LIBRARIES ldchecker-analyzer)
