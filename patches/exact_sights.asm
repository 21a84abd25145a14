; Pairs each shape of this frame with the one that has its name in the next, and decides how it moves.
;
; A Sight is one shape: its Values `now` and `then`, and the step of its corners. Lengths are sums over the eight
; coordinates of four corners. The three readers are given a shape whose command is at esi: its Layout is
; ebp, its depths are at edx, ebx is its drawing position, which they keep, and eax is its scale.

; A new frame begins. If the last one was looked at too, its sights are kept as the past.
qs_sights_turn:
    mov eax, dword ptr [qs_frame]
    inc eax
    xchg eax, dword ptr [qs_sights_mark]
    mov ecx, dword ptr [qs_sights_epoch]
    cmp eax, dword ptr [qs_frame]
    jne no_past
    test ecx, ecx
    jnz turn
no_past:
    or ecx, -1
turn:
    mov dword ptr [qs_past_epoch], ecx
    inc dword ptr [qs_sights_epoch]     ; in case this frame is given up before it has any sights
    xor dword ptr [qs_sights_half], 1
    ret

qs_sights_clear:
    inc dword ptr [qs_sights_epoch]
    mov dword ptr [qs_sights_are_new], 1
    mov dword ptr [qs_suspects], 0
    imul eax, dword ptr [qs_sights_half], MAX_SIGHTS * Sight
    add eax, qs_sights
    mov dword ptr [qs_first_sight], eax
    mov dword ptr [qs_sights_end], eax
    add eax, MAX_SIGHTS * Sight
    mov dword ptr [qs_sights_limit], eax
    ret

; Reads a shape of this frame.
qs_sight_add:
    mov edi, dword ptr [qs_sights_end]
    cmp edi, dword ptr [qs_sights_limit]
    jae done
    add dword ptr [qs_sights_end], Sight
    mov dword ptr [edi + Sight.command], esi
    mov dword ptr [edi + Sight.layout], ebp
    mov dword ptr [edi + Sight.depths_at], edx
    mov dword ptr [edi + Sight.scale], eax
    mov dword ptr [edi + Sight.state], NAMED
    mov dword ptr [edi + Sight.pace], 0
    pxor xmm0, xmm0
    movdqa [edi + Sight.step], xmm0
    call read_values
    mov esi, edi
    mov dword ptr [qs_taken], NAMED
    call find_named
    mov dword ptr [esi + Sight.name], eax
    test ecx, ecx
    jnz done
    mov ecx, dword ptr [qs_sights_epoch]
    mov dword ptr [edi + Slot.epoch], ecx
    mov dword ptr [edi + Slot.sight], esi

    ; Until it is paired, it goes on as it was going.
    mov edi, dword ptr [qs_sights_half]
    xor edi, 1
    mov edx, dword ptr [qs_past_epoch]
    call find
    jecxz done
    test dword ptr [ecx + Sight.state], FOLLOWED
    jz done
    or dword ptr [esi + Sight.state], HAS_PAST
    movdqa xmm0, [ecx + Sight.step]
    movdqa [esi + Sight.step], xmm0
    mov eax, dword ptr [ecx + Sight.pace]
    mov dword ptr [esi + Sight.pace], eax
done:
    ret

; Reads a shape of the next frame.
qs_sight_pair:
    mov dword ptr [qs_taken], FOLLOWED
    push edx
    call find_named
    pop edx
    jecxz done
    lea edi, [ecx + Sight.then]
    push ecx
    call read_values
    pop esi
    or dword ptr [esi + Sight.state], FOLLOWED
    call compare_images
    movdqa xmm1, [esi + Sight.then + Values.corners]
    psubsw xmm1, [esi + Values.corners]
    movdqa [esi + Sight.way], xmm1
    call length
    mov dword ptr [esi + Sight.speed], eax

    ; A step far longer than the last few is a jump, or another thing in this one's place, unless it goes on so.
    mov edx, JUMP
    test dword ptr [esi + Sight.state], HAS_PAST
    jz limited
    imul edx, dword ptr [esi + Sight.pace], 3
    add edx, SLACK
limited:
    cmp eax, edx
    jbe paired
    or dword ptr [esi + Sight.state], SUSPECT
    mov eax, dword ptr [esi + Sight.then + Values.texels]
    and eax, dword ptr [ebp + Layout.texel_mask]
    mov ecx, dword ptr [esi + Values.texels]
    and ecx, dword ptr [ebp + Layout.texel_mask]
    cmp eax, ecx
    jae in_doubt
    test dword ptr [esi + Sight.state], SLIDES
    jnz in_doubt
    or dword ptr [esi + Sight.state], JUMPS     ; its flipbook has started again too, which settles it
    ret
in_doubt:
    inc dword ptr [qs_suspects]
paired:
    ret

; Reads a shape of the frame after the next.
qs_sight_acquit:
    mov dword ptr [qs_taken], SEEN_THRICE
    push edx
    call find_named
    pop edx
    jecxz paired
    or dword ptr [ecx + Sight.state], SEEN_THRICE
    mov eax, dword ptr [ecx + Sight.state]
    and eax, SUSPECT | JUMPS
    cmp eax, SUSPECT
    jne paired
    mov edi, qs_later_values
    push ecx
    call read_values
    pop esi
    movdqa xmm7, [edi + Values.corners]
    psubsw xmm7, [esi + Sight.then + Values.corners]
    movdqa xmm1, xmm7
    call length
    cmp eax, dword ptr [esi + Sight.speed]
    cmovb eax, dword ptr [esi + Sight.speed]
    lea edx, [eax + eax * 2]
    movdqa xmm1, xmm7
    psubsw xmm1, [esi + Sight.way]
    call length
    shl eax, 2
    cmp eax, edx
    jae paired
    xor dword ptr [esi + Sight.state], SUSPECT
    ret

