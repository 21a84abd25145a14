#include "asm.h"

/* s32 queue_run(Queue *). ebx is the last survivor and edi counts them. `next` is read after the task returns,
   so tasks appended in a pass run in that pass; the tail is set only at the end. */
function 0x508420, queue_run
    push ebx
    push ebp
    push esi
    push edi
    mov ebp, [esp + 0x14]
    xor ebx, ebx
    xor edi, edi
    mov esi, [ebp]
    test esi, esi
    jz .Ldone
.Ltask:
    push esi
    call [esi + 8]
    add esp, 4
    site 0x50843A
    test al, 2
    mov eax, [esi + 4]
    jnz .Lremove
    mov ebx, esi
    inc edi
    jmp .Lnext
.Lremove:
    mov word ptr [esi], 0
    mov ecx, ebp
    test ebx, ebx
    jz .Lunlink
    lea ecx, [ebx + 4]
.Lunlink:
    mov [ecx], eax
.Lnext:
    mov esi, eax
    test esi, esi
    jnz .Ltask
    inc esi                             /* the queue had tasks */
.Ldone:
    mov [ebp + 4], ebx
    push esi
    push ebp
    call _trace_queue_ran
    add esp, 8
    mov eax, edi
    pop edi
    pop esi
    pop ebp
    pop ebx
    ret
