"""The script that a modder would write without quarterstep: LIEF adds a section, Keystone assembles the hooks.

usage: baseline.py GAME.exe SITES OUT.exe

Each line of SITES holds a hook's address and the number of bytes that it displaces, in hexadecimal.
It checks nothing, and copies the displaced bytes as they are.
"""

import sys
from pathlib import Path

import keystone
import lief

ROOM_PER_HOOK = 48


def main(game: str, sites_file: str, output: str) -> None:
    lines = Path(sites_file).read_text().splitlines()
    sites = [[int(word, 16) for word in line.split()] for line in lines]
    exe = lief.PE.parse(game)
    assembler = keystone.Ks(keystone.KS_ARCH_X86, keystone.KS_MODE_32)

    section = lief.PE.Section(".hooks")
    section.content = [0xCC] * (ROOM_PER_HOOK * len(sites))
    section.characteristics = 0x60000020
    section = exe.add_section(section)
    start = exe.optional_header.imagebase + section.virtual_address

    code: list[int] = []
    for number, (site, displaced) in enumerate(sites):
        hook = start + len(code)
        text = f"pushfd; push eax; mov eax, {number:#x}; add eax, ecx; pop eax; popfd"
        code += assembler.asm(text, hook)[0]
        code += exe.get_content_from_virtual_address(site, displaced)
        code += assembler.asm(f"jmp {site + displaced:#x}", start + len(code))[0]
        exe.patch_address(site, assembler.asm(f"jmp {hook:#x}", site)[0])
    exe.patch_address(start, code)
    exe.write(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
