; Pairs each shape with the one that it was in the last frame.
;
; Only shapes of one group and class are compared. The earlier shape with the same face is a hint, and its last step
; says where it should be now. A pair that bears this out is an anchor. A group is rigid until its faces are seen to
; shift, as they do when a loop skips the dead. It is then a crowd, in which a hint is not enough.
;
; Throughout, ebp is the group, esi one of its shapes, and edi an earlier shape. xmm7 holds a 1 in each word.
; A length is a sum over the eight coordinates of four corners.

qs_pair_groups:
    cmp dword ptr [qs_run_end], -1
    je runs_read
    call qs_next_run
    jmp qs_pair_groups
runs_read:
    mov dword ptr [qs_ration], FIRST_RATION
    mov eax, dword ptr [qs_tuning]
    mov eax, dword ptr [eax + Tuning.slack]
    mov dword ptr [qs_slack], eax
    movdqa xmm7, [qs_ones]
    mov ebp, dword ptr [qs_picture_groups]
    jmp any_group_left
pair_group:
    mov edi, dword ptr [ebp + Group.earlier]
    test edi, edi
    jz next_group
    cmp dword ptr [edi + Group.count], 0
    je next_group
    cmp dword ptr [ebp + Group.count], 0
    je next_group
    mov eax, dword ptr [edi + Group.flags]
    and eax, CROWD | REPEATED | SOURCED
    or eax, dword ptr [ebp + Group.flags]
    mov ecx, dword ptr [ebp + Group.extent]
    cmp ecx, dword ptr [edi + Group.extent]
    jne resized
    test eax, COUNTED
    jnz classify
    mov ecx, dword ptr [ebp + Group.count]
    cmp ecx, dword ptr [edi + Group.count]
    je classify
resized:                                ; and not through culling
    or eax, CROWD
classify:
    mov dword ptr [ebp + Group.flags], eax
    test eax, HELD | BY_TEXTURE | IN_DRAW | SOURCED
    jnz special_group
anchor_group:
    call find_anchors
    cmp dword ptr [qs_last_loose], qs_no_shape
    jne judge_group
    or dword ptr [ebp + Group.flags], CALM
next_group:
    add ebp, Group
any_group_left:
    cmp ebp, dword ptr [qs_groups_end]
    jb pair_group
    ret

special_group:
    test eax, HELD
    jnz next_group
    and eax, IN_DRAW | BY_TEXTURE | REPEATED | COUNTED
    cmp eax, IN_DRAW | COUNTED
    jne compare_sources
    or dword ptr [ebp + Group.flags], CERTAIN     ; one call drew one model, and its faces were counted
    and dword ptr [ebp + Group.flags], -1 - CROWD
    jmp anchor_group
compare_sources:
    test dword ptr [ebp + Group.flags], BY_TEXTURE | SOURCED
    jz anchor_group
    call qs_match_sources
    jmp anchor_group

judge_group:
    mov eax, dword ptr [qs_last_loose]
    mov dword ptr [eax + Shape.later], 0
    test dword ptr [ebp + Group.flags], CROWD
    jz paired
    call qs_pair_crowd
paired:
    call qs_judge_group
    jmp next_group

; Lists the shapes that are no anchors, which are loose, from qs_no_shape on. Each has its hint as its partner.
; ebx is the earlier shape at which to look for the next hint, and edx how far the faces have shifted.
find_anchors:
    mov ebx, dword ptr [ebp + Group.earlier]
    mov ebx, dword ptr [ebx + Group.first]
    mov dword ptr [qs_gap], ebx
    mov dword ptr [qs_last_loose], qs_no_shape
    mov eax, dword ptr [ebp + Group.count]
    imul eax, eax, RATION
    add dword ptr [qs_ration], eax
    xor edx, edx
    mov dword ptr [qs_anchored_speed], edx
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
    movdqa xmm1, [esi + Shape.corners]
    psubsw xmm1, [ecx + Shape.corners]
    psubsw xmm1, [ecx + Shape.step]
    call qs_length
    cmp eax, dword ptr [esi + Shape.error]
    jb outdone
