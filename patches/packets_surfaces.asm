; Gives the corners of the group in ebp that are equal in this frame one motion, so that a surface cannot crack.
;
; The surest shapes enter their corners in a table first. The rest take what they find there, and add their own. A shape
; with no partner follows its known corners, or else holds. edx is the table's epoch.

qs_weld:
    inc dword ptr [qs_corner_epoch]
    mov edx, dword ptr [qs_corner_epoch]
    call qs_are_pairs_sure
    mov dword ptr [qs_sure], ANCHORED
    mov ebx, Shape.motion
    mov eax, dword ptr [qs_loose]
    jne choose_sure
    mov dword ptr [qs_sure], PAIRED     ; faces that were counted keep their own motion, even where they meet by chance
    mov ebx, Shape.unshown
    mov eax, dword ptr [qs_lone]
choose_sure:
    add eax, eax
    jz enter_all
    cmp eax, dword ptr [ebp + Group.count]
    ja enter_all
    test dword ptr [ebp + Group.flags], SPLIT
    jz enter_wanted
enter_all:
    mov eax, dword ptr [qs_sure]
    mov esi, dword ptr [ebp + Group.first]
test_sure:
    test dword ptr [esi + Shape.state], eax
    jz next_sure
    call share_corners
    mov eax, dword ptr [qs_sure]
next_sure:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz test_sure
    cmp dword ptr [qs_loose], 0
    jne weld_loose
    ret

    ; Where few shapes are left, a sure one is entered only if a cheaper hash says that it may touch one of them.
enter_wanted:
    movdqa xmm4, [qs_lattice]
    mov ecx, dword ptr [qs_sure]
    mov esi, dword ptr [qs_no_shape + Shape.later]
want_corners:
    test dword ptr [esi + Shape.state], ecx
    jnz wanted
    movdqa xmm0, xmm4
    pmaddwd xmm0, [esi + Shape.corners]
    pextrw eax, xmm0, 0
    mov byte ptr [qs_wanted + eax], dl
    pextrw eax, xmm0, 2
    mov byte ptr [qs_wanted + eax], dl
    pextrw eax, xmm0, 4
    mov byte ptr [qs_wanted + eax], dl
    pextrw eax, xmm0, 6
    mov byte ptr [qs_wanted + eax], dl
wanted:
    mov esi, dword ptr [esi + Shape.later]
    test esi, esi
    jnz want_corners
    mov esi, dword ptr [ebp + Group.first]
test_wanted:
    movdqa xmm0, xmm4
    pmaddwd xmm0, [esi + Shape.corners]
    pextrw eax, xmm0, 0
    cmp dl, byte ptr [qs_wanted + eax]
    je may_touch
    pextrw eax, xmm0, 2
    cmp dl, byte ptr [qs_wanted + eax]
    je may_touch
    pextrw eax, xmm0, 4
    cmp dl, byte ptr [qs_wanted + eax]
    je may_touch
    pextrw eax, xmm0, 6
    cmp dl, byte ptr [qs_wanted + eax]
    je may_touch
tested_wanted:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz test_wanted

weld_loose:
    mov ebx, Shape.motion
    cmp dword ptr [qs_sure], PAIRED
    je weld_lone
    mov esi, dword ptr [qs_no_shape + Shape.later]
test_paired:
    test dword ptr [esi + Shape.state], PAIRED
    jz next_paired
    call share_corners
next_paired:
    mov esi, dword ptr [esi + Shape.later]
    test esi, esi
    jnz test_paired

weld_lone:
    cmp dword ptr [qs_lone], 0
    je welded
    mov esi, dword ptr [qs_no_shape + Shape.later]
test_lone:
    test dword ptr [esi + Shape.state], PAIRED
    jnz next_lone
    pxor xmm0, xmm0
    mov ecx, dword ptr [esi + Shape.layout]
    mov ecx, dword ptr [ecx + Layout.corner_count]
