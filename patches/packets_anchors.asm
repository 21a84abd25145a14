; Finds the pairs that prove themselves.
;
; The earlier shape with the same face and class is a shape's hint, and that one's last step says where the shape should
; be now. A pair that bears this out is an anchor. The shapes that are no anchors are loose.

; Lists the loose shapes, from qs_no_shape on. Each has its hint as its partner.
; ebx is the earlier shape at which to look for the next hint, and edx how far the faces have shifted.
qs_find_anchors:
    xor edx, edx
    test dword ptr [ebp + Group.flags], RESIZED
    jz start
    test dword ptr [ebp + Group.flags], CERTAIN
    jnz start
    call qs_guess_shift
start:
    mov ebx, dword ptr [ebp + Group.earlier]
    mov ebx, dword ptr [ebx + Group.first]
    mov dword ptr [qs_gap], ebx
    mov dword ptr [qs_after_anchor], ebx
    mov dword ptr [qs_last_loose], qs_no_shape
    mov eax, dword ptr [ebp + Group.count]
    imul eax, eax, RATION
    add dword ptr [qs_ration], eax
    mov dword ptr [qs_anchored_speed], 0
    mov dword ptr [qs_lost], 0
    mov dword ptr [qs_doubts], MAX_DOUBTS
    mov dword ptr [qs_anchored_run], -1
    mov esi, dword ptr [ebp + Group.first]
find_hint:
    mov eax, dword ptr [esi + Shape.face]
    add eax, edx
    test ebx, ebx
    jz no_hint
test_face:
    cmp dword ptr [ebx + Shape.face], eax
    jne other_face
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [ebx + Shape.earlier_class]
    jne no_hint
take_hint:
    mov edi, ebx
    call qs_measure
    cmp eax, dword ptr [edi + Shape.tolerance]
    jae hint_fails
    test dword ptr [edi + Shape.state], CLAIMED
    jnz no_hint
    cmp eax, dword ptr [qs_slack]
    ja test_neighbours
hint_holds:
    mov ebx, dword ptr [edi + Shape.next]
    mov dword ptr [qs_gap], ebx
anchor:
    mov dword ptr [qs_lost], 0
    mov dword ptr [qs_after_anchor], ebx
    mov ecx, dword ptr [esi + Shape.face]
    mov dword ptr [qs_anchored_run], ecx
    or dword ptr [edi + Shape.state], CLAIMED
    mov dword ptr [esi + Shape.partner], edi
    mov dword ptr [esi + Shape.state], ANCHORED | PAIRED | MOVES | STEPPED | STEADY
    mov ecx, dword ptr [esi + Shape.speed]
    add dword ptr [qs_anchored_speed], ecx
    shr ecx, 3
    add ecx, dword ptr [qs_slack]
    lea eax, [ecx + eax * 2]            ; a path that has been bending may go on bending
    mov dword ptr [esi + Shape.tolerance], eax
next_shape:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz find_hint
    ret

; In a crowd, a rough fit proves nothing if the next shape of either frame would fit about as well.
test_neighbours:
    test dword ptr [ebp + Group.flags], CROWD
    jz hint_holds
    cmp edi, dword ptr [esi + Shape.partner]
    je hint_holds
    mov ecx, dword ptr [edi + Shape.next]
    jecxz test_later
    xchg edi, ecx
    call qs_miss
    mov edi, ecx
    cmp eax, dword ptr [esi + Shape.error]
    jb outdone
test_later:
    mov ecx, dword ptr [esi + Shape.next]
    jecxz clear_fit
    xchg esi, ecx
    call qs_miss
    mov esi, ecx
    cmp eax, dword ptr [esi + Shape.error]
    jb outdone
clear_fit:
    mov eax, dword ptr [esi + Shape.error]
    jmp hint_holds
outdone:
    mov dword ptr [esi + Shape.partner], edi
    jmp search

other_face:
    jg no_hint
    mov ebx, dword ptr [ebx + Shape.next]
    test ebx, ebx
    jnz test_face
no_hint:
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz unhinted
    cmp edi, ebx
    je loose
    mov ebx, edi                        ; its source has named its partner
    mov edx, dword ptr [edi + Shape.face]
    sub edx, dword ptr [esi + Shape.face]
    jmp take_hint
