; Compares the sources of a group's shapes with those of its earlier self.
;
; A source that one shape has in each frame pairs the two. Shapes that share a source form a class, and are paired only
; within it. A source that only one frame has says nothing, since the game may have moved the memory.

; ebp is the group, and ebx the bits of a shape's face that count as a part of its source.
qs_match_sources:
    inc dword ptr [qs_table_epoch]
    mov edx, dword ptr [qs_table_epoch]
    mov esi, dword ptr [ebp + Group.earlier]
    mov esi, dword ptr [esi + Group.first]
enter_earlier:
    mov eax, dword ptr [esi + Shape.face]
    and eax, ebx
    add eax, dword ptr [esi + Shape.source]
    add eax, dword ptr [esi + Shape.earlier_class]
    call qs_find_entry
    mov dword ptr [esi + Shape.later], edi
    je shared
    mov dword ptr [edi + Entry.epoch], edx
    mov dword ptr [edi + Entry.key], eax
    mov dword ptr [edi + Entry.value], esi
    mov dword ptr [edi + Entry.taker], 0
entered:
    mov dword ptr [esi + Shape.alike], 0
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz enter_earlier

    mov esi, dword ptr [ebp + Group.first]
look_up:
    mov eax, dword ptr [esi + Shape.face]
    and eax, ebx
    add eax, dword ptr [esi + Shape.source]
    add eax, dword ptr [esi + Shape.class]
    call qs_find_entry
    jne looked_up
    mov dword ptr [esi + Shape.class], eax
    mov ecx, dword ptr [edi + Entry.taker]
    mov dword ptr [edi + Entry.taker], esi
    test ecx, ecx
    jnz contested
    mov eax, dword ptr [edi + Entry.value]
    mov dword ptr [esi + Shape.partner], eax
looked_up:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz look_up

    mov esi, dword ptr [ebp + Group.earlier]
    mov esi, dword ptr [esi + Group.first]
classify_earlier:
    mov edi, dword ptr [esi + Shape.later]
    cmp dword ptr [edi + Entry.taker], qs_no_shape
    je classified
    cmp dword ptr [edi + Entry.taker], 0
    je classified
    mov eax, dword ptr [edi + Entry.key]
    mov dword ptr [esi + Shape.earlier_class], eax
classified:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz classify_earlier
    ret
shared:
    mov eax, dword ptr [edi + Entry.value]
    mov dword ptr [eax + Shape.alike], esi
    mov dword ptr [edi + Entry.value], esi
    mov dword ptr [edi + Entry.taker], qs_no_shape
    jmp entered
contested:
    mov dword ptr [ecx + Shape.partner], 0
    jmp looked_up

; Points edi at the entry for the key in eax. The zero flag says whether it is in use in the epoch edx.
qs_find_entry:
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
    shl edi, 4
    add edi, qs_table
probe:
    cmp edx, dword ptr [edi + Entry.epoch]
    jne done
    cmp eax, dword ptr [edi + Entry.key]
    je done
    add edi, Entry                      ; the table has room to run over its end
    jmp probe
done:
    ret
