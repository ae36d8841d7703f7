# The plugin has a folder of its own, so that an environment can take it and nothing else.
set(folder ${LDCHECKER_PRIVATE_OUTPUT}/python)
file(GLOB modules CONFIGURE_DEPENDS pytest_ldchecker/*.py)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  configure_file(${module} ${folder}/pytest_ldchecker/${name} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT ${folder}/pytest_ldchecker.dist-info/METADATA
     CONTENT "Metadata-Version: 2.1\nName: pytest-ldchecker\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${folder}/pytest_ldchecker.dist-info/entry_points.txt
     CONTENT "[pytest11]\nldchecker = pytest_ldchecker.plugin\n")
install(DIRECTORY ${folder} DESTINATION ${LDCHECKER_PRIVATE_DIR} PATTERN __pycache__ EXCLUDE)

# Python looks in the first of these under /usr, in the second under /usr/local, and in the third
# under ~/.local or in an environment.
set(python python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR})
file(CONFIGURE OUTPUT ldchecker.pth CONTENT "../../../${LDCHECKER_PRIVATE_DIR}/python\n")
foreach(site python3/dist-packages ${python}/dist-packages ${python}/site-packages)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ldchecker.pth DESTINATION lib/${site})
endforeach()
