add_library(ldchecker-files STATIC files.c recorder/buffers.c recorder/requests.c)
target_link_libraries(ldchecker-files PUBLIC PkgConfig::GLIB PRIVATE sanitizers)

add_subdirectory(salvage)
add_subdirectory(recorder)

add_executable(ldchecker check.c checking.c explain.c folder.c graph.c job.c layout.c main.c manifest.c
               messages.c options.c path.c program.c reading.c record.c recorder.c recording.c run.c
               ring_option.c show.c sites.c snapshot.c)
target_sources(ldchecker PRIVATE child.c doctor.c)
target_sources(ldchecker PRIVATE live.c)
target_sources(ldchecker PRIVATE salvage/salvage.c salvage/trial.c)
target_link_libraries(ldchecker PRIVATE ldchecker-traces)
target_compile_definitions(ldchecker PRIVATE LDCHECKER_PRIVATE_DIR="${LDCHECKER_PRIVATE_DIR}")
target_link_libraries(ldchecker PRIVATE ldchecker-files ldchecker-analyzer PkgConfig::BABELTRACE
                      PkgConfig::JSON sanitizers)
set_target_properties(ldchecker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(ldchecker ldchecker-recorder)
install(TARGETS ldchecker DESTINATION bin)
