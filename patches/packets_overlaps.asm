; Knows a shape that has left its path by its overlapping an earlier one. The registers are as in packets_groups.asm.
;
; One that has moved by less than half its shortest edge is nearer to its hint than its neighbours in a surface are.

; edi is the hint, which has been measured. Sets the carry if it finds a partner, and gives that in edi. Keeps ebx, edx and
; xmm0.
qs_find_overlap:
    test dword ptr [ebp + Group.flags], TEXTURED
    jnz qs_find_by_texels
    mov eax, dword ptr [esi + Shape.face]
    xor eax, dword ptr [qs_anchored_run]
    and eax, -RUN_FACES
    or eax, dword ptr [qs_lost]
    jnz done
    movdqa xmm2, [esi + Shape.corners]
    pshufd xmm1, xmm2, 0x93
    psubsw xmm1, xmm2
    pxor xmm2, xmm2
    psubsw xmm2, xmm1
    pmaxsw xmm1, xmm2
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pshuflw xmm2, xmm1, 1
    pshuflw xmm3, xmm1, 2
    pminsw xmm1, xmm2
    pminsw xmm1, xmm3
    pextrw eax, xmm1, 0
    add eax, eax
    cmp dword ptr [esi + Shape.speed], eax
done:
    ret
