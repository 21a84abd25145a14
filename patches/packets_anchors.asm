; Finds the pairs that prove themselves.
;
; The earlier shape with the same face and class is a shape's hint, and that one's last step says where the shape should
; be now. A pair that bears this out is an anchor. The shapes that are no anchors are loose.

; Lists the loose shapes, from qs_no_shape on. Each has its hint as its partner. edi is the earlier group.
; ebx is the earlier shape at which to look for the next hint, and edx how far the faces have shifted.
; Most shapes are anchors, so all else that is known of them waits for catch_up, or for the review.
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
take_hint:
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
hint_holds:
    bts dword ptr [ebx + Shape.state], CLAIMED_BIT
    jc no_hint
    mov dword ptr [qs_last_anchor], esi
anchor:
    mov dword ptr [esi + Shape.partner], ebx
    mov dword ptr [esi + Shape.state], ANCHORED | PAIRED | MOVES | STEPPED | STEADY
    mov ebx, dword ptr [ebx + Shape.next]
next_shape:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz find_hint
    ret

; Brings up to date what the searches go by. Changes ecx.
catch_up:
    mov ecx, dword ptr [qs_last_anchor]
    jecxz caught_up
    mov dword ptr [qs_last_anchor], 0
    cmp dword ptr [qs_drift_length], 0
    je test_group
    call qs_review_drift
test_group:
    cmp ebp, dword ptr [qs_loose_group]
    je note_anchor
    mov dword ptr [qs_loose_group], ebp
    mov dword ptr [qs_last_loose], qs_no_shape
    mov dword ptr [qs_loose], 0
    mov dword ptr [qs_fork], 0
    mov dword ptr [qs_doubts], MAX_DOUBTS
    push ecx
    imul ecx, dword ptr [ebp + Group.count], RATION
    add dword ptr [qs_ration], ecx
    pop ecx
    cmp ecx, qs_no_shape
    jne note_anchor
    mov dword ptr [qs_anchored_run], -1
    mov ecx, dword ptr [ebp + Group.earlier]
    mov ecx, dword ptr [ecx + Group.first]
    jmp note_gap
note_anchor:
    mov dword ptr [qs_noted_anchor], ecx
    push dword ptr [ecx + Shape.face]
    pop dword ptr [qs_anchored_run]
    mov ecx, dword ptr [ecx + Shape.partner]
    mov ecx, dword ptr [ecx + Shape.next]
note_gap:
    mov dword ptr [qs_gap], ecx
    mov dword ptr [qs_after_anchor], ecx
    mov dword ptr [qs_lost], 0
caught_up:
    ret

; In a crowd, a rough fit proves nothing if the next shape of either frame would fit about as well.
test_neighbours:
    test dword ptr [ebp + Group.flags], CROWD
    jz hint_holds
    cmp ebx, dword ptr [esi + Shape.partner]
    je hint_holds
    test dword ptr [ebx + Shape.state], CLAIMED
    jnz no_hint
    mov dword ptr [esi + Shape.error], eax
    mov edi, ebx
    call qs_is_outdone
    jnc hint_holds
    call qs_measure
    mov dword ptr [esi + Shape.partner], edi
    call catch_up
    jmp search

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
    jz unhinted
    cmp edi, ebx
    je claimed
    mov eax, dword ptr [edi + Shape.face]         ; its source has named its partner
    sub eax, dword ptr [esi + Shape.face]
    cmp eax, edx
    jne test_instance
take_named:
    mov ebx, edi
    mov edx, eax
    jmp take_hint

    ; A face may have been culled in its own instance of a model, and shown in another.
test_instance:
    cmp dword ptr [esi + Shape.source], OF_MODEL | OF_RECORD
    jge take_named
    call catch_up
    call is_in_known_model
    jnz take_named
    mov dword ptr [esi + Shape.partner], 0
    jmp find_hint
claimed:
    call qs_measure
    call catch_up
    jmp loose
unhinted:
    call catch_up
    mov dword ptr [esi + Shape.error], FAR
    test dword ptr [ebp + Group.flags], CROWD
    jz loose
    call is_in_known_model
    jz culled_before
    test dword ptr [ebp + Group.flags], TEXTURED
    jz search
    mov eax, dword ptr [ebp + Group.flags]
    and eax, dword ptr [esi + Shape.source]
    js test_record
    xor edi, edi
    call qs_find_by_texels
    jc overlaps
    jmp search
