; Writes one tick's corners, colours and depths into the copies: this frame's, moved part of the way back to the last
; frame's. On the frame's last tick the weight is 0, so the copies are as the game drew them.

; Moves the shapes from esi on. Products are made in halves of a unit, so that they can be rounded.
qs_move_shapes:
    mov ebx, RATIO - 1
    sub ebx, dword ptr [qs_phase]
    mov eax, ebx
    shl eax, 15
    add eax, RATIO - 1
    xor edx, edx
    mov ecx, RATIO
    div ecx
    movd xmm5, eax
    pshufd xmm5, xmm5, 0
    movdqa xmm6, xmm5
    packssdw xmm6, xmm6
    pxor xmm7, xmm7
    psubw xmm7, xmm6                    ; the weight of each coordinate's motion, of 0x8000
    psrlq xmm6, 16                      ; that of red, green and blue, but not of the byte above them
    cvtdq2ps xmm5, xmm5
    mulps xmm5, [qs_weight_unit]        ; and that of each depth
    movdqa xmm4, [qs_ones]
    pxor xmm3, xmm3
    jmp any_shape_left
move_shape:
    mov edi, dword ptr [esi + Shape.command]
    mov ebx, dword ptr [esi + Shape.layout]
    test dword ptr [esi + Shape.state], PAIRED
    jz unpaired

    mov ebp, dword ptr [esi + Shape.partner]
    movdqa xmm0, [ebp + Shape.depths]
    psubd xmm0, [esi + Shape.depths]
    cvtdq2ps xmm0, xmm0
    mulps xmm0, xmm5
    cvtps2dq xmm0, xmm0
    paddd xmm0, [esi + Shape.depths]
    mov eax, dword ptr [esi + Shape.depths_at]
    movdqu [eax], xmm0

    movdqa xmm1, [ebp + Shape.colours]
    pcmpeqb xmm1, [esi + Shape.colours]
    pmovmskb eax, xmm1
    not eax
    test eax, 0x7777
    jnz fade
move_corners:
    movdqa xmm0, [esi + Shape.motion]
    paddsw xmm0, xmm0
    paddsw xmm0, xmm0
    pmulhw xmm0, xmm7
    paddw xmm0, xmm4
    psraw xmm0, 1
    paddsw xmm0, [esi + Shape.corners]
    call dword ptr [ebx + Layout.write_corners]
next_shape:
    add esi, Shape
any_shape_left:
    cmp esi, dword ptr [qs_shapes_end]
    jb move_shape
    ret
unpaired:
    test dword ptr [esi + Shape.state], MOVES
    jnz move_corners
    jmp next_shape

; Two colours at a time, as words.
fade:
    movdqa xmm0, [esi + Shape.colours]
    movdqa xmm1, [ebp + Shape.colours]
    punpcklbw xmm0, xmm3
    punpcklbw xmm1, xmm3
    psubw xmm1, xmm0
    psllw xmm1, 2
    pmulhw xmm1, xmm6
    paddw xmm1, xmm4
    psraw xmm1, 1
    paddw xmm0, xmm1
    cmp dword ptr [ebx + Layout.colour_count], 2
    jbe faded
    movdqa xmm2, [esi + Shape.colours]
    punpckhbw xmm2, xmm3
    movdqa xmm1, [ebp + Shape.colours]
    punpckhbw xmm1, xmm3
    psubw xmm1, xmm2
    psllw xmm1, 2
    pmulhw xmm1, xmm6
    paddw xmm1, xmm4
    psraw xmm1, 1
    paddw xmm2, xmm1
faded:
    packuswb xmm0, xmm2
    call dword ptr [ebx + Layout.write_colours]
    jmp move_corners
