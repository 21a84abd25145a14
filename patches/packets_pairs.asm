; Pairs each shape with the one that it was in the last frame.
;
; Only shapes of one name are compared. The earlier shape with the same face is a hint, and a shape's last step says
; where it should be now. A pair that bears this out is an anchor. A group is rigid until its faces are seen to shift, as
; they do when a loop skips the dead; it is then a crowd, in which a hint is not enough.
;
; Throughout, ebp is the group, esi one of its shapes, xmm0 that shape's corners, and edi an earlier shape.
; Distances are sums over the eight coordinates of four corners.

qs_pair_groups:
    mov dword ptr [qs_probes_left], FIRST_PROBES
    mov dword ptr [qs_comparisons_left], FIRST_PROBES
    mov eax, dword ptr [qs_tuning]
    mov ecx, dword ptr [eax + Tuning.slack]
    mov dword ptr [qs_slack], ecx
    mov ebp, dword ptr [qs_first_group]
    jmp any_group_left
pair_group:
    test dword ptr [ebp + Shape.flags], HELD
    jnz next_group
    mov eax, dword ptr [ebp + Shape.name]
    mov ecx, eax
    shr ecx, 32 - GROUP_BITS
    mov edx, dword ptr [qs_earlier_epoch]
probe:
    mov edi, ecx
    shl edi, 4
    add edi, dword ptr [qs_earlier_group_table]
    cmp edx, dword ptr [edi + Slot.epoch]
    jne newborn
    mov edi, dword ptr [edi + Slot.group]
    cmp eax, dword ptr [edi + Shape.name]
    je pair_with_earlier
    inc ecx
    and ecx, (1 << GROUP_BITS) - 1
    jmp probe
newborn:
    test dword ptr [ebp + Shape.flags], BY_TEXTURE
    jz next_group
    call qs_ask_for_weld                ; a face that has just turned to the front
    jmp next_group
pair_with_earlier:
    mov dword ptr [qs_earlier_group], edi
    mov eax, dword ptr [edi + Shape.flags]
    or eax, dword ptr [ebp + Shape.flags]
    and eax, IN_DRAW | BY_TEXTURE | REPEATED
    cmp eax, IN_DRAW
    jne inherit
    mov eax, dword ptr [ebp + Shape.last]
    cmp dword ptr [eax + Shape.face], 0x10000
    jb inherit
    or dword ptr [ebp + Shape.flags], CERTAIN     ; one call drew one model, and its faces were counted
    jmp classified
inherit:
    mov eax, dword ptr [edi + Shape.flags]
    and eax, CROWD | CHANGES_SOURCES
    or dword ptr [ebp + Shape.flags], eax
    mov eax, dword ptr [ebp + Shape.count]
    cmp eax, dword ptr [edi + Shape.count]
    je classified
    mov esi, ebp
    call has_gaps
    ja classified
    mov esi, edi
    call has_gaps
    ja classified
    or dword ptr [ebp + Shape.flags], CROWD   ; its size has changed, and not through culling
classified:
    ; In a crowd, shapes must come from the same memory, unless that has been seen to change from frame to frame.
    mov eax, dword ptr [ebp + Shape.flags]
    and eax, CROWD | CHANGES_SOURCES
    sub eax, CROWD
    cmp eax, 1
    sbb eax, eax
    mov dword ptr [qs_source_mask], eax
    call find_anchors
    cmp dword ptr [qs_unanchored], 0
    jne judge
    or dword ptr [ebp + Shape.flags], CALM
    jmp next_group
judge:
    call pair_the_rest
    call qs_judge_group
next_group:
    mov ebp, dword ptr [ebp + Shape.next_group]
any_group_left:
    test ebp, ebp
    jnz pair_group
    ret

; Compares the faces that were counted in the group at esi with those that were drawn.
has_gaps:
    mov eax, dword ptr [esi + Shape.last]
    movzx ecx, word ptr [eax + Shape.face]
    shr ecx, 2
    movzx eax, word ptr [eax + Shape.face + 2]
    cmp eax, ecx
    cmovb eax, ecx
    cmp eax, dword ptr [esi + Shape.count]
    ret

