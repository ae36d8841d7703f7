"""The LLVM that the build has chosen."""
import json

from conftest import BUILD

CHOICE = json.loads((BUILD / "llvm.json").read_text())
LLVM_VERSION, CLANG = CHOICE["version"], CHOICE["clang"]
CLANG_HEADERS = f"{CHOICE['libraries']}/clang/{LLVM_VERSION}/include"
# The offload runtime is in no folder that the dynamic linker searches.
OFFLOAD = ("-fopenmp-targets=x86_64-pc-linux-gnu", f"-Wl,-rpath,{CHOICE['libraries']}")
