"""Reads the functions of the OpenCL dispatch table from the preprocessed headers, and those of
extensions from opencl_extensions.txt.

As a program, writes them, the error codes and the constants as C macro lists:
    opencl_api.py DECLARATIONS OUTPUT
"""
import re
import sys
from dataclasses import dataclass
from pathlib import Path

# What a parameter of each type means to a reader of the trace.
KINDS = {
    "cl_context": "CONTEXT",
    "cl_command_queue": "QUEUE",
    "cl_mem": "MEMORY",
    "cl_program": "PROGRAM",
    "cl_kernel": "KERNEL",
    "cl_event": "EVENT",
    "cl_sampler": "SAMPLER",
    "cl_command_buffer_khr": "LIST",
    "cl_device_id": "POINTER",
    "cl_platform_id": "POINTER",
}

# The groups of function_labels.h. A function is in the first whose pattern its name begins with.
GROUPS = {
    "retain": r"clRetain",
    "release": r"clRelease|cl(SVM|Mem|MemBlocking)Free",
    "argument": r"clSetKernelArg",
    "launch": r"clEnqueue(NDRangeKernel|Task)",
    "transfer": r"clEnqueue(SVM)?(Read|Write|Copy|Fill|Memcpy|MemFill|Memset)",
    "map": r"clEnqueue(SVM)?(Map|Unmap)",
    "command": r"clEnqueue",
    "wait": r"clFinish|clWaitForEvents|clSetUserEventStatus",
    "memory": r"clCreateBuffer",
}

# The runs of parameters that opencl_extensions.txt abbreviates.
ABBREVIATIONS = {
    "WAITS": "cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event",
    "RECORDED": "cl_command_buffer_khr command_buffer, cl_command_queue command_queue, "
                "const cl_properties *properties",
    "SYNC_POINTS": "cl_uint num_sync_points_in_wait_list, const cl_uint *sync_point_wait_list, "
                   "cl_uint *sync_point, cl_mutable_command_khr *mutable_handle",
}


@dataclass(frozen=True)
class Parameter:
    declaration: str
    name: str
    type: str

    @property
    def kind(self) -> str:
        return KINDS.get(self.type, "POINTER" if "*" in self.type else "NUMBER")


@dataclass(frozen=True)
class Function:
    name: str
    result: str
    parameters: list[Parameter]
    is_extension: bool = False


def split_parameters(text: str) -> list[str]:
    """Splits at the commas that are not inside a callback's own parameter list."""
    return [part.strip() for part in re.findall(r"(?:[^,()]|\([^()]*\))+", text)]


def parse_parameter(declaration: str) -> Parameter:
    if callback := re.search(r"\(\s*\*\s*(\w+)\s*\)", declaration):
        return Parameter(declaration, callback[1], "callback *")
    match = re.fullmatch(r"(.*?)(\w+)\s*(\[\])?", declaration)
    assert match, declaration
    return Parameter(declaration, match[2], match[1].strip() + ("*" if match[3] else ""))


def read_functions(path: Path) -> list[Function]:
    """In the table's order. Slots that only Windows has are left out."""
    text = re.sub(r"\s+", " ", re.sub(r"(?m)^#.*", "", path.read_text()))
    text = re.sub(r"__attribute__ ?\(\(\w+\)\)", "", text)
    table = re.search(r"struct _cl_icd_dispatch \{(.*?)\} ?cl_icd_dispatch", text)
    assert table, "the headers have no dispatch table"
    declared = {name: (result.strip(), parameters) for result, name, parameters
                in re.findall(r"extern ([\w *]+?) ?\b(cl[A-Z]\w+) ?\(([^;]*)\) *;", text)}
    functions = []
    for name in re.findall(r"(\w+) ?;", table[1]):
        if name in declared:
            result, parameters = declared[name]
            parts = [part for part in split_parameters(parameters) if part != "void"]
            functions.append(Function(name, result, [parse_parameter(part) for part in parts]))
    return functions


def read_extension_functions() -> list[Function]:
    text = Path(__file__).with_name("opencl_extensions.txt").read_text()
    text = re.sub(r"\s+", " ", re.sub(r"(?m)^#.*", "", text))
    for word, parameters in ABBREVIATIONS.items():
        text = text.replace(word, parameters)
    return [Function(name, result.strip(), list(map(parse_parameter, split_parameters(listed))),
                     is_extension=True)
            for result, name, listed in re.findall(r"([\w *]+?)\b(cl[A-Z]\w+)\(([^;]*)\);", text)]


def read_statuses(path: Path) -> dict[str, str]:
    """Each error code's name. The codes come before the other negative constants."""
    names: dict[str, str] = {}
    text = path.read_text().partition("#define CL_SUCCESS ")[2]
    for name, value in re.findall(r"(?m)^#define (CL_\w+) +(-\d+) *$", text):
        names.setdefault(value, name)
    return names


def read_constants(path: Path) -> dict[int, str]:
    """The names of queries and of other enumerated values, which share one range of numbers."""
    names: dict[int, str] = {}
    text = path.read_text()
    for name, value in re.findall(r"(?m)^#define (CL_\w+) +(0x[0-9A-Fa-f]{4}) *$", text):
        names.setdefault(int(value, 16), name)
    return names


def read_bits(path: Path) -> list[tuple[str, str]]:
    return re.findall(r"(?m)^#define (CL_\w+) +\(1 << (\d+)\) *$", path.read_text())


def macro(head: str, rows: list[str]) -> str:
    return " \\\n    ".join([f"#define {head}", *rows]) + "\n"


def function_row(function: Function) -> str:
    parameters = " ".join(f'PARAMETER({p.kind}, {p.name}, "{p.type}")' for p in function.parameters)
    return f"FUNCTION({function.name}, {parameters})"


def group_macros(functions: list[Function]) -> str:
    rows: dict[str, list[str]] = {group: [] for group in GROUPS}
    for function in functions:
        groups = [group for group, pattern in GROUPS.items() if re.match(pattern, function.name)]
        if groups:
            rows[groups[0]].append(f"FUNCTION({function.name}, )")
    return "".join(macro(f"OPENCL_GROUP_{group}(FUNCTION)", rows[group]) for group in GROUPS)


def main() -> None:
    declarations = Path(sys.argv[1])
    slots = list(map(function_row, read_functions(declarations)))
    functions = ["OPENCL_SLOTS(FUNCTION, PARAMETER)",
                 *map(function_row, read_extension_functions())]
    statuses = [f'STATUS({value}, "{name}")' for value, name in read_statuses(declarations).items()]
    constants = [f'CONSTANT({value}, "{name}")'
                 for value, name in read_constants(declarations).items()]
    bits = [f'BIT({shift}, "{name}")' for name, shift in read_bits(declarations)]
    Path(sys.argv[2]).write_text("// Generated by opencl_api.py.\n#pragma once\n"
                                 + macro("OPENCL_SLOTS(FUNCTION, PARAMETER)", slots)
                                 + macro("OPENCL_FUNCTIONS(FUNCTION, PARAMETER)", functions)
                                 + group_macros(read_functions(declarations)
                                                + read_extension_functions())
                                 + macro("OPENCL_STATUSES(STATUS)", statuses)
                                 + macro("OPENCL_CONSTANTS(CONSTANT)", constants)
                                 + macro("OPENCL_BITS(BIT)", bits))


if __name__ == "__main__":
    main()
