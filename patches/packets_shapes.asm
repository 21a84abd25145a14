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
    mov dword ptr [ecx + Shape.command], esi
    mov dword ptr [ecx + Shape.layout], edi
    mov dword ptr [ecx + Shape.depths_at], edx
    movdqu xmm0, [edx]
    movdqa [ecx + Shape.depths], xmm0
    call dword ptr [edi + Layout.read]

    mov esi, dword ptr [qs_read_run]
    cmp ebx, dword ptr [esi + Run + Run.start]
    jb in_run
later_run:
    call qs_next_run
    cmp ebx, dword ptr [esi + Run + Run.start]
    jae later_run
in_run:
    movdqa xmm0, [esi + Run.source]
    movdqa [ecx + Shape.source], xmm0   ; and its next, partner and state
    mov eax, dword ptr [esi + Run.faces]
    cmp ebx, dword ptr [eax - 4]
    jb counted
count_face:
    sub eax, 4
    cmp ebx, dword ptr [eax - 4]
    jae count_face
    mov dword ptr [esi + Run.faces], eax
counted:
    mov edx, dword ptr [esi + Run.first_face]
    sub edx, eax
    mov edi, dword ptr [esi + Run.group]
    inc dword ptr [edi + Group.count]
    mov eax, dword ptr [edi + Group.last]
    mov dword ptr [edi + Group.last], ecx
    mov dword ptr [eax + Shape.next], ecx
    mov eax, dword ptr [eax + Shape.face]
    inc eax                             ; packets that no tag counted are numbered as they come
    cmp edx, eax
    cmovb edx, eax
    mov dword ptr [ecx + Shape.face], edx
    mov eax, dword ptr [esi + Run.flags]
    and eax, BY_TEXTURE | BY_POINTS | BY_RECORD | ON_TRIAL
    jnz find_source
    ret
no_room:
    mov dword ptr [qs_shapes_limit], 0
    xor eax, eax
    ret

find_source:
    cmp eax, BY_RECORD
    je add_record
    test eax, ON_TRIAL
    jz tried
    mov edx, dword ptr [esi + Run.record]
    mov dword ptr [ecx + Shape.record], edx
    mov edx, dword ptr [esi + Run.first_face]
    sub edx, dword ptr [esi + Run + Run.faces]
    mov dword ptr [ecx + Shape.run_size], edx
    xor eax, ON_TRIAL
    jnz tried
    ret
tried:
    cmp eax, BY_POINTS
    je test_points
    test eax, BY_TEXTURE
    jnz hash_texels
add_record:
    mov eax, dword ptr [ecx + Shape.source]
    and eax, SOURCE_BITS
    shr eax, 8                          ; so that the class is not negative
    add dword ptr [ecx + Shape.class], eax
    xor eax, eax
    ret
test_points:
    cmp dword ptr [ecx + Shape.source], 0
    jns qs_trace_corners
    xor eax, eax
    ret
hash_texels:
    mov esi, dword ptr [ecx + Shape.command]
    mov edi, dword ptr [ecx + Shape.layout]
    call dword ptr [edi + Layout.hash_texels]
    mov dword ptr [ecx + Shape.source], eax
    xor eax, eax
    ret