test_record:
    test dword ptr [esi + Shape.source], OF_RECORD
    jz search
    xor edi, edi
    call qs_find_by_texels
    jnc search
    cmp dword ptr [edi + Shape.earlier_class], 0
    jns overlaps                        ; no record has named that one
    jmp search
culled_before:
    mov dword ptr [esi + Shape.state], KNOWN
    jmp loose

; Sets the zero flag if the shape's run is one model, and has an anchor.
is_in_known_model:
    mov ecx, dword ptr [ebp + Group.flags]
    and ecx, dword ptr [esi + Shape.source]
    not ecx
    test ecx, MODELS
    jnz tested_model
    mov ecx, dword ptr [esi + Shape.face]
    xor ecx, dword ptr [qs_anchored_run]
    test ecx, -RUN_FACES
    jnz tested_model
    mov ecx, dword ptr [qs_noted_anchor]
    mov ecx, dword ptr [ecx + Shape.class]
    not ecx
    test ecx, MODELS
tested_model:
    ret

    ; A pair that is not in doubt needs no proof, and is an anchor if there is nothing in it to judge.
hint_fails:
    cmp eax, dword ptr [ebx + Shape.leeway]
    jae measure
    cmp ebx, dword ptr [esi + Shape.partner]
    je hint_holds
    mov ecx, dword ptr [ebp + Group.flags]
    and ecx, COUNTED | CROWD | UNSURE | TRAIL | CERTAIN
    cmp ecx, COUNTED | CERTAIN
    je hint_holds
    cmp ecx, COUNTED
    jne measure
    mov ecx, dword ptr [esi + Shape.source]
    cmp ecx, dword ptr [ebx + Shape.source]
    jne measure
    imul ecx, dword ptr [ebx + Shape.tolerance], 2
    dec ecx
    cmp eax, ecx
    jbe hint_holds
    cmp dword ptr [ebp + Group.count], 1
    je hint_holds
measure:
    cmp dword ptr [qs_drift_length], 0
    jne test_drift
undrifted:
    mov edi, ebx
    mov dword ptr [esi + Shape.error], eax
    test dword ptr [edi + Shape.state], STEPPED
    jz measured
    movdqa xmm1, [esi + Shape.motion]
    call qs_length
measured:
    mov dword ptr [esi + Shape.speed], eax
    cmp dword ptr [qs_last_anchor], 0
    je test_source
    call catch_up
test_source:
    cmp edi, dword ptr [esi + Shape.partner]
    je known
    test dword ptr [edi + Shape.state], CLAIMED
    jnz unhinted
    mov dword ptr [esi + Shape.partner], edi
    test dword ptr [ebp + Group.flags], CERTAIN | CROWD | MODELS
    jnz classify
rigid:
    imul ecx, dword ptr [edi + Shape.tolerance], 2
    dec ecx
    cmp dword ptr [esi + Shape.error], ecx
    jbe hinted
    cmp dword ptr [qs_doubts], 0
    js hinted
    mov ecx, dword ptr [ebp + Group.earlier]
    mov ecx, dword ptr [ecx + Group.flags]
    not ecx
    test ecx, SURFACE | COUNTED
    jz hinted
    call qs_test_coherence
    test dword ptr [esi + Shape.state], COHERENT
    jnz hinted
    dec dword ptr [qs_doubts]           ; a rigid group in which nothing is found has changed course
    jns search
hinted:
    mov ebx, dword ptr [ebx + Shape.next]
loose:
    test dword ptr [esi + Shape.state], COHERENT
    jz list_shape
    call qs_learn_drift
list_shape:
    inc dword ptr [qs_lost]
    inc dword ptr [qs_loose]
    mov eax, dword ptr [qs_after_anchor]
    mov dword ptr [esi + Shape.gap], eax
    mov eax, dword ptr [qs_last_loose]
    mov dword ptr [eax + Shape.later], esi
    mov dword ptr [qs_last_loose], esi
    jmp next_shape
