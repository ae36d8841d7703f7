ldchecker_unit_test(extract SOURCES extract.c ../rules/script.c LIBRARIES ldchecker-analyzer)
