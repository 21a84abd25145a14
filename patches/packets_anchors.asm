; Finds the pairs that prove themselves.
;
; The earlier shape with the same face and class is a shape's hint, and that one's last step says where the shape should
; be now. A pair that bears this out is an anchor. The shapes that are no anchors are loose.

; Lists the loose shapes, from qs_no_shape on. Each has its hint as its partner. edi is the earlier group.
; ebx is the earlier shape at which to look for the next hint, and edx how far the faces have shifted.
; Most shapes are anchors, so all else that is known of them waits for qs_catch_up, or for the review.
qs_find_anchors:
    mov ebx, dword ptr [edi + Group.first]
    mov esi, dword ptr [ebp + Group.first]
    mov dword ptr [qs_last_anchor], qs_no_shape
find_hint:
    mov eax, dword ptr [esi + Shape.face]
    add eax, edx
test_face:
    cmp dword ptr [ebx + Shape.face], eax
    jne other_face
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [ebx + Shape.earlier_class]
    jne no_hint
qs_take_hint:
    movdqa xmm0, [esi + Shape.corners]
    psubsw xmm0, [ebx + Shape.corners]
    movdqa [esi + Shape.motion], xmm0
    psubsw xmm0, [ebx + Shape.step]
    pxor xmm1, xmm1
    psubsw xmm1, xmm0
    pmaxsw xmm1, xmm0
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pmaddwd xmm1, xmm7
    movd eax, xmm1
    cmp eax, dword ptr [ebx + Shape.tolerance]
    jae hint_fails
    cmp eax, dword ptr [qs_slack]
    ja test_neighbours
qs_hint_holds:
    bts dword ptr [ebx + Shape.state], CLAIMED_BIT
    jc no_hint
    mov dword ptr [qs_last_anchor], esi
qs_anchor:
    mov dword ptr [esi + Shape.partner], ebx
    mov dword ptr [esi + Shape.state], ANCHORED | PAIRED | MOVES | STEPPED | STEADY
    mov ebx, dword ptr [ebx + Shape.next]
qs_next_hint:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz find_hint
    ret

; In a crowd, a rough fit proves nothing if the next shape of either frame would fit about as well.
test_neighbours:
    test dword ptr [ebp + Group.flags], CROWD
    jz qs_hint_holds
    cmp ebx, dword ptr [esi + Shape.partner]
    je qs_hint_holds
    test dword ptr [ebx + Shape.state], CLAIMED
    jnz no_hint
    mov dword ptr [esi + Shape.error], eax
    mov edi, ebx
    call qs_is_outdone
    jnc qs_hint_holds
    call qs_measure
    mov dword ptr [esi + Shape.partner], edi
    call qs_catch_up
    jmp qs_find_shift

other_face:
    jg no_hint
    cmp dword ptr [esi + Shape.partner], 0
    jne no_hint
    mov ebx, dword ptr [ebx + Shape.next]
    dec dword ptr [qs_walk]
    jns test_face

    ; Partners that are looked up may lead back, so a group may pass each earlier shape only so often.
    cmp ebp, dword ptr [qs_walker]
    je no_hint
    mov dword ptr [qs_walker], ebp
    mov ecx, dword ptr [ebp + Group.earlier]
    imul ecx, dword ptr [ecx + Group.count], 2
    mov dword ptr [qs_walk], ecx
    jmp test_face
no_hint:
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz qs_no_hint
    cmp edi, ebx
    je claimed
    mov eax, dword ptr [edi + Shape.face]         ; its source has named its partner
    sub eax, dword ptr [esi + Shape.face]
    cmp eax, edx
    jne test_instance
take_named:
    mov ebx, edi
    mov edx, eax
    jmp qs_take_hint

    ; A face may have been culled in its own instance of a model, and shown in another.
test_instance:
    cmp dword ptr [esi + Shape.source], OF_MODEL | OF_RECORD
    jge take_named
    call qs_catch_up
    call qs_is_in_known_model
    jnz take_named
    mov dword ptr [esi + Shape.partner], 0
    jmp find_hint
claimed:
    call qs_measure
    call qs_catch_up
    jmp qs_list_loose

    ; A pair that is not in doubt needs no proof, and is an anchor if there is nothing in it to judge.
hint_fails:
    cmp eax, dword ptr [ebx + Shape.leeway]
    jae qs_weigh_hint
    cmp ebx, dword ptr [esi + Shape.partner]
    je qs_hint_holds
    mov ecx, dword ptr [ebp + Group.flags]
    and ecx, COUNTED | CROWD | UNSURE | TRAIL | CERTAIN
    cmp ecx, COUNTED | CERTAIN
    je qs_hint_holds
    cmp ecx, COUNTED
    jne qs_weigh_hint
    mov ecx, dword ptr [esi + Shape.source]
    cmp ecx, dword ptr [ebx + Shape.source]
    jne qs_weigh_hint
    imul ecx, dword ptr [ebx + Shape.tolerance], 2
    dec ecx
    cmp eax, ecx
    jbe qs_hint_holds
    cmp dword ptr [ebp + Group.count], 1
    je qs_hint_holds
    jmp qs_weigh_hint
