# Builds the manual's programs, with -g for their source lines.
CFLAGS = -g
OPENCL = scale heat scatter stall
# Debian lets only one version of LLVM have OpenMP's development files. Elsewhere, set LLVM.
LLVM = $(patsubst %/lib/libomp.so,%,$(firstword $(wildcard /usr/lib/llvm-*/lib/libomp.so)))

all: $(OPENCL) diamond offload
$(OPENCL): LDLIBS = -lOpenCL
diamond: diamond.c
	$(LLVM)/bin/clang -g -fopenmp $< -o $@
offload: offload.c
	$(LLVM)/bin/clang -g -fopenmp -fopenmp-targets=$(shell uname -m)-pc-linux-gnu $< -o $@ \
	    -Wl,-rpath,$(LLVM)/lib
