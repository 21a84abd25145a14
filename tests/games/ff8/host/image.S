/* The PE header, the import table and the version dwords. File offsets equal RVAs, but for .bind's. */
#include "asm.h"

#define BASE 0x400000
#define RVA(label) (label - rdata + 0x769000)
#define IMAGE_END 0x2799000
#define FILE_END 0x188C000

/* A wrapper's section, which holds the entry point and leaves the code as it is. build.sh appends it. */
#if CONTRARY
#define ENTRY IMAGE_END
#else
#define ENTRY 0x55ADB7
#endif

.macro section_header name, address, size, stored_at, file_size, flags
1:  .ascii "\name"
    .org 1b + 8
    .long \size, \address - BASE, \file_size, \stored_at - BASE, 0, 0, 0, \flags
.endm

.section .header, "dr"
    .ascii "MZ"
    .org 0x3C
    .long 0x80
    .org 0x80
    .ascii "PE\0\0"
    .short 0x14C, 3 + CONTRARY          /* i386; sections */
    .long 0, 0, 0
    .short 0xE0, 0x10F                  /* optional header's size; a 32-bit program without relocations */
    .short 0x10B
    .byte 6, 0                          /* linker version */
    .long 0x768000, 0x1C30000, 0        /* sizes of code, data and bss */
    .long ENTRY - BASE, 0x1000, 0x769000, BASE
    .long 0x1000, 0x1000                /* section and file alignment */
    .short 4, 0, 0, 0, 4, 0
    .long 0, IMAGE_END + CONTRARY * 0x1000 - BASE, 0x1000, 0
    .short 3, 0                         /* console; neither ASLR nor DEP */
    .long 0x100000, 0x1000, 0x100000, 0x1000, 0, 16
    .long 0, 0
    .long RVA(descriptors), 3 * 20
    .fill 10, 8, 0
    .long RVA(_kernel32), slots_end - _kernel32
    .fill 3, 8, 0
    section_header .text, 0x401000, 0x768000, 0x401000, 0x768000, 0x60000020
    section_header .rdata, 0xB69000, 0x4000, 0xB69000, 0x4000, 0x40000040
    section_header .data, 0xB6D000, (IMAGE_END-0xB6D000), 0xB6D000, (FILE_END-0xB6D000), 0xC0000040
#if CONTRARY
    section_header .bind, IMAGE_END, 0x1000, FILE_END, 0x1000, 0x60000020
#endif

/* In the order of the structs in windows.h. */
#define KERNEL32 ExitProcess, GetCommandLineA, GetStdHandle, QueryPerformanceCounter, QueryPerformanceFrequency, \
    Sleep, VirtualProtect, WriteFile
#define WINMM timeBeginPeriod, timeEndPeriod, timeGetTime

.macro thunks names:vararg
    .irp name, \names
    .long RVA(.Lname_\name)
    .endr
    .long 0
.endm

.section .imports, "dr"
.globl _kernel32, _winmm
rdata:
_kernel32:      thunks KERNEL32
_winmm:         thunks WINMM
slots_end:
descriptors:
    .long RVA(kernel32_names), 0, 0, RVA(kernel32_dll), RVA(_kernel32)
    .long RVA(winmm_names), 0, 0, RVA(winmm_dll), RVA(_winmm)
    .fill 5, 4, 0
kernel32_names: thunks KERNEL32
winmm_names:    thunks WINMM
kernel32_dll:   .asciz "KERNEL32.dll"
winmm_dll:      .asciz "WINMM.dll"
.irp name, KERNEL32, WINMM
    .balign 2
.Lname_\name:
    .short 0
    .asciz "\name"
.endr

/* The two dwords by which FFNx tells builds apart: Steam English. */
function 0x401004, version_first
    .long 0x3885048D
function 0x401404, version_second
    .long 0x1597C8
