; Knows a face that no tag counts by its vertices.
;
; A renderer may project all of a mesh's points first, and then draw faces from them without another call. Those points
; form a batch, since they are logged at one drawing position. Their places in it do not change when a face is culled.

; Gives the shape at ecx, which was drawn at ebx, a source if its corners are points of the last batch.
qs_trace_corners:
    mov esi, dword ptr [qs_point]
    cmp ebx, dword ptr [esi - 4]
    jae pass_batch
test_batch:
    cmp dword ptr [qs_batch], 0
    je done
    mov edx, dword ptr [qs_table_epoch]
    mov eax, dword ptr [ecx + Shape.corners]
    call qs_find_entry
    jne done
    mov esi, dword ptr [edi + Entry.value]
    mov eax, dword ptr [ecx + Shape.corners + 4]
    call qs_find_entry
    jne done
    imul esi, esi, HASH
    add esi, dword ptr [edi + Entry.value]
    mov eax, dword ptr [ecx + Shape.corners + 8]
    call qs_find_entry
    jne done
    imul esi, esi, HASH
    add esi, dword ptr [edi + Entry.value]
    imul esi, esi, HASH
    add esi, dword ptr [qs_batch]       ; if the batch's size changes, the places mean nothing
    add dword ptr [ecx + Shape.source], esi
    mov edi, dword ptr [qs_group]
    or dword ptr [edi + Group.flags], SOURCED
done:
    ret

pass_batch:
    mov edi, esi
    mov eax, dword ptr [esi - 4]
pass_point:
    sub esi, 8
    cmp eax, dword ptr [esi - 4]
    je pass_point
    cmp ebx, dword ptr [esi - 4]
    jae pass_batch
    mov dword ptr [qs_point], esi
    sub edi, esi
    cmp edi, 8 * MIN_BATCH
    jb test_batch
    mov edx, dword ptr [qs_read_run]
    cmp eax, dword ptr [edx + Run.start]
    jb test_batch

    mov dword ptr [qs_batch], edi
    inc dword ptr [qs_table_epoch]
    mov edx, dword ptr [qs_table_epoch]
    push ecx
    lea ecx, [edi - 16]                 ; an entry has the point before its own, so the first is of no use
enter_point:
    mov eax, dword ptr [esi + ecx]
    call qs_find_entry
    mov dword ptr [edi + Entry.epoch], edx
    mov dword ptr [edi + Entry.key], eax
    mov dword ptr [edi + Entry.value], ecx
    sub ecx, 8
    jns enter_point
    pop ecx
    jmp test_batch