test_later:
    mov ecx, dword ptr [esi + Shape.next]
    jecxz clear_fit
    movdqa xmm1, [ecx + Shape.corners]
    psubsw xmm1, [edi + Shape.corners]
    psubsw xmm1, [edi + Shape.step]
    call qs_length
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
    jnz search
    jmp loose

hint_fails:
    cmp edi, dword ptr [esi + Shape.partner]
    je known
    test dword ptr [edi + Shape.state], CLAIMED
    jnz unhinted
    mov dword ptr [esi + Shape.partner], edi
    mov ecx, dword ptr [ebp + Group.flags]
    test ecx, CERTAIN
    jnz loose
    test ecx, CROWD
    jnz search
    mov ecx, dword ptr [edi + Shape.tolerance]
    jecxz loose
    shr eax, 1
    cmp eax, ecx
    ja search
loose:
    mov eax, dword ptr [qs_gap]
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
    jmp loose

; Looks on from the last anchor for a shape that was heading here. The probes are rationed, which keeps the cost linear.
search:
    mov ecx, dword ptr [qs_ration]
    shr ecx, 3
    inc ecx
    cmp ecx, MAX_SEARCH
    jbe rationed
    mov ecx, MAX_SEARCH
rationed:
    push ecx
    mov edi, dword ptr [qs_gap]
    test edi, edi
    jz not_found
probe:
    mov eax, dword ptr [edi + Shape.tolerance]
    shr eax, 1                          ; the first coordinate rules most out
    add eax, dword ptr [esi + Shape.corners]
    sub eax, dword ptr [edi + Shape.corners]
    sub eax, dword ptr [edi + Shape.step]
    cmp ax, word ptr [edi + Shape.tolerance]
    jb probe_closely
probed:
    mov edi, dword ptr [edi + Shape.next]
    test edi, edi
    loopne probe
not_found:
    call pay_for_probes
    jmp loose
probe_closely:
    test dword ptr [edi + Shape.state], CLAIMED
    jnz probed
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [edi + Shape.earlier_class]
    jne probed
    dec dword ptr [qs_ration]
    movdqa xmm1, [esi + Shape.corners]
    psubsw xmm1, [edi + Shape.corners]
    psubsw xmm1, [edi + Shape.step]
    call qs_length
    cmp eax, dword ptr [edi + Shape.tolerance]
    jae probed
    shl eax, 2
    cmp eax, dword ptr [esi + Shape.error]
    jae probed

    ; What is found may be a fluke, so the next search starts where this one did.
    call pay_for_probes
    or dword ptr [ebp + Group.flags], CROWD
    mov edx, dword ptr [edi + Shape.face]
    sub edx, dword ptr [esi + Shape.face]
    mov ebx, dword ptr [edi + Shape.next]
    call qs_measure
    cmp edi, dword ptr [qs_gap]
    jne anchor
    mov dword ptr [qs_gap], ebx
    jmp anchor

; Takes the count of probes that were allowed from the stack. ecx of them are left.
pay_for_probes:
    sub ecx, dword ptr [esp + 4]
    add dword ptr [qs_ration], ecx
    jns paid
    mov dword ptr [qs_ration], 0
paid:
    ret 4

; Notes the shape's step from edi, which is also the motion that it shows, and the step's length, its speed.
; Gives its error in eax: how far the shape is from where edi was heading.
qs_measure:
    movdqa xmm0, [esi + Shape.corners]
    psubsw xmm0, [edi + Shape.corners]
    movdqa [esi + Shape.step], xmm0
    movdqa [esi + Shape.motion], xmm0
    pxor xmm2, xmm2
    psubsw xmm2, xmm0
    pmaxsw xmm2, xmm0
    pmaddwd xmm2, xmm7
    psubsw xmm0, [edi + Shape.step]
    pxor xmm1, xmm1
    psubsw xmm1, xmm0
    pmaxsw xmm1, xmm0
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm2
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pmaddwd xmm1, xmm7
    movq qword ptr [esi + Shape.error], xmm1      ; and its speed
    movd eax, xmm1
    ret

; Gives the length of xmm1 in eax.
qs_length:
    pxor xmm2, xmm2
    psubsw xmm2, xmm1
    pmaxsw xmm1, xmm2
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pmaddwd xmm1, xmm7
    packssdw xmm1, xmm1
    pmaddwd xmm1, xmm7
    movd eax, xmm1
    ret
