; Pairs a trail: a strip that gains pieces at one end and loses them at the other.
;
; Each piece of a trail moves smoothly to where the next one is, so its path cannot tell which it is. But a piece moves by
; less than its own length, and all have shifted alike. The registers are as in packets_groups.asm.

; Sets the zero flag if the group and its earlier self edi each lie in one piece, and each shape is joined to the next.
; Keeps edi.
qs_is_strip:
    imul eax, dword ptr [edi + Group.count], Shape
    add eax, dword ptr [edi + Group.first]
    sub eax, Shape
    cmp eax, dword ptr [edi + Group.last]
    jne done
    mov esi, dword ptr [ebp + Group.first]
    cmp esi, dword ptr [ebp + Group.last]
    je apart
test_joint:
    movdqa xmm0, [esi + Shape.corners]
    add esi, Shape
    cmp esi, dword ptr [esi - Shape + Shape.next]
    jne done
    pshufd xmm1, xmm0, 0x39
    pshufd xmm2, xmm0, 0x4E
    pshufd xmm3, xmm0, 0x93
    pcmpeqd xmm1, [esi + Shape.corners]
    pcmpeqd xmm2, [esi + Shape.corners]
    pcmpeqd xmm3, [esi + Shape.corners]
    por xmm1, xmm2
    por xmm1, xmm3
    pmovmskb eax, xmm1
    test eax, eax
    jz apart
    cmp esi, dword ptr [ebp + Group.last]
    jne test_joint
done:
    ret
apart:
    or eax, 1
    ret

; Gives in edx the shift of the faces that two pieces clearly agree on. Sets the zero flag if there is one. Keeps edi.
qs_shift_trail:
    mov ecx, dword ptr [ebp + Group.count]
    shr ecx, 1
    call shift_piece
    jnz done
    mov ecx, dword ptr [ebp + Group.count]
    cmp ecx, MIN_STREAK
    jb agreed
    lea ecx, [ecx + ecx * 2]
    shr ecx, 2
    push edx
    call shift_piece
    pop eax
    jnz done
    cmp eax, edx
    ret

; Likewise for the piece whose rank is ecx. Its partner is where it is, or was heading there.
shift_piece:
    push edi
    imul ebx, ecx, Shape
    mov esi, dword ptr [ebp + Group.first]
    add esi, ebx
    add ebx, dword ptr [edi + Group.first]
    lea eax, [ebx + MAX_TRAIL_SHIFT * Shape]
    cmp eax, dword ptr [edi + Group.last]
    cmova eax, dword ptr [edi + Group.last]
    push eax
    sub ebx, MAX_TRAIL_SHIFT * Shape
    cmp ebx, dword ptr [edi + Group.first]
    cmovb ebx, dword ptr [edi + Group.first]
    mov edi, ebx
    mov ecx, FAR                        ; the least distance
    mov ebx, ecx                        ; and the next
    jmp any_piece_left
compare_piece:
    call qs_miss
    push eax
    movdqa xmm1, [esi + Shape.corners]
    psubsw xmm1, [edi + Shape.corners]
    call qs_length
    cmp eax, dword ptr [esp]
    cmova eax, dword ptr [esp]
    add esp, 4
    cmp eax, ecx
    jae not_best
    xchg eax, ecx
    mov edx, dword ptr [edi + Shape.face]
    sub edx, dword ptr [esi + Shape.face]
not_best:
    cmp eax, ebx
    cmovb ebx, eax
    add edi, Shape
any_piece_left:
    cmp edi, dword ptr [esp]
    jbe compare_piece
    pop eax
    pop edi
    add ecx, ecx
    cmp ecx, ebx
    jae apart
agreed:
    cmp eax, eax
    ret