test_drift:
    call qs_follow_drift
    jc hint_holds
    jmp undrifted
classify:
    mov ecx, dword ptr [ebp + Group.flags]
    test ecx, CERTAIN
    jnz hinted
    and ecx, dword ptr [esi + Shape.source]
    js test_model
    test dword ptr [ebp + Group.flags], CROWD
    jz rigid
    call qs_find_overlap
    jc overlaps
    mov edi, ebx
crowded:
    call qs_test_coherence
    test dword ptr [ebp + Group.flags], RESIZED
    jnz search
    test dword ptr [esi + Shape.state], COHERENT
    jnz hinted
    jmp search
test_model:
    call is_in_known_model
    jz known
    test dword ptr [ebp + Group.flags], CROWD
    jz rigid
    jmp crowded
overlaps:
    mov dword ptr [esi + Shape.state], KNOWN | SWEPT
    mov dword ptr [qs_lost], -1
    cmp edi, dword ptr [esi + Shape.partner]
    je claim
    mov dword ptr [esi + Shape.partner], edi
    mov edx, dword ptr [edi + Shape.face]
    sub edx, dword ptr [esi + Shape.face]
    or dword ptr [ebp + Group.flags], SHIFTED | SPLIT | UNSURE
    mov ebx, edi
    jmp take_hint
known:
    test dword ptr [esi + Shape.state], SWEPT
    jnz claim
    mov dword ptr [esi + Shape.state], KNOWN
    call qs_test_coherence
claim:
    or dword ptr [edi + Shape.state], CLAIMED
    mov ebx, dword ptr [edi + Shape.next]
    mov dword ptr [qs_gap], ebx
    mov dword ptr [qs_after_anchor], ebx
    jmp loose

; What is found may be a fluke, so the next search starts where this one did.
search:
    mov edi, dword ptr [qs_fork]
    test edi, edi
    jnz test_fork
search_on:
    call qs_search
    test edi, edi
    jz loose
    cmp dword ptr [qs_fork], 0
    jne forked
    mov dword ptr [qs_fork], ebx
    mov dword ptr [qs_fork_shift], edx
forked:
    or dword ptr [ebp + Group.flags], CROWD | SHIFTED | UNSURE
    mov dword ptr [qs_doubts], 0
    mov eax, dword ptr [esi + Shape.face]
    xor eax, dword ptr [qs_anchored_run]
    test eax, -RUN_FACES
    jnz shift
    or dword ptr [ebp + Group.flags], SPLIT
shift:
    mov edx, dword ptr [edi + Shape.face]
    sub edx, dword ptr [esi + Shape.face]
    mov ebx, edi
    movdqa xmm0, [esi + Shape.corners]
    psubsw xmm0, [edi + Shape.corners]
    movdqa [esi + Shape.motion], xmm0
    cmp edi, dword ptr [qs_gap]
    je hint_holds
    or dword ptr [edi + Shape.state], CLAIMED
    push dword ptr [qs_gap]
    mov ecx, esi
    mov dword ptr [esi + Shape.partner], edi
    call note_anchor
    pop dword ptr [qs_gap]
    jmp anchor

; The shift that held before a search may still be the right one, if what the search found had only taken another's place.
pass_fork:
    mov edi, dword ptr [edi + Shape.next]
test_fork:
    mov eax, dword ptr [esi + Shape.face]
    add eax, dword ptr [qs_fork_shift]
    cmp dword ptr [edi + Shape.face], eax
    jl pass_fork
    mov dword ptr [qs_fork], edi
    jne search_on
    test dword ptr [edi + Shape.state], CLAIMED
    jnz forget_fork
    cmp edi, ebx
    jae forget_fork
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [edi + Shape.earlier_class]
    jne search_on
    call qs_miss
    cmp eax, dword ptr [edi + Shape.tolerance]
    jae search_on
    mov dword ptr [qs_fork], 0
    mov dword ptr [esi + Shape.partner], 0
    or dword ptr [ebp + Group.flags], SPLIT
    mov edx, dword ptr [qs_fork_shift]
    mov ebx, edi
    jmp take_hint
forget_fork:
    mov dword ptr [qs_fork], 0
    jmp search_on
