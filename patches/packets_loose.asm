; Deals with a shape whose hint has not proved itself. The registers are as in packets_anchors.asm.
;
; Its source, its model or its overlapping an earlier shape may still name its partner. Where the faces may have shifted, it
; is searched for. A shape that this makes no anchor is listed as loose.

; ebx is the hint, and eax its error.
qs_weigh_hint:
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
    call qs_catch_up
test_source:
    cmp edi, dword ptr [esi + Shape.partner]
    je known
    test dword ptr [edi + Shape.state], CLAIMED
    jnz qs_no_hint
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
    jns qs_find_shift
hinted:
    mov ebx, dword ptr [ebx + Shape.next]
qs_list_loose:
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
    jmp qs_next_hint
test_drift:
    call qs_follow_drift
    jc qs_hint_holds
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
    jnz qs_find_shift
    test dword ptr [esi + Shape.state], COHERENT
    jnz hinted
    jmp qs_find_shift
test_model:
    call qs_is_in_known_model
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
    jmp qs_take_hint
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
    jmp qs_list_loose

qs_no_hint:
    call qs_catch_up
    mov dword ptr [esi + Shape.error], FAR
    test dword ptr [ebp + Group.flags], CROWD
    jz qs_list_loose
    call qs_is_in_known_model
    jz culled_before
    test dword ptr [ebp + Group.flags], TEXTURED
    jz qs_find_shift
    mov eax, dword ptr [ebp + Group.flags]
    and eax, dword ptr [esi + Shape.source]
    js test_record
    xor edi, edi
    call qs_find_by_texels
    jc overlaps
    jmp qs_find_shift
test_record:
    test dword ptr [esi + Shape.source], OF_RECORD
    jz qs_find_shift
    xor edi, edi
    call qs_find_by_texels
    jnc qs_find_shift
    cmp dword ptr [edi + Shape.earlier_class], 0
    jns overlaps                        ; no record has named that one
    jmp qs_find_shift
culled_before:
    mov dword ptr [esi + Shape.state], KNOWN
    jmp qs_list_loose

; Sets the zero flag if the shape's run is one model, and has an anchor.
qs_is_in_known_model:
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

; Brings up to date what the searches go by. Changes ecx.
qs_catch_up:
    mov ecx, dword ptr [qs_last_anchor]
    jecxz caught_up
    mov dword ptr [qs_last_anchor], 0
    cmp dword ptr [qs_drift_length], 0
    je test_group
    call qs_review_drift
test_group:
    cmp ebp, dword ptr [qs_loose_group]
    je qs_note_anchor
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
    jne qs_note_anchor
    mov dword ptr [qs_anchored_run], -1
    mov ecx, dword ptr [ebp + Group.earlier]
    mov ecx, dword ptr [ecx + Group.first]
    jmp note_gap
qs_note_anchor:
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