; ebx is the earlier shape at which to look for the next hint.
find_anchors:
    mov dword ptr [qs_unanchored], 0
    mov dword ptr [qs_shift], 0
    mov dword ptr [qs_anchored_speed], 0
    mov dword ptr [qs_search_from], edi
    mov ebx, edi
    mov esi, ebp
anchor_shape:
    add dword ptr [qs_probes_left], PROBES_PER_SHAPE
    movdqa xmm0, [esi + Shape.corners]
    mov eax, dword ptr [esi + Shape.face]
    add eax, dword ptr [qs_shift]
    jmp any_hint_left
pass_face:
    mov ebx, dword ptr [ebx + Shape.next]
any_hint_left:
    test ebx, ebx
    jz no_hint
    cmp dword ptr [ebx + Shape.face], eax
    js pass_face
    jne no_hint
    mov edi, ebx
    call measure
    cmp eax, dword ptr [edi + Shape.tolerance]
    jg hint_fails
    test dword ptr [edi + Shape.state], CLAIMED
    jnz no_hint
    mov ebx, dword ptr [edi + Shape.next]
    mov dword ptr [qs_search_from], ebx
anchor:
    or dword ptr [edi + Shape.state], CLAIMED
    mov dword ptr [esi + Shape.partner], edi
    mov dword ptr [esi + Shape.state], ANCHORED | PAIRED | MOVES
    call qs_take_step
    add dword ptr [qs_anchored_speed], eax
    cmp dword ptr [esi + Shape.face], 0x10000
    jae anchor_next
    call qs_check_trust
anchor_next:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz anchor_shape
    ret

hint_fails:
    cmp eax, UNLIKE
    je search_anyway
    mov dword ptr [esi + Shape.hint], edi
    mov dword ptr [esi + Shape.error], eax
    mov ecx, dword ptr [edi + Shape.tolerance]
    test ecx, ecx
    js no_hint
    test dword ptr [ebp + Shape.flags], CERTAIN
    jnz no_anchor
    shr eax, 1
    cmp eax, ecx
    ja search
no_hint:
    test dword ptr [ebp + Shape.flags], CROWD
    jz no_anchor
search_anyway:
    test dword ptr [ebp + Shape.flags], CERTAIN
    jnz no_anchor
    cmp dword ptr [esi + Shape.hint], 0
    jne search
    mov dword ptr [esi + Shape.error], UNLIKE

    ; The probes are rationed, which keeps the cost linear. What is found here may be a fluke, so the next search
    ; starts where this one did.
search:
    mov edi, dword ptr [qs_search_from]
    mov ecx, dword ptr [qs_probes_left]
    mov eax, MAX_SEARCH
    cmp ecx, eax
    cmova ecx, eax
    jmp any_probe_left
probe_shape:
    dec dword ptr [qs_probes_left]
    dec ecx
    test dword ptr [edi + Shape.state], CLAIMED
    jnz probed
    cmp dword ptr [edi + Shape.tolerance], 0
    jl probed
    call measure
    cmp eax, dword ptr [edi + Shape.tolerance]
    jg probed
    shl eax, 2
    cmp eax, dword ptr [esi + Shape.error]
    jb found
probed:
    mov edi, dword ptr [edi + Shape.next]
any_probe_left:
    jecxz no_anchor
    test edi, edi
    jnz probe_shape
no_anchor:
    inc dword ptr [qs_unanchored]
    jmp anchor_next
found:
    or dword ptr [ebp + Shape.flags], CROWD
    mov eax, dword ptr [edi + Shape.face]
    sub eax, dword ptr [esi + Shape.face]
    mov dword ptr [qs_shift], eax
    mov ebx, dword ptr [edi + Shape.next]
    cmp edi, dword ptr [qs_search_from]
    jne anchor
    mov dword ptr [qs_search_from], ebx
    jmp anchor

