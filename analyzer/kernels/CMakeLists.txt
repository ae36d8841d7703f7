add_library(ldchecker-kernels STATIC
  code.c compiler.c emitter.c explorer.c find-access.c first-read.c floats.c flow.c footprints.c
  graph.c layout.c loops.c machine.c memo.c operators.c parameters.c process.c program.c
  questions.c search.c slice.c value.c)
target_link_libraries(ldchecker-kernels PUBLIC PkgConfig::GLIB PRIVATE PkgConfig::JSON m sanitizers)

add_subdirectory(compile)
