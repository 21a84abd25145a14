/* Macros for code whose instructions have fixed addresses. */
.intel_syntax noprefix

.macro function address, name
    .section .at$\address, "xr0"
    .globl _\name
_\name:
    .set .Lbase, \address
.endm

/* The next instruction is at this address. Overshooting it is an assembler error. */
.macro site address
    .org (\address) - .Lbase, 0x90
.endm

.macro call_at address, name
    site \address
    call _\name
.endm