; In a rigid group the hint is the partner. In a crowd, the partner is the nearest of those that lie between the
; partners of the anchors on either side. ebx is the first of them.
pair_the_rest:
    mov ecx, dword ptr [ebp + Shape.count]
    sub ecx, dword ptr [qs_unanchored]
    mov eax, UNLIKE
    jz paced
    mov eax, dword ptr [qs_anchored_speed]
    xor edx, edx
    div ecx
    add eax, dword ptr [qs_slack]
    lea eax, [eax + eax * 2]
paced:
    mov dword ptr [qs_reach], eax          ; how far from its own path a shape may be, going by the anchors' steps
    mov ebx, dword ptr [qs_earlier_group]
    mov dword ptr [qs_previous_shape], 0
    mov esi, ebp
pair_shape:
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz unpaired
    mov ebx, dword ptr [edi + Shape.next]
pair_next:
    mov dword ptr [qs_previous_shape], esi
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz pair_shape
    ret
unpaired:
    ; Faces come in runs, so a clear pair just before gives a better hint than the last anchor does.
    mov ecx, dword ptr [qs_previous_shape]
    jecxz take_hint
    test dword ptr [ecx + Shape.state], DOUBTFUL | ANCHORED
    jnz take_hint
    mov edx, dword ptr [ecx + Shape.partner]
    test edx, edx
    jz take_hint
    mov edi, dword ptr [edx + Shape.next]
    test edi, edi
    jz take_hint
    mov eax, dword ptr [edi + Shape.face]
    sub eax, dword ptr [edx + Shape.face]
    add eax, dword ptr [ecx + Shape.face]
    cmp eax, dword ptr [esi + Shape.face]
    jne take_hint
    movdqa xmm0, [esi + Shape.corners]
    call measure
    cmp eax, UNLIKE
    je take_hint
    mov dword ptr [esi + Shape.hint], edi
    mov dword ptr [esi + Shape.error], eax
take_hint:
    mov edi, dword ptr [esi + Shape.hint]
    test edi, edi
    jz hint_checked
    test dword ptr [edi + Shape.state], CLAIMED
    jz hint_checked
    xor edi, edi
    mov dword ptr [esi + Shape.hint], edi
hint_checked:
    mov dword ptr [esi + Shape.partner], edi
    test dword ptr [ebp + Shape.flags], CROWD
    jz pair_next

    movdqa xmm0, [esi + Shape.corners]
    mov edx, UNLIKE                     ; the best error
    mov dword ptr [qs_runner_up], edx
    test edi, edi
    jz scan
    call compare_shapes
    mov edx, eax
    shr edx, 1                          ; the order counts for something
scan:
    add dword ptr [qs_comparisons_left], 2
    mov ecx, MAX_GAP
    mov edi, ebx
    jmp any_left_in_gap
compare:
    test dword ptr [edi + Shape.state], CLAIMED
    jnz scanned
    dec ecx
    cmp edi, dword ptr [esi + Shape.hint]
    je compared
    call compare_shapes
    cmp eax, UNLIKE
    je compared
    dec dword ptr [qs_comparisons_left]
    jg rationed
    xor ecx, ecx
rationed:
    cmp eax, edx
    jae not_best
    xchg eax, edx
    mov dword ptr [esi + Shape.partner], edi
not_best:
    cmp eax, dword ptr [qs_runner_up]
    jae compared
    mov dword ptr [qs_runner_up], eax
compared:
    mov edi, dword ptr [edi + Shape.next]
any_left_in_gap:
    jecxz scanned
    test edi, edi
    jnz compare
scanned:
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz pair_next
    lea edx, [edx + edx * 2]
    cmp edx, dword ptr [qs_runner_up]
    jb clear_winner
    ; A doubtful pair is not shown, but its step is kept: the next frame may bear it out.
    or dword ptr [esi + Shape.state], DOUBTFUL
    mov eax, dword ptr [esi + Shape.hint]
    test eax, eax
    jz claim
    mov edi, eax
    mov dword ptr [esi + Shape.partner], edi
clear_winner:
    mov ecx, 2                          ; the gap's start follows slowly, in case this pair is false
