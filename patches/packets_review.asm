; Makes a frame ready to be the earlier one. The first tick is the busiest, so this waits for the second.
;
; The registers are as in packets_groups.asm. The shapes of an earlier group end in qs_last_shape, which matches nothing.

qs_review_frame:
    mov dword ptr [qs_last_shape + Shape.face], 0x7FFFFFFF
    mov dword ptr [qs_last_shape + Shape.state], CLAIMED
    mov dword ptr [qs_last_shape + Shape.next], qs_last_shape
    mov dword ptr [qs_last_shape + Shape.alike], qs_last_shape
    call qs_review_samples
    inc dword ptr [qs_source_epoch]
    movdqa xmm7, [qs_ones]
    mov ebp, dword ptr [qs_first_group]
    jmp any_group_left
review_group:
    mov dword ptr [ebp + Group.entered], -1
    mov dword ptr [qs_shared_corners], -1
    cmp dword ptr [ebp + Group.count], 0
    je empty
    cmp dword ptr [ebp + Group.extent], 0
    je counted
    or dword ptr [ebp + Group.flags], COUNTED
counted:
    cmp dword ptr [ebp + Group.count], MIN_STREAK
    jb test_order
    test dword ptr [ebp + Group.flags], REPEATED | CERTAIN
    jnz test_order
    call qs_count_shared_corners
    cmp eax, dword ptr [ebp + Group.count]
    jb test_order
    or dword ptr [ebp + Group.flags], SURFACE

    ; A crowd that has kept its order for two frames has stopped being one. A surface needs only one.
test_order:
    mov eax, dword ptr [ebp + Group.flags]
    and eax, CROWD | RESIZED | SHIFTED
    cmp eax, CROWD
    jne review_shapes
    or dword ptr [ebp + Group.flags], CALM
    mov eax, dword ptr [ebp + Group.earlier]
    test dword ptr [eax + Group.flags], CALM
    jnz rigid
    test dword ptr [ebp + Group.flags], COUNTED
    jz review_shapes
    call qs_count_shared_corners
    cmp eax, dword ptr [ebp + Group.count]
    jb review_shapes
rigid:
    and dword ptr [ebp + Group.flags], -1 - CROWD
review_shapes:
    call qs_review_texels
    call qs_review_records
    call qs_forecast_group
    mov esi, dword ptr [ebp + Group.first]
review_pair:
    xor eax, eax
    xchg eax, dword ptr [esi + Shape.record]
    mov dword ptr [esi + Shape.earlier_record], eax
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz next_pair
    call compare_sources
    test dword ptr [esi + Shape.state], ANCHORED
    jz next_pair
    cmp dword ptr [esi + Shape.earlier_record], 0
    je next_pair
    call qs_try_record
next_pair:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz review_pair

    mov esi, dword ptr [ebp + Group.first]
classify:
    mov eax, dword ptr [esi + Shape.layout]
    add eax, dword ptr [esi + Shape.scale]
    test dword ptr [ebp + Group.flags], BY_TEXTURE
    jnz classed
    cmp dword ptr [esi + Shape.earlier_record], 0
    je add_record
    call qs_adopt_record
add_record:
    mov ecx, dword ptr [esi + Shape.source]
    cmp ecx, OF_MODEL | OF_RECORD
    jb classed
    and ecx, SOURCE_BITS
    shr ecx, 8
    add eax, ecx
classed:
    mov dword ptr [esi + Shape.earlier_class], eax
    mov edi, esi
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz classify
    mov dword ptr [edi + Shape.next], qs_last_shape

    ; The next frame will most likely want the sources as this one would.
    mov eax, dword ptr [ebp + Group.flags]
    test eax, BY_TEXTURE | IN_DRAW | SOURCED
    jz next_group
    call qs_choose_matching
    test ebx, ebx
    js next_group
    mov edi, ebp
    call qs_enter_sources
next_group:
    add ebp, Group
any_group_left:
    cmp ebp, dword ptr [qs_groups_end]
    jb review_group
    ret

empty:
    or dword ptr [ebp + Group.flags], EMPTY
    jmp next_group

; A run that is paired with one of another source or size may be a loop over particles, and no model.
compare_sources:
    mov eax, dword ptr [esi + Shape.source]
    mov ecx, dword ptr [edi + Shape.source]
    cmp eax, ecx
    jne test_models
    or dword ptr [esi + Shape.state], KEPT_SOURCE
compared:
    ret
test_models:
    test eax, ecx
    jns compared
    xor ecx, eax
    test ecx, OF_RECORD
    jnz compared
    and eax, SIZE_BITS
    cmp eax, MIN_MESH
    jb compared
    or dword ptr [ebp + Group.flags], VARIED
    ret
