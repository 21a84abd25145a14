; Compares the sources of a group's shapes with those of its earlier self.
;
; A source that one shape has in each frame pairs the two. Shapes that share a source form a class, and are paired only
; within it. A source that only one frame has says nothing, since the game may have moved the memory.
;
; ebx has the bits of a face that count as a part of its source, if that is a model's. The class is then negative.

; ebp is the group, and edi its earlier self. Keeps both.
qs_match_sources:
    push edi
    push ebp
    cmp ebx, dword ptr [edi + Group.entered]
    je entered
    call qs_enter_sources
entered:
    mov esi, dword ptr [ebp + Group.first]
    mov ebp, dword ptr [esp + 4]
    add ebp, ebx
    imul ebp, ebp, HASH
    mov edx, dword ptr [qs_source_epoch]
look_up:
    mov eax, dword ptr [esi + Shape.source]
    sar eax, 31
    and eax, dword ptr [esi + Shape.face]
    and eax, ebx
    imul eax, eax, OTHER_HASH
    add eax, dword ptr [esi + Shape.source]
    add eax, dword ptr [esi + Shape.class]
    add eax, ebp
    bt dword ptr [esi + Shape.source], 31
    rcr eax, 1
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
    shl edi, 4
probe:
    cmp edx, dword ptr [qs_sources + edi + Entry.epoch]
    jne looked_up
    cmp eax, dword ptr [qs_sources + edi + Entry.key]
    jne next_entry
    cmp dword ptr [esi + Shape.source], OF_MODEL | OF_RECORD
    jae test_picture
found:
    mov dword ptr [esi + Shape.class], eax
    mov ecx, dword ptr [qs_sources + edi + Entry.taker]
    mov dword ptr [qs_sources + edi + Entry.taker], esi
    test ecx, ecx
    jnz contested
    mov ecx, dword ptr [qs_sources + edi + Entry.first]
    mov dword ptr [esi + Shape.partner], ecx
    mov dword ptr [ecx + Shape.earlier_class], eax
looked_up:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz look_up
    pop ebp
    pop edi
    ret

    ; The pieces of a sprite need not keep their order from one picture to the next.
test_picture:
    cmp dword ptr [qs_sources + edi + Entry.taker], 0
    jne found
    mov ecx, dword ptr [qs_sources + edi + Entry.first]
    mov ecx, dword ptr [ecx + Shape.texel]
    cmp ecx, dword ptr [esi + Shape.texel]
    je found
    mov ecx, dword ptr [esi + Shape.source]
    and ecx, SIZE_BITS
    sub ecx, 8                          ; from two faces up
    cmp ecx, MIN_MESH - 8
    jae found
    mov ecx, dword ptr [esp]
    or dword ptr [ecx + Group.flags], CROWD
    jmp looked_up
next_entry:
    add edi, Entry                      ; the table has room to run over its end
    jmp probe
contested:
    cmp dword ptr [ecx + Shape.state], 0
    jne looked_up                       ; another group has this key by chance
    mov dword ptr [ecx + Shape.partner], 0
    cmp ecx, qs_no_shape
    jne looked_up
    mov ecx, dword ptr [qs_sources + edi + Entry.first]
classify:
    mov dword ptr [ecx + Shape.earlier_class], eax
    mov ecx, dword ptr [ecx + Shape.alike]
    cmp ecx, qs_last_shape
    jne classify
    jmp looked_up

; Enters the shapes of the group at edi, which the next frame looks up. Chains those that share a source. Keeps ebx and ebp.
qs_enter_sources:
    push ebp
    mov dword ptr [edi + Group.entered], ebx
    mov esi, dword ptr [edi + Group.first]
    lea ebp, [edi + ebx]
    imul ebp, ebp, HASH
    mov edx, dword ptr [qs_source_epoch]
enter_shape:
    mov eax, dword ptr [esi + Shape.source]
    sar eax, 31
    and eax, dword ptr [esi + Shape.face]
    and eax, ebx
    imul eax, eax, OTHER_HASH
    add eax, dword ptr [esi + Shape.source]
    add eax, dword ptr [esi + Shape.earlier_class]
    add eax, ebp
    bt dword ptr [esi + Shape.source], 31
    rcr eax, 1
    imul edi, eax, HASH
    shr edi, 32 - TABLE_BITS
    shl edi, 4
    add edi, qs_sources - Entry
find_entry:
    add edi, Entry
    cmp edx, dword ptr [edi + Entry.epoch]
    jne add_entry
    cmp eax, dword ptr [edi + Entry.key]
    jne find_entry
    mov dword ptr [edi + Entry.taker], qs_no_shape
    mov ecx, dword ptr [edi + Entry.first]
    mov eax, dword ptr [ecx + Shape.later]
    mov dword ptr [eax + Shape.alike], esi
    jmp note_last
add_entry:
    mov dword ptr [edi + Entry.epoch], edx
    mov dword ptr [edi + Entry.key], eax
    mov dword ptr [edi + Entry.first], esi
    mov dword ptr [edi + Entry.taker], 0
    mov ecx, esi
note_last:
    mov dword ptr [ecx + Shape.later], esi
    mov dword ptr [esi + Shape.alike], qs_last_shape
    mov esi, dword ptr [esi + Shape.next]
    cmp esi, qs_last_shape
    jne enter_shape
    pop ebp
    ret
