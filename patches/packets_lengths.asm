; Measures a pair. A length is a sum over the eight coordinates of four corners.

; Notes the shape's motion from edi, and goes on.
qs_measure:
    movdqa xmm0, [esi + Shape.corners]
    psubsw xmm0, [edi + Shape.corners]
    movdqa [esi + Shape.motion], xmm0
    jmp note_step

; Notes the shape's step from edi, and the step's length, its speed. Gives its error in eax: how far the shape is from where
; edi was heading.
qs_measure_step:
    movdqa xmm0, [esi + Shape.corners]
    psubsw xmm0, [edi + Shape.corners]
note_step:
    movdqa [esi + Shape.step], xmm0
    pxor xmm2, xmm2
    psubsw xmm2, xmm0
    pmaxsw xmm2, xmm0
    pmaddwd xmm2, xmm7
    psubsw xmm0, [edi + Shape.step]
    pxor xmm1, xmm1
    psubsw xmm1, xmm0
    pmaxsw xmm1, xmm0
    pmaddwd xmm1, xmm7
    packssdw xmm2, xmm1
    pmaddwd xmm2, xmm7
    packssdw xmm2, xmm2
    pmaddwd xmm2, xmm7
    movq qword ptr [esi + Shape.speed], xmm2      ; and its error
    mov eax, dword ptr [esi + Shape.error]
    ret

; Gives the length of the shape's outline in eax. Keeps xmm0.
qs_outline:
    pshufd xmm1, [esi + Shape.corners], 0x93
    psubsw xmm1, [esi + Shape.corners]
    jmp qs_length

; Gives only the error.
qs_miss:
    movdqa xmm1, [esi + Shape.corners]
    psubsw xmm1, [edi + Shape.corners]
    psubsw xmm1, [edi + Shape.step]
    psubsw xmm1, xmm5
; Gives the length of xmm1 in eax.
qs_length:
    pxor xmm2, xmm2
    psubsw xmm2, xmm1
    pmaxsw xmm1, xmm2
qs_sum:
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pmaddwd xmm1, xmm7
    movd eax, xmm1
    ret

; Makes a box that reaches from ecx to twice that each way. An offset is in it if, with eax added, it has no bit of ecx.
qs_box:
    add ecx, 2                          ; for what x carries into y
    bsr ecx, ecx
    mov eax, 13
    cmp ecx, eax
    cmova ecx, eax
    mov eax, 0x20002
    shl eax, cl
    imul ecx, eax, -2
    add ecx, 0x10000
    ret

; Sets the carry if the next shape of either frame would fit better than the pair does. Keeps edi and xmm0.
qs_is_outdone:
    mov ecx, edi
    mov edi, dword ptr [edi + Shape.next]
    cmp edi, qs_last_shape
    je test_later
    call qs_miss
    cmp eax, dword ptr [esi + Shape.error]
test_later:
    mov edi, ecx
    jc tested
    mov ecx, dword ptr [esi + Shape.next]
    jecxz tested
    xchg esi, ecx
    call qs_miss
    mov esi, ecx
    cmp eax, dword ptr [esi + Shape.error]
tested:
    ret
