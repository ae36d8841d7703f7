ldchecker_unit_test(buffers SOURCES test_buffers.c ${PROJECT_SOURCE_DIR}/cli/recorder/buffers.c)