find_known:
    mov eax, dword ptr [esi + ecx * 4 + Shape.corners - 4]
    call qs_find_corner
    loopne find_known
    jne follow
    movd xmm0, dword ptr [qs_corner_values + edi * 4]
    pshufd xmm0, xmm0, 0
    or dword ptr [esi + Shape.state], MOVES
follow:
    movdqa [esi + Shape.motion], xmm0
    call share_corners
next_lone:
    mov esi, dword ptr [esi + Shape.later]
    test esi, esi
    jnz test_lone
welded:
    ret

may_touch:
    mov eax, dword ptr [qs_sure]
    test dword ptr [esi + Shape.state], eax
    jz tested_wanted
    call share_corners
    jmp tested_wanted

; Sets the zero flag if the group's pairs were named by their faces' counts or by their records, and not guessed.
qs_are_pairs_sure:
    mov eax, dword ptr [ebp + Group.flags]
    and eax, HAS_RECORDS | UNSURE
    cmp eax, HAS_RECORDS
    je welded
    mov eax, dword ptr [ebp + Group.flags]
    and eax, COUNTED | CROWD | UNSURE
    cmp eax, COUNTED
    ret

; Enters the corners of the shape at esi. The motion of one that is there already goes to the field ebx of the shape.
share_corners:
    add ebx, esi
    mov ecx, dword ptr [esi + Shape.layout]
    mov ecx, dword ptr [ecx + Layout.corner_count]
share_corner:
    mov eax, dword ptr [esi + ecx * 4 + Shape.corners - 4]
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
probe:
    cmp edx, dword ptr [qs_corner_epochs + edi * 4]
    jne add_corner
    cmp eax, dword ptr [qs_corner_keys + edi * 4]
    jne next_entry
    mov eax, dword ptr [qs_corner_values + edi * 4]
    mov dword ptr [ebx + ecx * 4 - 4], eax
    loop share_corner
    sub ebx, esi
    ret
add_corner:
    mov dword ptr [qs_corner_epochs + edi * 4], edx
    mov dword ptr [qs_corner_keys + edi * 4], eax
    mov eax, dword ptr [esi + ecx * 4 + Shape.motion - 4]
    mov dword ptr [qs_corner_values + edi * 4], eax
    loop share_corner
    sub ebx, esi
    ret
next_entry:
    inc edi                             ; the table has room to run over its end
    jmp probe

; Gives in edi the index of the entry for the corner in eax. The zero flag says whether it is in use in the epoch edx.
qs_find_corner:
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
test_entry:
    cmp edx, dword ptr [qs_corner_epochs + edi * 4]
    jne found
    cmp eax, dword ptr [qs_corner_keys + edi * 4]
    jne pass_entry
found:
    ret
pass_entry:
    inc edi
    jmp test_entry

; Gives in eax how many of the group's corners lie on an earlier one. The review sets qs_shared_corners to -1 for each
; group, and they are counted when that is first asked.
qs_count_shared_corners:
    mov ebx, dword ptr [qs_shared_corners]
    test ebx, ebx
    jns counted
    inc dword ptr [qs_corner_epoch]
    mov edx, dword ptr [qs_corner_epoch]
    xor ebx, ebx
    mov esi, dword ptr [ebp + Group.first]
count_shape:
    mov ecx, dword ptr [esi + Shape.layout]
    mov ecx, dword ptr [ecx + Layout.corner_count]
count_corner:
    mov eax, dword ptr [esi + ecx * 4 + Shape.corners - 4]
    call qs_find_corner
    jne enter_corner
    inc ebx
enter_corner:
    mov dword ptr [qs_corner_epochs + edi * 4], edx
    mov dword ptr [qs_corner_keys + edi * 4], eax
    loop count_corner
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz count_shape
    mov dword ptr [qs_shared_corners], ebx
counted:
    mov eax, ebx
    ret
