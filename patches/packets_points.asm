; Knows a face that no tag counts by its vertices.
;
; A renderer may project all of a mesh's points first, and then draw faces from them without another call. Those points
; form a batch, since they are logged at one drawing position. Their places in it do not change when a face is culled.

; Gives the shape at ecx, which was drawn at ebx, a source if its corners are points of the last batch. edi is its group.
; Gives 0.
qs_trace_corners:
    mov esi, dword ptr [qs_point]
    cmp ebx, dword ptr [esi - 4]
    jae pass_batch
test_batch:
    mov esi, dword ptr [qs_batch]       ; if the batch's size changes, the places mean nothing
    test esi, esi
    jz done
    push edi
    mov edx, dword ptr [qs_corner_epoch]
    mov eax, dword ptr [ecx + Shape.corners]
    call add_place
    mov eax, dword ptr [ecx + Shape.corners + 4]
    call add_place
    mov eax, dword ptr [ecx + Shape.corners + 8]
    call add_place
    shr esi, 1
    xor dword ptr [ecx + Shape.source], esi
    pop edi
    or dword ptr [edi + Group.flags], SOURCED
done:
    xor eax, eax
    ret

add_place:
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
probe:
    cmp edx, dword ptr [qs_corner_epochs + edi * 4]
    jne no_point
    inc edi
    cmp eax, dword ptr [qs_corner_keys + edi * 4 - 4]
    jne probe
    add esi, dword ptr [qs_corner_values + edi * 4 - 4]
    imul esi, esi, HASH
    ret
no_point:
    add esp, 8
    jmp done

pass_batch:
    mov edx, esi
    mov eax, dword ptr [esi - 4]
pass_point:
    sub esi, 8
    cmp eax, dword ptr [esi - 4]
    je pass_point
    cmp ebx, dword ptr [esi - 4]
    jae pass_batch
    mov dword ptr [qs_point], esi
    sub edx, esi
    cmp edx, 8 * MIN_BATCH
    jb test_batch
    pushad
    mov edi, dword ptr [qs_read_run]
    cmp eax, dword ptr [edi + Run.start]
    jb entered

    mov dword ptr [qs_batch], edx
    lea ecx, [edx - 16]                 ; an entry has the point before its own, so the first is of no use
    inc dword ptr [qs_corner_epoch]
    mov edx, dword ptr [qs_corner_epoch]
enter_point:
    mov eax, dword ptr [esi + ecx]
    call qs_find_corner
    mov dword ptr [qs_corner_epochs + edi * 4], edx
    mov dword ptr [qs_corner_keys + edi * 4], eax
    mov dword ptr [qs_corner_values + edi * 4], ecx
    sub ecx, 8
    jns enter_point
entered:
    popad
    jmp test_batch
