; Moves this frame's shapes part of the way to the next frame's. exact_sights.asm has paired them.

; Gives each sight its step. One that the next frame lacks keeps its last step, but where it shares a corner with a
; neighbour it takes that corner's step, so that a surface does not crack as its faces turn away.
qs_sights_settle:
    mov dword ptr [qs_sights_are_new], 0
    mov ebp, dword ptr [qs_sights_epoch]
    mov dword ptr [qs_lone_sights], 0
    mov eax, settle
    call each_sight
    cmp dword ptr [qs_lone_sights], 0
    je done
    mov eax, lend_corners
    call each_sight
    mov eax, borrow_corners
; Calls the routine in eax with each sight in esi.
each_sight:
    push eax
    mov esi, dword ptr [qs_first_sight]
    jmp any_sight_left
visit:
    call dword ptr [esp]
    add esi, Sight
any_sight_left:
    cmp esi, dword ptr [qs_sights_end]
    jb visit
    pop eax
done:
    ret

settle:
    mov eax, dword ptr [esi + Sight.state]
    and eax, FOLLOWED | SUSPECT
    cmp eax, FOLLOWED
    jne lone
    movdqa xmm0, [esi + Sight.way]
    movdqa [esi + Sight.step], xmm0
    imul eax, dword ptr [esi + Sight.pace], 3
    shr eax, 2
    cmp eax, dword ptr [esi + Sight.speed]
    cmovb eax, dword ptr [esi + Sight.speed]
    mov dword ptr [esi + Sight.pace], eax
    ret
lone:
    and dword ptr [esi + Sight.state], HAS_PAST
    inc dword ptr [qs_lone_sights]
    mov ebx, 12
enter_corner:
    call find_corner
    jne add_corner
    test dword ptr [esi + Sight.state], HAS_PAST
    jz entered
add_corner:
    mov dword ptr [edi + Corner.epoch], ebp
    mov dword ptr [edi + Corner.key], eax
    mov eax, dword ptr [esi + ebx + Sight.step]
    mov dword ptr [edi + Corner.motion], eax
    mov dword ptr [edi + Corner.borrower], esi
    mov dword ptr [edi + Corner.distance], -1
entered:
    sub ebx, 4
    jns enter_corner
    ret

lend_corners:
    test dword ptr [esi + Sight.state], FOLLOWED
    jz done
    mov ebx, 12
lend_corner:
    call find_corner
    jne lent
    ; Other corners may lie there by chance. The true neighbour is likely to be the one that was drawn closest in time.
    mov eax, esi
    sub eax, dword ptr [edi + Corner.borrower]
    cdq
    xor eax, edx
    cmp eax, dword ptr [edi + Corner.distance]
    jae lent
    mov dword ptr [edi + Corner.distance], eax
    mov eax, dword ptr [esi + ebx + Sight.step]
    mov dword ptr [edi + Corner.motion], eax
lent:
    sub ebx, 4
    jns lend_corner
    ret

borrow_corners:
    test dword ptr [esi + Sight.state], FOLLOWED
    jnz done
    mov ebx, 12
borrow_corner:
    call find_corner
    mov eax, dword ptr [edi + Corner.motion]
    mov dword ptr [esi + ebx + Sight.step], eax
    sub ebx, 4
    jns borrow_corner
    ret

; Points edi at the entry of the corner that lies ebx bytes into the sight. The zero flag says whether it is in use.
find_corner:
    mov eax, dword ptr [esi + ebx + Values.corners]
    imul edi, eax, HASH
    shr edi, 32 - CORNER_BITS
    lea edi, [edi + edi * 4]
    lea edi, [qs_lone_corners + edi * 4 - Corner]
probe:
    add edi, Corner                     ; the table has room to run over its end
    cmp ebp, dword ptr [edi + Corner.epoch]
    jne probed
    cmp eax, dword ptr [edi + Corner.key]
    jne probe
probed:
    ret

