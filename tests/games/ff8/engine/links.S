/* The four inserters: each takes (bucket, packet) and puts a new link at the head of that bucket. */
#include "asm.h"

#define ARENA_END (_link_arena + 0x60000)

/* With the cursor in eax, fills in that link apart from its depths, or returns if the arena is full. */
.macro insert mode
    cmp eax, offset ARENA_END
    jb 1f
    ret
1:  push ebx
    mov ecx, [esp + 8]
    mov edx, [esp + 12]
    mov ebx, [ecx]
    mov [ecx], eax
    mov [eax], edx
    mov [edx], bx
    shr ebx, 16
    mov [edx + 2], bl
    mov word ptr [eax + 0x14], \mode
    mov [eax + 0x16], bh
    lea ecx, [eax + 24]
    mov [_link_cursor], ecx
    pop ebx
.endm

.macro depths_from source
    .irp i, 0, 4, 8, 12
    mov ecx, [\source + \i]
    mov [eax + 4 + \i], ecx
    .endr
    ret
.endm

.macro no_depths
    xor ecx, ecx
    .irp i, 0, 4, 8, 12
    mov [eax + 4 + \i], ecx
    .endr
    ret
.endm

function 0x45C740, link_flat
    mov ecx, [_link_cursor]
    mov eax, ecx
    insert 0
#if CONTRARY
    ret
#else
    no_depths
#endif

/* A quad takes the last four depths, a triangle the last three, and anything else none. */
function 0x45C7A0, link_projected
    mov eax, [_link_cursor]
    insert 0
    mov cl, [edx + 7]
    and cl, 0xE8
    cmp cl, 0x28
    je .Lquad
    cmp cl, 0x20
    je .Ltriangle
    no_depths
.Lquad:
    depths_from _gte+0x40
.Ltriangle:
    mov dword ptr [eax + 16], 0
    .irp i, 0, 4, 8
    mov ecx, [_gte + 0x44 + \i]
    mov [eax + 4 + \i], ecx
    .endr
    ret

function 0x45C860, link_set_mode
#if CONTRARY
    mov eax, [esp + 4]
    mov ecx, [_link_cursor]
    mov [ecx - 4], ax
#else
    mov eax, [_link_cursor]
    mov ecx, [esp + 4]
    mov [eax - 4], cx
#endif
    ret

function 0x45C870, link_with_depths
    mov eax, [_link_cursor]
    insert 0
    depths_from esp+12

function 0x45C8E0, link_in_pixels
    mov eax, [_link_cursor]
    insert 1
    no_depths

/* The shared sprite routine's call of the inserter has a known place. */
function 0x5721C7, sprite_link
    push [esp + 8]
    push [esp + 8]
    call_at 0x5721CF, link_projected
    add esp, 8
    ret

/* void ot_show(u32 *top); -1 shows the last scene again. */
function 0x45D610, ot_show
    mov eax, [esp + 4]
    push eax
    call_at 0x45D615, ot_walk
    pop ecx
    ret
