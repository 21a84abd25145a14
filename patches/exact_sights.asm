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
    mov dword ptr [edi + Sight.state], 0
    mov dword ptr [edi + Sight.pace], 0
    pxor xmm0, xmm0
    movdqa [edi + Sight.step], xmm0
    call read_values
    mov esi, edi
    call name_shape
    mov dword ptr [esi + Sight.name], eax
    mov dword ptr [esi + Sight.path], edx
    push edx
    call find_first
    jmp any_namesake
pass_namesake:
    call find_next
any_namesake:
    test ecx, ecx
    jnz pass_namesake
    mov dword ptr [edi + Slot.epoch], edx
    mov dword ptr [edi + Slot.sight], esi

    ; Until it is paired, it goes on as it was going.
    mov edi, dword ptr [qs_sights_half]
    xor edi, 1
    mov edx, dword ptr [qs_past_epoch]
    call find_in_half
    call find_followed
    pop edx
    jecxz done
    or dword ptr [esi + Sight.state], HAS_PAST
    movdqa xmm0, [ecx + Sight.step]
    movdqa [esi + Sight.step], xmm0
    mov eax, dword ptr [ecx + Sight.pace]
    mov dword ptr [esi + Sight.pace], eax
done:
    ret

; Reads a shape of the next frame. Its partner has its name and its path.
qs_sight_pair:
    mov edi, qs_later_values
    call read_values
    call name_shape
    push edx
    xor esi, esi                        ; a partner that came by another path, should there be no other
    call find_first
test_partner:
    jecxz no_partner
    push eax
    mov eax, dword ptr [esp + 4]
    cmp eax, dword ptr [ecx + Sight.path]
    jne other_path
    mov eax, dword ptr [ecx + Sight.state]
    and eax, FOLLOWED | REROUTED
    cmp eax, FOLLOWED
    je next_partner
    pop eax
    mov esi, ecx
    and dword ptr [esi + Sight.state], HAS_PAST
    jmp follow
other_path:
    mov eax, dword ptr [ecx + Sight.state]
    and eax, FOLLOWED | HAS_PAST
    cmp eax, HAS_PAST
    jne next_partner
    test esi, esi
    cmovz esi, ecx
next_partner:
    pop eax
    call find_next
    jmp test_partner

    ; Code may draw one thing from two places, say with a fade and without. The shape must then keep to its way.
no_partner:
    test esi, esi
    jz stranger
    movdqa xmm1, [qs_later_values + Values.corners]
    psubsw xmm1, [esi + Values.corners]
    psubsw xmm1, [esi + Sight.step]
    call length
    sub eax, SLACK / 2
    cmp eax, dword ptr [esi + Sight.pace]
    jle rerouted
stranger:
    pop eax
    ret
rerouted:
    or dword ptr [esi + Sight.state], REROUTED

follow:
    pop dword ptr [esi + Sight.later_path]
    or dword ptr [esi + Sight.state], FOLLOWED
    movdqa xmm0, [qs_later_values + Values.colours]
    movdqa [esi + Sight.then + Values.colours], xmm0
    movdqa xmm0, [qs_later_values + Values.texels]
    movdqa [esi + Sight.then + Values.texels], xmm0
    movdqa xmm0, [qs_later_values + Values.depths]
    movdqa [esi + Sight.then + Values.depths], xmm0
    call compare_images
    movdqa xmm1, [qs_later_values + Values.corners]
    movdqa [esi + Sight.then + Values.corners], xmm1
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
    mov edi, qs_later_values
    call read_values
    call name_shape
    push edx
    call find_first
    call find_followed
    pop edx
    jecxz paired
    mov esi, ecx
    mov eax, dword ptr [esi + Sight.state]
    and eax, SUSPECT | JUMPS
    cmp eax, SUSPECT
    jne paired
    movdqa xmm7, [qs_later_values + Values.corners]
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

; Gives the name of the shape in hand in eax, and its path in edx. The name takes in its kind, and its place among the
; shapes of its mark.
name_shape:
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
    mov edx, dword ptr [ecx + Mark.path]
    ret

; Each of these gives in ecx a sight with the name eax, and its slot in edi. Past the last, ecx is 0 and the slot may be
; filled. The first looks among this frame's sights, and the second among those of the epoch edx in the half edi.
find_first:
    mov edi, dword ptr [qs_sights_half]
    mov edx, dword ptr [qs_sights_epoch]
find_in_half:
    imul ecx, eax, HASH
    shr ecx, 32 - SIGHT_BITS
    lea edi, [edi + ecx * 2 - 2]
    lea edi, [qs_sight_slots + edi * 8]
    lea ecx, [edi + 2 * MAX_PROBES * Slot]
    mov dword ptr [qs_last_slot], ecx
find_next:
    add edi, 2 * Slot                   ; the table has room to run over its end
    xor ecx, ecx
    cmp edx, dword ptr [edi + Slot.epoch]
    jne found
    cmp edi, dword ptr [qs_last_slot]
    jae found
    mov ecx, dword ptr [edi + Slot.sight]
    cmp eax, dword ptr [ecx + Sight.name]
    jne find_next
found:
    ret

; Goes on from the sight in ecx to the first that was followed to the path on the stack.
pass_unfollowed:
    call find_next
find_followed:
    jecxz found
    test dword ptr [ecx + Sight.state], FOLLOWED
    jz pass_unfollowed
    push eax
    mov eax, dword ptr [esp + 8]
    cmp eax, dword ptr [ecx + Sight.later_path]
    pop eax
    jne pass_unfollowed
    ret