; Writes this tick's corners, depths, colours and texels into the copies of the packets.
qs_sights_move:
    mov eax, dword ptr [qs_phase]
    shl eax, 15
    xor edx, edx
    mov ecx, RATIO
    div ecx
    movd xmm7, eax
    pshufd xmm7, xmm7, 0
    cvtdq2ps xmm0, xmm7
    mulps xmm0, [share_unit]
    movdqa [qs_depth_share], xmm0
    por xmm7, [halves]                  ; the share of each of four words, of 0x8000, with a half to round by
    movdqa xmm6, xmm7
    psrldq xmm6, 4                      ; and of red, green and blue, but not of the byte above them
    movq xmm5, xmm7                     ; and of u and v
    mov eax, move
    jmp each_sight

move:
    mov edi, dword ptr [esi + Sight.command]
    mov ebp, dword ptr [esi + Sight.layout]
    movdqa xmm1, [esi + Sight.step]
    movdqa xmm4, xmm7
    call take_share
    movdqa xmm0, [esi + Values.corners]
    paddsw xmm0, xmm1
    lea ecx, [ebp + Layout.corners]
    call scatter
    test dword ptr [esi + Sight.state], FOLLOWED
    jz probed

    movdqa xmm1, [esi + Sight.then + Values.depths]
    psubd xmm1, [esi + Values.depths]
    cvtdq2ps xmm1, xmm1
    mulps xmm1, [qs_depth_share]
    cvtps2dq xmm1, xmm1
    paddd xmm1, [esi + Values.depths]
    mov eax, dword ptr [esi + Sight.depths_at]
    movdqu [eax], xmm1

    test dword ptr [esi + Sight.state], SLIDES
    jz test_colours
    lea edx, [esi + Values.texels]
    lea ecx, [ebp + Layout.texels]
    movdqa xmm4, xmm5
    call mix_bytes
test_colours:
    movdqa xmm0, [esi + Sight.then + Values.colours]
    pcmpeqb xmm0, [esi + Values.colours]
    pmovmskb eax, xmm0
    not eax
    test eax, 0x7777
    jz mixed
    lea edx, [esi + Values.colours]
    lea ecx, [ebp + Layout.colours]
    movdqa xmm4, xmm6
; Moves the 16 bytes at edx by the shares in xmm4 towards what they are `then`, and writes them as `scatter` does.
mix_bytes:
    pxor xmm2, xmm2
    movq xmm3, qword ptr [edx + 8]
    movq xmm1, qword ptr [edx + Sight.then + 8]
    punpcklbw xmm3, xmm2
    punpcklbw xmm1, xmm2
    psubw xmm1, xmm3
    call take_share
    paddw xmm3, xmm1
    movq xmm0, qword ptr [edx]
    movq xmm1, qword ptr [edx + Sight.then]
    punpcklbw xmm0, xmm2
    punpcklbw xmm1, xmm2
    psubw xmm1, xmm0
    call take_share
    paddw xmm0, xmm1
    packuswb xmm0, xmm3
; Writes the dwords of xmm0 to the command at edi, at the four offsets that ecx points to.
scatter:
    mov eax, dword ptr [ecx]
    movd dword ptr [edi + eax], xmm0
    psrldq xmm0, 4
    mov eax, dword ptr [ecx + 4]
    movd dword ptr [edi + eax], xmm0
    psrldq xmm0, 4
    mov eax, dword ptr [ecx + 8]
    movd dword ptr [edi + eax], xmm0
    psrldq xmm0, 4
    mov eax, dword ptr [ecx + 12]
    movd dword ptr [edi + eax], xmm0
mixed:
    ret

; Multiplies the words of xmm1 by the shares in xmm4, and rounds to the nearest. Clears xmm2.
take_share:
    movdqa xmm2, xmm1
    punpcklwd xmm1, [qs_word_ones]
    punpckhwd xmm2, [qs_word_ones]
    pmaddwd xmm1, xmm4
    pmaddwd xmm2, xmm4
    psrad xmm1, 15
    psrad xmm2, 15
    packssdw xmm1, xmm2
    pxor xmm2, xmm2
    ret

align 16
qs_word_ones:
    dw 1, 1, 1, 1, 1, 1, 1, 1
halves:
    dw 0, 0x4000, 0, 0x4000, 0, 0x4000, 0, 0x4000
share_unit:                             ; 1 / 0x8000
    dd 0x38000000, 0x38000000, 0x38000000, 0x38000000