follow:
    cmp ebx, edi
    jae claim
    test ebx, ebx
    jz claim
    mov ebx, dword ptr [ebx + Shape.next]
    loop follow
claim:
    call compare_shapes
    mov dword ptr [esi + Shape.error], eax
    mov ecx, dword ptr [edi + Shape.next]
    jecxz test_reach
    mov ecx, dword ptr [ecx + Shape.source]
    xor ecx, dword ptr [edi + Shape.source]
    test ecx, dword ptr [qs_source_mask]
    jnz court                           ; its source tells it from its neighbours
test_reach:
    test dword ptr [edi + Shape.state], ANCHORED
    jnz court
    cmp eax, dword ptr [qs_reach]
    jbe court
    or dword ptr [esi + Shape.state], DOUBTFUL
court:
    mov ecx, dword ptr [edi + Shape.rival]
    test dword ptr [edi + Shape.state], COURTED
    jz win
    mov edx, dword ptr [ecx + Shape.error]
    add eax, eax
    cmp eax, edx
    jb beat_rival
    shl edx, 2
    cmp edx, eax
    jb lose
    or dword ptr [esi + Shape.state], DOUBTFUL
    or dword ptr [ecx + Shape.state], DOUBTFUL
    jmp pair_next
lose:
    mov dword ptr [esi + Shape.partner], 0
    jmp pair_next
beat_rival:
    mov dword ptr [ecx + Shape.partner], 0
win:
    or dword ptr [edi + Shape.state], COURTED
    mov dword ptr [edi + Shape.rival], esi
    jmp pair_next

; Notes the shape's step from edi, which is also the motion that it shows. Gives its length in eax.
qs_take_step:
    mov eax, dword ptr [esi + Shape.texel]
    sub eax, dword ptr [edi + Shape.texel]
    cmovz eax, dword ptr [edi + Shape.texel_step]
    mov dword ptr [esi + Shape.texel_step], eax
    psubsw xmm0, [edi + Shape.corners]
    movdqa [esi + Shape.step], xmm0
    movdqa [esi + Shape.motion], xmm0
    movdqa xmm1, xmm0
    call qs_length
    mov dword ptr [esi + Shape.speed], eax
    mov ecx, eax
    shr ecx, 2
    add ecx, dword ptr [qs_slack]
    mov dword ptr [esi + Shape.tolerance], ecx
    ret

; As measure, but a step that no anchor has borne out may have been a false one, so standing still is tried too.
compare_shapes:
    call measure
    cmp eax, UNLIKE
    je compared_shapes
    test dword ptr [edi + Shape.state], PAIRED
    jz unproven
    test dword ptr [edi + Shape.state], WEAK
    jz compared_shapes
unproven:
    cmp dword ptr [edi + Shape.tolerance], 0
    jl compared_shapes
    push eax
    movdqa xmm1, xmm0
    psubsw xmm1, [edi + Shape.corners]
    call qs_length
    cmp eax, dword ptr [esp]
    cmova eax, dword ptr [esp]
    add esp, 4
compared_shapes:
    ret

; How far the shape is from where edi was heading, in eax. Keeps the other general registers.
measure:
    mov eax, dword ptr [esi + Shape.kind]
    cmp eax, dword ptr [edi + Shape.kind]
    jne unlike
    mov eax, dword ptr [esi + Shape.source]
    xor eax, dword ptr [edi + Shape.source]
    test eax, dword ptr [qs_source_mask]
    jnz unlike
    movdqa xmm1, xmm0
    psubsw xmm1, [edi + Shape.corners]
    psubsw xmm1, [edi + Shape.step]
; The length of xmm1.
qs_length:
    pxor xmm2, xmm2
    psubsw xmm2, xmm1
    pmaxsw xmm1, xmm2
    pmaddwd xmm1, [qs_ones]
    pshufd xmm2, xmm1, 0x4E
    paddd xmm1, xmm2
    pshufd xmm2, xmm1, 0xB1
    paddd xmm1, xmm2
    movd eax, xmm1
    ret
unlike:
    mov eax, UNLIKE
    ret
