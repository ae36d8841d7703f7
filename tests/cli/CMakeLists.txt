ldchecker_unit_test(buffers SOURCES test_buffers.c ${PROJECT_SOURCE_DIR}/cli/recorder/buffers.c)
ldchecker_unit_test(replay SOURCES test_replay.c ${PROJECT_SOURCE_DIR}/cli/replay/opencl/includes.c
                    LIBRARIES ldchecker-replay-common)
ldchecker_unit_test(sanitizer-log LIBRARIES PkgConfig::GLIB
                    SOURCES test_sanitizer_log.c ${PROJECT_SOURCE_DIR}/cli/replay/cuda/sanitizer_log.c)
target_compile_definitions(test-sanitizer-log PRIVATE LOGS="${CMAKE_CURRENT_SOURCE_DIR}/sanitizer")
ldchecker_unit_test(traces SOURCES test_traces.c LIBRARIES ldchecker-traces)
ldchecker_unit_test(torn SOURCES test_torn.c LIBRARIES ldchecker-traces)
target_compile_definitions(test-torn PRIVATE
                           ARCHIVE="${PROJECT_SOURCE_DIR}/tests/traces/writers.tar.xz")
