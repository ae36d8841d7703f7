"""Holds 64-bit ELF files to the symbol versions of RHEL 9 where it can: symbol_versions.py FILE...

Changes the files in place, and prints the newest versions that they still need.

LLVM and ICU use only two newer symbols, and ICU starts without its tables, which `portable` leaves
out. Known to hold for Debian 12.
"""
import mmap
import re
import struct
import sys
from collections.abc import Iterator

Version = tuple[int, ...]

FLOOR: dict[str, Version] = {"GLIBC": (2, 34), "GLIBCXX": (3, 4, 29), "CXXABI": (1, 3, 13)}
# Debian 12's libraries take only these from newer versions, and any version of each will do.
UNVERSIONED = {
    # LLVM's random numbers. Before glibc 2.36 it comes from libbsd, which LLVM loads.
    b"arc4random",
    # std::condition_variable::wait. The newer one differs only when a thread is cancelled.
    b"_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE",
}

SHT_DYNSYM, SHT_GNU_VERNEED, SHT_GNU_VERSYM = 11, 0x6FFFFFFE, 0x6FFFFFFF
VER_NDX_GLOBAL = 1
SECTION = struct.Struct("=4xI16xQQII16x")  # type, offset, size, link, info
VERNEED = struct.Struct("=2xH4xII")  # count, offset of the first Vernaux, offset of the next
VERNAUX = struct.Struct("=IHHII")  # hash, flags, index, name, offset of the next
SYMBOL_BYTES = 24


def parse(name: bytes) -> tuple[str, Version]:
    """GLIBC_2.34 gives ("GLIBC", (2, 34))."""
    match = re.fullmatch(r"(\w+)_([\d.]+)", name.decode())
    return (match[1], tuple(map(int, match[2].split(".")))) if match else ("", ())


def is_too_new(name: bytes) -> bool:
    family, version = parse(name)
    return family in FLOOR and version > FLOOR[family]


class Binary:
    def __init__(self, image: mmap.mmap) -> None:
        self.image = image
        table, count = struct.unpack_from("=Q12xH", image, 40)
        sections = [SECTION.unpack_from(image, table + i * SECTION.size) for i in range(count)]
        self.sections = {section[0]: section for section in sections}
        self.strings: int = sections[self.sections[SHT_DYNSYM][3]][1]

    def string(self, offset: int) -> bytes:
        start = self.strings + offset
        return self.image[start:self.image.find(b"\0", start)]

    def needs(self) -> Iterator[list[int]]:
        """For each library, the offsets of the versions that are needed of it."""
        _, need, _, _, libraries = self.sections.get(SHT_GNU_VERNEED, (0,) * 5)
        for _ in range(libraries):
            count, first, following = VERNEED.unpack_from(self.image, need)
            offsets = [need + first]
            while len(offsets) < count:
                offsets.append(offsets[-1] + VERNAUX.unpack_from(self.image, offsets[-1])[4])
            yield offsets
            need += following

    def name_of(self, need: int) -> bytes:
        return self.string(VERNAUX.unpack_from(self.image, need)[3])

    def users_of(self, index: int) -> dict[int, bytes]:
        """The names of the symbols of one version, by where their version is stored."""
        _, versions, size, _, _ = self.sections[SHT_GNU_VERSYM]
        symbols = self.sections[SHT_DYNSYM][1]
        indices = struct.iter_unpack("=H", self.image[versions:versions + size])
        return {versions + 2 * i:
                self.string(struct.unpack_from("=I", self.image, symbols + i * SYMBOL_BYTES)[0])
                for i, (each,) in enumerate(indices) if each == index}

    def lower(self, need: int, older: int) -> None:
        """Takes the version off its symbols, and has the loader check for `older` instead."""
        _, flags, index, _, following = VERNAUX.unpack_from(self.image, need)
        users = self.users_of(index)
        if set(users.values()) <= UNVERSIONED:
            for offset in users:
                struct.pack_into("=H", self.image, offset, VER_NDX_GLOBAL)
            digest, _, _, name, _ = VERNAUX.unpack_from(self.image, older)
            VERNAUX.pack_into(self.image, need, digest, flags, index, name, following)


def lower_versions(path: str) -> list[bytes]:
    """Returns the versions that the file needs afterwards."""
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as image:
        binary = Binary(image)
        for needs in binary.needs():
            old = [need for need in needs if not is_too_new(binary.name_of(need))]
            for need in set(needs) - set(old) if old else ():
                binary.lower(need, old[0])
        return [binary.name_of(need) for needs in binary.needs() for need in needs]


def main() -> None:
    needed = [parse(name) for path in sys.argv[1:] for name in lower_versions(path)]
    newest = {family: version for family, version in sorted(needed) if family in FLOOR}
    print("It needs " + ", ".join(f"{family}_{'.'.join(map(str, version))}"
                                  for family, version in newest.items()))


if __name__ == "__main__":
    main()
