# What reads a trace's files without Babeltrace2.
add_library(ldchecker-traces STATIC ../folder/traces.c ctf1.c ctf2.c layouts.c metadata.c seal.c
            stream.c tails.c torn.c)
target_link_libraries(ldchecker-traces PUBLIC ldchecker-files PRIVATE PkgConfig::JSON sanitizers)
