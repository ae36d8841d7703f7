"""The LLVM that the build has chosen."""
from conftest import read_llvm

LLVM = read_llvm()
LLVM_VERSION, CLANG = LLVM["version"], LLVM["clang"]
CLANG_HEADERS = f"{LLVM['libraries']}/clang/{LLVM_VERSION}/include"
# The offload runtime is in no folder that the dynamic linker searches.
OFFLOAD = ("-fopenmp-targets=x86_64-pc-linux-gnu", f"-Wl,-rpath,{LLVM['libraries']}")