; Texels slide if each moves by less than the size of the image. Otherwise a flipbook has turned.
compare_images:
    movd xmm3, dword ptr [ebp + Layout.texel_mask]
    pshufd xmm3, xmm3, 0
    movdqa xmm4, [esi + Values.texels]
    movdqa xmm0, [esi + Sight.then + Values.texels]
    pand xmm4, xmm3
    pand xmm0, xmm3
    movdqa xmm5, xmm4
    movdqa xmm1, xmm0
    psubusb xmm5, xmm0
    psubusb xmm1, xmm4
    por xmm5, xmm1
    pxor xmm1, xmm1
    pcmpeqb xmm1, xmm5
    pmovmskb ecx, xmm1                  ; the coordinates that stay
    cmp ecx, 0xFFFF
    je compared
    pshufd xmm1, xmm4, 0x4E
    movdqa xmm0, xmm4
    pmaxub xmm0, xmm1
    pminub xmm4, xmm1
    pshufd xmm1, xmm0, 0xB1
    pmaxub xmm0, xmm1
    pshufd xmm1, xmm4, 0xB1
    pminub xmm4, xmm1
    psubb xmm0, xmm4                    ; the width and the height
    psubusb xmm0, xmm5
    pxor xmm1, xmm1
    pcmpeqb xmm0, xmm1
    pmovmskb eax, xmm0                  ; the coordinates that move by as much or more
    not ecx
    test eax, ecx
    jnz compared
    or dword ptr [esi + Sight.state], SLIDES
compared:
    ret

; The length of xmm1, a step of the sight at esi, in eax. Changes ecx.
length:
    pxor xmm2, xmm2
    psubsw xmm2, xmm1
    pmaxsw xmm1, xmm2
    pmaddwd xmm1, [qs_word_ones]
    pshufd xmm2, xmm1, 0x4E
    paddd xmm1, xmm2
    pshufd xmm2, xmm1, 0xB1
    paddd xmm1, xmm2
    movd eax, xmm1
    mov ecx, dword ptr [esi + Sight.scale]
    shl eax, cl
    ret

; Reads the shape in hand into the Values at edi. Changes eax and ecx.
read_values:
    movdqu xmm0, [edx]
    movdqa [edi + Values.depths], xmm0
    mov ecx, 4
read_corner:
    mov eax, dword ptr [ebp + ecx * 4 + Layout.corners - 4]
    mov eax, dword ptr [esi + eax]
    mov dword ptr [edi + ecx * 4 + Values.corners - 4], eax
    mov eax, dword ptr [ebp + ecx * 4 + Layout.colours - 4]
    mov eax, dword ptr [esi + eax]
    mov dword ptr [edi + ecx * 4 + Values.colours - 4], eax
    mov eax, dword ptr [ebp + ecx * 4 + Layout.texels - 4]
    mov eax, dword ptr [esi + eax]
    mov dword ptr [edi + ecx * 4 + Values.texels - 4], eax
    loop read_corner
    ret

; Names the shape in hand by its mark, its place among that mark's shapes and its kind, and finds the name as `find`
; does. Should several shapes share a name, those whose state has the bit in qs_taken are passed over.
find_named:
    mov ecx, dword ptr [qs_mark]
    inc dword ptr [qs_ordinal]
    jmp test_mark
next_mark:
    add ecx, Mark
    mov dword ptr [qs_mark], ecx
    mov dword ptr [qs_ordinal], 0
test_mark:
    cmp ebx, dword ptr [ecx + Mark.until]
    jae next_mark
    imul eax, dword ptr [qs_ordinal], HASH
    add eax, ebp
    imul eax, eax, HASH
    xor eax, dword ptr [ecx + Mark.name]
    mov edx, dword ptr [qs_sights_epoch]
    push MAX_NAMESAKES
find_namesake:
    inc eax
    mov edi, dword ptr [qs_sights_half]
    call find
    jecxz named
    mov edi, dword ptr [qs_taken]
    test dword ptr [ecx + Sight.state], edi
    jz named
    dec dword ptr [esp]
    jnz find_namesake
    cmp edi, NAMED
    je named
    xor ecx, ecx
named:
    add esp, 4
    ret

; Gives in ecx the sight with the name eax in half edi, of the epoch edx. If there is none, edi is its free slot.
find:
    imul ecx, eax, HASH
    shr ecx, 32 - SIGHT_BITS
    lea edi, [edi + ecx * 2 - 2]
    lea edi, [qs_sight_slots + edi * 8]
probe:
    add edi, 2 * Slot                   ; the table has room to run over its end
    xor ecx, ecx
    cmp edx, dword ptr [edi + Slot.epoch]
    jne probed
    mov ecx, dword ptr [edi + Slot.sight]
    cmp eax, dword ptr [ecx + Sight.name]
    jne probe
probed:
    ret