unhinted:
    mov dword ptr [esi + Shape.error], FAR
    test dword ptr [ebp + Group.flags], CROWD
    jz loose
    call is_in_known_model
    jnz search
    mov dword ptr [esi + Shape.state], KNOWN
    jmp loose

; Sets the zero flag if the shape's run is one model, and has an anchor.
is_in_known_model:
    mov ecx, dword ptr [ebp + Group.flags]
    not ecx
    test ecx, MODELS
    jnz tested_model
    mov ecx, dword ptr [esi + Shape.face]
    xor ecx, dword ptr [qs_anchored_run]
    test ecx, -RUN_FACES
tested_model:
    ret

hint_fails:
    cmp edi, dword ptr [esi + Shape.partner]
    je known
    test dword ptr [edi + Shape.state], CLAIMED
    jnz unhinted
    mov dword ptr [esi + Shape.partner], edi
    test dword ptr [ebp + Group.flags], CERTAIN
    jnz loose
    cmp dword ptr [qs_doubts], 0
    js loose
    call is_in_known_model
    jz known
    call test_coherence
    mov ecx, dword ptr [ebp + Group.flags]
    test ecx, RESIZED
    jnz search
    test dword ptr [esi + Shape.state], COHERENT
    jnz loose
    test ecx, CROWD
    jnz search
    mov eax, dword ptr [esi + Shape.error]
    mov ecx, dword ptr [edi + Shape.tolerance]
    jecxz loose
    shr eax, 1
    cmp eax, ecx
    jbe loose
    dec dword ptr [qs_doubts]           ; a rigid group in which nothing is found has changed course
    jns search
loose:
    inc dword ptr [qs_lost]
    mov eax, dword ptr [qs_after_anchor]
    mov dword ptr [esi + Shape.gap], eax
    mov eax, dword ptr [qs_last_loose]
    mov dword ptr [eax + Shape.later], esi
    mov dword ptr [qs_last_loose], esi
    jmp next_shape
known:
    or dword ptr [edi + Shape.state], CLAIMED
    mov dword ptr [esi + Shape.state], KNOWN
    mov ebx, dword ptr [edi + Shape.next]
    mov dword ptr [qs_gap], ebx
    mov dword ptr [qs_after_anchor], ebx
    call test_coherence
    jmp loose

; What is found may be a fluke, so the next search starts where this one did.
search:
    call qs_search
    test edi, edi
    jz loose
    or dword ptr [ebp + Group.flags], CROWD | SHIFTED
    mov dword ptr [qs_doubts], 0
    mov eax, dword ptr [esi + Shape.face]
    xor eax, dword ptr [qs_anchored_run]
    test eax, -RUN_FACES
    jnz shift
    or dword ptr [ebp + Group.flags], SPLIT
shift:
    mov edx, dword ptr [edi + Shape.face]
    sub edx, dword ptr [esi + Shape.face]
    mov ebx, dword ptr [edi + Shape.next]
    call qs_measure
    cmp edi, dword ptr [qs_gap]
    jne anchor
    jmp hint_holds

; A shape is coherent if it has left its path as the one before it did, and swept along if many have, as by a camera.
; Where a group has several runs, each run's first shape speaks for the rest.
test_coherence:
    test dword ptr [ebp + Group.flags], REPEATED
    jz compare_residuals
    mov eax, dword ptr [esi + Shape.face]
    and eax, -RUN_FACES
    add eax, ebp
    cmp eax, dword ptr [qs_coherent_run]
    mov dword ptr [qs_coherent_run], eax
    je note_coherence
compare_residuals:
    movdqa xmm1, xmm0
    psubsw xmm1, [qs_residual]
    movdqa [qs_residual], xmm0
    call qs_length
    shl eax, 2
    cmp eax, dword ptr [esi + Shape.error]
    jae incoherent
    mov dword ptr [qs_coherence], COHERENT
    inc dword ptr [qs_streak]
    cmp dword ptr [qs_streak], MIN_STREAK
    jb note_coherence
    mov dword ptr [qs_coherence], COHERENT | SWEPT
note_coherence:
    mov eax, dword ptr [qs_coherence]
    or dword ptr [esi + Shape.state], eax
    ret
incoherent:
    shr dword ptr [qs_streak], 1
    mov dword ptr [qs_coherence], 0
    ret
