; Files each run in the group of its name, and gives it the source that its shapes start with.

; Moves esi on to the next run, and adds that to its group, whether or not it has drawn. Keeps ebx, ecx and ebp.
qs_next_run:
    add esi, Run
    mov dword ptr [qs_read_run], esi

    ; A slot counts in the epoch that it was filled in and the next, in which it gives the group's earlier self.
    mov eax, dword ptr [esi + Run.name]
    movzx edx, word ptr [esi + Run.name + 2]
    shl edx, 4
probe:
    mov edi, dword ptr [qs_names + edx + Slot.epoch]
    inc edi
    cmp edi, dword ptr [qs_epoch]
    jne other_epoch
    cmp eax, dword ptr [qs_names + edx + Slot.name]
    jne next_slot
    mov eax, dword ptr [qs_names + edx + Slot.group]
    or dword ptr [eax + Group.flags], SUCCEEDED
new_group:
    mov dword ptr [qs_names + edx + Slot.epoch], edi
    mov edi, dword ptr [qs_groups_end]
    add dword ptr [qs_groups_end], Group
    mov dword ptr [qs_names + edx + Slot.group], edi
    mov dword ptr [esi + Run.group], edi
    movdqu xmm0, [esi + Run.flags]
    movdqa [edi + Group.flags], xmm0    ; and its object and count
    mov dword ptr [edi + Group.earlier], eax
    mov dword ptr [edi + Group.first], ecx
    mov dword ptr [edi + Group.last], qs_no_shape
    mov edx, dword ptr [esi + Run.faces]
    mov dword ptr [esi + Run.first_face], edx
    sub edx, dword ptr [esi + Run + Run.faces]
    mov dword ptr [edi + Group.extent], edx
    mov dword ptr [edi + Group.run_sizes], edx
test_record:
    cmp dword ptr [esi + Run.record], 0
    jne recorded
test_size:
    lea eax, [edx - 1]
    cmp eax, MIN_MESH - 1
    jae test_model
    test dword ptr [esi + Run.flags], IN_DRAW
    jnz model
    ret
recorded:
    js name_record
    or dword ptr [esi + Run.flags], ON_TRIAL
    jmp test_size
test_model:
    test edx, edx
    jz uncounted
    test dword ptr [esi + Run.flags], IN_DRAW
    jnz model
    cmp dword ptr [esi + Run.source], 0
    je filed
    mov eax, dword ptr [edi + Group.earlier]
    test eax, eax
    jz model
    test dword ptr [eax + Group.flags], VARIED
    jnz filed
model:                                  ; it is known by its source and its count of faces
    and edx, SIZE_BITS
    or edx, OF_MODEL
    and dword ptr [esi + Run.source], SOURCE_BITS
    or dword ptr [esi + Run.source], edx
    or dword ptr [edi + Group.flags], HAS_MODEL
filed:
    ret
first_record:
    mov eax, dword ptr [edi + Group.earlier]
    test eax, eax
    jz has_records
    test dword ptr [eax + Group.flags], UNRECORDED
    jnz test_size
    test dword ptr [eax + Group.flags], HAS_RECORDS
    jz has_records
    or dword ptr [edi + Group.flags], BY_RECORD
has_records:
    mov eax, dword ptr [esi + Run.record]
    mov dword ptr [edi + Group.record], eax
    or dword ptr [edi + Group.flags], HAS_RECORDS | HAS_MODEL | SOURCED
name_record:
    mov eax, dword ptr [edi + Group.flags]
    test eax, BY_TEXTURE
    jnz test_size
    test eax, HAS_RECORDS
    jz first_record
    and eax, BY_RECORD
    or dword ptr [esi + Run.flags], eax
    and edx, SIZE_BITS
    mov eax, dword ptr [esi + Run.record]
    and eax, -1 - SIZE_BITS
    add eax, edx
    mov dword ptr [esi + Run.source], eax
    test edx, edx
    jnz filed
uncounted:
    test dword ptr [esi + Run.flags], IN_PART
    jnz filed
    or dword ptr [esi + Run.flags], BY_POINTS
    mov dword ptr [qs_batch], edx
    ret

other_epoch:
    jg this_epoch
    mov dword ptr [qs_names + edx + Slot.name], eax
    mov edi, dword ptr [qs_epoch]
    xor eax, eax
    jmp new_group
next_slot:
    add edx, Slot                       ; the table has room to run over its end
    jmp probe
this_epoch:
    cmp eax, dword ptr [qs_names + edx + Slot.name]
    jne next_slot
    mov edi, dword ptr [qs_names + edx + Slot.group]
    mov dword ptr [esi + Run.group], edi
    test dword ptr [edi + Group.flags], REPEATED
    jz second_run
next_in_group:
    add dword ptr [edi + Group.runs], RUN_FACES
    cmp dword ptr [edi + Group.count], 0
    jne has_first
    mov dword ptr [edi + Group.first], ecx
has_first:
    cmp dword ptr [esi + Run.source], 0
    je unsourced
    or dword ptr [edi + Group.flags], SOURCED
unsourced:
    mov edx, dword ptr [esi + Run.faces]
    mov eax, dword ptr [edi + Group.runs]
    add eax, edx
    mov dword ptr [esi + Run.first_face], eax
    rol dword ptr [edi + Group.run_sizes], 5
    sub edx, dword ptr [esi + Run + Run.faces]
    add dword ptr [edi + Group.extent], edx
    add dword ptr [edi + Group.run_sizes], edx
    jmp test_record
second_run:
    shr eax, 16
    mov byte ptr [qs_repeated_names + eax], 1
    mov dword ptr [edi + Group.runs], 0
    or dword ptr [edi + Group.flags], REPEATED
    jmp next_in_group
