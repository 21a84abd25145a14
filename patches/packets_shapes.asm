; Makes a Shape of each command that draws, and files it in the group of its owner.
;
; A shape has four corners; one with fewer repeats its last. A group is the shapes of one name, in the order that they
; were drawn. A shape's face numbers its run in the group, then its face in that run, then its packet in that face.

; Adds the command at esi, whose Layout is edi. eax, ebx and edx are as for qs_packet_add. Gives 0, and keeps ebx and ebp.
qs_shape_add:
    mov ecx, dword ptr [qs_shapes_end]
    cmp ecx, dword ptr [qs_shapes_limit]
    jae no_room
    add dword ptr [qs_shapes_end], Shape
    mov dword ptr [ecx + Shape.scale], eax
    add eax, edi
    mov dword ptr [ecx + Shape.class], eax
    mov dword ptr [ecx + Shape.earlier_class], eax
    mov dword ptr [ecx + Shape.command], esi
    mov dword ptr [ecx + Shape.layout], edi
    mov dword ptr [ecx + Shape.depths_at], edx
    movdqu xmm0, [edx]
    movdqa [ecx + Shape.depths], xmm0
    pxor xmm0, xmm0
    movdqa [ecx + Shape.step], xmm0
    movdqa [ecx + Shape.next], xmm0     ; and its partner, state and tolerance
    call dword ptr [edi + Layout.read]

test_run:
    cmp ebx, dword ptr [qs_run_end]
    jb in_run
    call qs_next_run
    jmp test_run
in_run:
    mov eax, dword ptr [qs_counter]
    cmp ebx, dword ptr [eax - 4]
    jb counted
count_face:
    sub eax, 4
    cmp ebx, dword ptr [eax - 4]
    jae count_face
    mov dword ptr [qs_counter], eax
counted:
    mov edx, dword ptr [qs_run_face]
    sub edx, eax
    mov eax, dword ptr [qs_run_source]
    mov dword ptr [ecx + Shape.source], eax
    mov edi, dword ptr [qs_group]
    inc dword ptr [edi + Group.count]
    mov esi, dword ptr [edi + Group.last]
    mov dword ptr [edi + Group.last], ecx
    mov dword ptr [esi + Shape.next], ecx
    mov eax, dword ptr [esi + Shape.face]
    inc eax                             ; packets that no tag counted are numbered as they come
    cmp edx, eax
    cmovb edx, eax
    mov dword ptr [ecx + Shape.face], edx
    call dword ptr [qs_sourcing]
added:
    xor eax, eax
done:
    ret
no_room:
    mov dword ptr [qs_shapes_limit], 0
    jmp added

hash_texels:
    mov esi, dword ptr [ecx + Shape.command]
    mov edi, dword ptr [ecx + Shape.layout]
    call dword ptr [edi + Layout.hash_texels]
    mov dword ptr [ecx + Shape.source], eax
    ret

; Moves on to the next run, and adds it to its group, whether or not it has drawn. Keeps ebx, ecx and ebp.
qs_next_run:
    mov esi, dword ptr [qs_read_run]
    add esi, Run
    mov dword ptr [qs_read_run], esi
    mov eax, dword ptr [esi + Run + Run.start]
    mov dword ptr [qs_run_end], eax

    ; A slot counts in the epoch that it was filled in and the next, in which it gives the group's earlier self.
    mov eax, dword ptr [esi + Run.name]
    mov edx, eax
    shr edx, 32 - NAME_BITS
    shl edx, 4
probe:
    mov edi, dword ptr [qs_epoch]
    sub edi, dword ptr [qs_names + edx + Slot.epoch]
    cmp edi, 1
    ja unknown_name
    cmp eax, dword ptr [qs_names + edx + Slot.name]
    jne next_slot
    test edi, edi
    mov edi, dword ptr [qs_names + edx + Slot.group]
    jz join_group
    or dword ptr [edi + Group.flags], SUCCEEDED
new_group:
    mov eax, dword ptr [qs_epoch]
    mov dword ptr [qs_names + edx + Slot.epoch], eax
    mov eax, edi
    mov edi, dword ptr [qs_groups_end]
    add dword ptr [qs_groups_end], Group
    mov dword ptr [qs_names + edx + Slot.group], edi
    pxor xmm0, xmm0
    movdqa [edi + Group.flags], xmm0    ; and its count, extent and runs
    movdqa [edi + Group.object], xmm0   ; and its run_sizes
    mov dword ptr [edi + Group.earlier], eax
    mov dword ptr [edi + Group.first], ecx
    mov dword ptr [edi + Group.last], qs_no_shape
    mov eax, dword ptr [esi + Run.object]
    mov dword ptr [edi + Group.object], eax
    mov edx, dword ptr [esi + Run.flags]

    ; edx has the flags that the run gives the group.
choose_counter:
    mov dword ptr [qs_group], edi
    mov dword ptr [qs_sourcing], done
    mov eax, dword ptr [esi + Run.faces]
    cmp eax, dword ptr [esi + Run + Run.faces]
    je count_subfaces
    or edx, dword ptr [edi + Group.flags]
    or edx, COUNTED
    mov dword ptr [edi + Group.flags], edx
    mov edx, eax
    sub edx, dword ptr [esi + Run + Run.faces]
start_counting:
    add dword ptr [edi + Group.extent], edx
    rol dword ptr [edi + Group.run_sizes], 5
    add dword ptr [edi + Group.run_sizes], edx
    mov dword ptr [qs_counter], eax
    add eax, dword ptr [edi + Group.runs]
    mov dword ptr [qs_run_face], eax
    mov eax, dword ptr [esi + Run.source]
    mov dword ptr [qs_run_source], eax
    cmp edx, MIN_MESH                   ; a mesh is known by its source and its count of faces
    jb mixed
    add eax, edx
    cmp dword ptr [edi + Group.runs], 0
    jne compare_meshes
    mov dword ptr [edi + Group.mesh], eax
compare_meshes:
    cmp eax, dword ptr [edi + Group.mesh]
    je unmixed
mixed:
    or dword ptr [edi + Group.flags], MIXED
unmixed:
    test dword ptr [esi + Run.flags], BY_TEXTURE
    jz done
    mov dword ptr [qs_sourcing], hash_texels
    ret

count_subfaces:
    or dword ptr [edi + Group.flags], edx
    mov eax, dword ptr [esi + Run.subfaces]
    mov edx, eax
    sub edx, dword ptr [esi + Run + Run.subfaces]
    jz uncounted
    or dword ptr [edi + Group.flags], COUNTED
    jmp start_counting
uncounted:
    mov dword ptr [qs_sourcing], qs_trace_corners
    mov dword ptr [qs_batch], edx
    jmp start_counting

join_group:
    cmp dword ptr [edi + Group.count], 0
    jne has_first
    mov dword ptr [edi + Group.first], ecx
has_first:
    add dword ptr [edi + Group.runs], RUN_FACES
    mov edx, REPEATED
    cmp dword ptr [esi + Run.source], 0
    je choose_counter
    mov edx, REPEATED | SOURCED
    jmp choose_counter
unknown_name:
    mov dword ptr [qs_names + edx + Slot.name], eax
    xor edi, edi
    jmp new_group
next_slot:
    add edx, 16                         ; the table has room to run over its end
    jmp probe
