; Gives the corners of the group in ebp that are equal in this frame one motion, so that a surface cannot crack.
;
; The surest shapes enter their corners in a table first. The rest take what they find there, and add their own. A shape
; with no partner follows its known corners, or else holds. edx is the table's epoch.

qs_weld:
    mov eax, dword ptr [ebp + Group.flags]
    and eax, COUNTED | CROWD | HEIR
    cmp eax, COUNTED
    mov ebx, ANCHORED
    mov ecx, Shape.motion
    jne weld_sure
    mov ebx, PAIRED                     ; faces that were counted keep their own motion, even where they meet by chance
    mov ecx, Shape.unshown
weld_sure:
    inc dword ptr [qs_table_epoch]
    mov edx, dword ptr [qs_table_epoch]
    mov dword ptr [qs_shared_corners], 0
    mov dword ptr [qs_shared_into], ecx
    mov esi, dword ptr [ebp + Group.first]
test_sure:
    test dword ptr [esi + Shape.state], ebx
    jz next_sure
    call share_corners
next_sure:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz test_sure

    cmp dword ptr [qs_last_loose], qs_no_shape
    je welded
    mov dword ptr [qs_shared_into], Shape.motion
    cmp ebx, PAIRED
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
    mov esi, dword ptr [qs_no_shape + Shape.later]
test_lone:
    test dword ptr [esi + Shape.state], PAIRED
    jnz next_lone
    pxor xmm0, xmm0
    mov ecx, dword ptr [esi + Shape.layout]
    mov ecx, dword ptr [ecx + Layout.corner_count]
find_known:
    mov eax, dword ptr [esi + ecx * 4 + Shape.corners - 4]
    call qs_find_entry
    loopne find_known
    jne follow
    movd xmm0, dword ptr [edi + Entry.value]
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
    ; A surface that has kept its count of faces has stopped being a crowd.
    mov eax, dword ptr [ebp + Group.flags]
    and eax, COUNTED | RESIZED | SHIFTED
    cmp eax, COUNTED
    jne judged
    mov eax, dword ptr [qs_shared_corners]
    cmp eax, dword ptr [ebp + Group.count]
    jb judged
    and dword ptr [ebp + Group.flags], -1 - CROWD
judged:
    ret

; Enters the corners of the shape at esi. The motion of one that is there already goes to qs_shared_into in the shape.
share_corners:
    push ebx
    mov ebx, dword ptr [qs_shared_into]
    add ebx, esi
    mov ecx, dword ptr [esi + Shape.layout]
    mov ecx, dword ptr [ecx + Layout.corner_count]
share_corner:
    mov eax, dword ptr [esi + ecx * 4 + Shape.corners - 4]
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
    shl edi, 4
probe:
    cmp edx, dword ptr [qs_table + edi + Entry.epoch]
    jne add_corner
    cmp eax, dword ptr [qs_table + edi + Entry.key]
    jne next_entry
    mov eax, dword ptr [qs_table + edi + Entry.value]
    mov dword ptr [ebx + ecx * 4 - 4], eax
    inc dword ptr [qs_shared_corners]
    loop share_corner
    pop ebx
    ret
add_corner:
    mov dword ptr [qs_table + edi + Entry.epoch], edx
    mov dword ptr [qs_table + edi + Entry.key], eax
    mov eax, dword ptr [esi + ecx * 4 + Shape.motion - 4]
    mov dword ptr [qs_table + edi + Entry.value], eax
    loop share_corner
    pop ebx
    ret
next_entry:
    add edi, Entry
    jmp probe
