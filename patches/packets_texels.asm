; Knows a face by its place in the texture. The registers are as in packets_groups.asm.
;
; A group is TEXTURED if its texels have been seen to stay with their faces. Shapes with equal texels are twins. A face
; with no twin may have gone anywhere, and one that has twins must overlap where it was.

; edi is the hint, which has been measured, or 0. Sets the carry if it finds a partner, and gives that in edi. Keeps ebx,
; edx and xmm0.
qs_find_by_texels:
    call qs_outline
    test edi, edi
    jz look_up
    mov ecx, dword ptr [esi + Shape.texel]
    cmp ecx, dword ptr [edi + Shape.texel]
    jne look_up
    cmp dword ptr [esi + Shape.speed], eax
    jae look_up
    ret
look_up:
    push edx
    push eax
    mov ecx, dword ptr [ebp + Group.earlier]
    call find_entry
    jne no_partner
    mov ecx, edi
    mov edi, dword ptr [ecx + Entry.first]
    test edi, edi
    jz no_partner
    cmp dword ptr [ecx + Entry.taker], 0
    jne pass_claimed
    test dword ptr [edi + Shape.state], CLAIMED
    jnz no_partner
found:
    pop eax
    pop edx
    stc
    ret
pass_claimed:
    test dword ptr [edi + Shape.state], CLAIMED
    jz compare_twins
    mov edi, dword ptr [edi + Shape.twin]
    mov dword ptr [ecx + Entry.first], edi
    test edi, edi
    jnz pass_claimed
    jmp no_partner
compare_twins:
    mov ecx, NEAR_SEARCH
compare_twin:
    test dword ptr [edi + Shape.state], CLAIMED
    jnz next_twin
    movdqa xmm1, [esi + Shape.corners]
    psubsw xmm1, [edi + Shape.corners]
    call qs_length
    cmp eax, dword ptr [esp]
    jb found
next_twin:
    mov edi, dword ptr [edi + Shape.twin]
    test edi, edi
    loopne compare_twin
no_partner:
    pop eax
    pop edx
    clc
    ret

; Gives in edi the Entry for the texels of the shape at esi in the group ecx, their key in eax and the epoch in edx. The
; zero flag says whether it is in use.
find_entry:
    push esi
    mov edi, dword ptr [esi + Shape.layout]
    mov esi, dword ptr [esi + Shape.command]
    call dword ptr [edi + Layout.hash_texels]
    pop esi
    add eax, edi
    add eax, ecx
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
    shl edi, 4
    add edi, qs_texels - Entry
    mov edx, dword ptr [qs_source_epoch]
probe:
    add edi, Entry
    cmp edx, dword ptr [edi + Entry.epoch]
    jne probed
    cmp eax, dword ptr [edi + Entry.key]
    jne probe
probed:
    ret

; Enters the group's texels for the next frame, and decides whether they name its faces. They do if most differ from the one
; before, and nearly all pairs have kept theirs. With no pairs to go by, the group must be a surface.
qs_review_texels:
    cmp dword ptr [ebp + Group.count], MIN_STREAK
    jb untextured
    xor ebx, ebx                        ; those that differ from the one before
    xor edx, edx                        ; the pairs that have kept theirs, less eight for each that has not
    or ecx, -1
    mov esi, dword ptr [ebp + Group.first]
compare_texel:
    mov eax, dword ptr [esi + Shape.texel]
    xchg eax, ecx
    cmp eax, ecx
    je compare_partner
    inc ebx
compare_partner:
    test dword ptr [esi + Shape.state], PAIRED
    jz next_texel
    mov edi, dword ptr [esi + Shape.partner]
    inc edx
    cmp ecx, dword ptr [edi + Shape.texel]
    je next_texel
    sub edx, 9
next_texel:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz compare_texel
    add ebx, ebx
    cmp ebx, dword ptr [ebp + Group.count]
    jbe untextured
    test edx, edx
    js untextured
    cmp edx, MIN_STREAK
    jae textured
    test dword ptr [ebp + Group.flags], TEXTURED
    jnz textured
    call qs_count_shared_corners
    shr eax, 1
    cmp eax, dword ptr [ebp + Group.count]
    jb untextured
textured:
    or dword ptr [ebp + Group.flags], TEXTURED
    mov esi, dword ptr [ebp + Group.first]
enter_shape:
    mov dword ptr [esi + Shape.twin], 0
    mov ecx, ebp
    call find_entry
    jne add_entry
    mov eax, dword ptr [edi + Entry.taker]        ; the last twin, if there is more than one
    test eax, eax
    cmovz eax, dword ptr [edi + Entry.first]
    mov dword ptr [eax + Shape.twin], esi
    mov dword ptr [edi + Entry.taker], esi
    jmp next_shape
add_entry:
    mov dword ptr [edi + Entry.epoch], edx
    mov dword ptr [edi + Entry.key], eax
    mov dword ptr [edi + Entry.first], esi
    mov dword ptr [edi + Entry.taker], 0
next_shape:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz enter_shape
    ret
untextured:
    and dword ptr [ebp + Group.flags], -1 - TEXTURED
    ret
