; Finds partners for the loose shapes of a crowd. The registers are as in packets_groups.asm.
;
; A shape's partner lies in the gap between the partners of the anchors on either side, and is the one there that was
; heading nearest to it. If another is about as near, or another shape wants the same one, the pair is doubtful. Such a
; pair is not shown, but its step is kept, and the next frame may bear it out.

; ebx is where to start looking, and qs_follower the shape after the last clear pair's partner.
qs_pair_crowd:
    mov dword ptr [qs_gap], -1
    mov dword ptr [qs_leader], 0
    mov esi, dword ptr [qs_no_shape + Shape.later]
pair_shape:
    test dword ptr [esi + Shape.state], KNOWN
    jnz next_shape
    mov ecx, dword ptr [qs_leader]
    jecxz lead
    mov eax, dword ptr [ecx + Shape.face]
    xor eax, dword ptr [esi + Shape.face]
    test eax, -RUN_FACES
    jz follow_leader
lead:
    test dword ptr [esi + Shape.state], COHERENT
    jz find_gap
    test dword ptr [ebp + Group.flags], RESIZED
    jz next_shape
find_gap:
    cmp dword ptr [qs_ration], 0
    jne may_look
    cmp dword ptr [ebp + Group.count], 4 * MAX_SEARCH
    jb may_look
    or dword ptr [esi + Shape.state], DOUBTFUL
    jmp next_shape
may_look:
    mov eax, dword ptr [esi + Shape.gap]
    cmp eax, dword ptr [qs_gap]
    je in_gap
    mov dword ptr [qs_gap], eax
    mov ebx, eax
    mov dword ptr [qs_follower], 0
in_gap:
    mov eax, dword ptr [esi + Shape.partner]
    mov dword ptr [qs_measured], eax
    call guess_step
    mov edi, dword ptr [qs_follower]
    test edi, edi
    jz take_hint
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [edi + Shape.earlier_class]
    je test_hint
take_hint:
    mov edi, dword ptr [esi + Shape.partner]
test_hint:
    mov edx, FAR                        ; the best distance
    mov dword ptr [qs_runner_up], edx
    test edi, edi
    jz hinted
    test dword ptr [edi + Shape.state], CLAIMED
    jnz unhinted
    call qs_distance
    mov edx, eax
    shr eax, 2
    sub edx, eax                        ; the order counts for something
    jmp hinted
unhinted:
    xor edi, edi
hinted:
    mov dword ptr [esi + Shape.partner], edi
    mov dword ptr [qs_hint], edi
    mov ecx, dword ptr [qs_ration]
    shr ecx, 3
    add ecx, NEAR_SEARCH
    cmp ecx, MAX_GAP
    jbe rationed
    mov ecx, MAX_GAP
rationed:
    push ebx
    push ecx
    mov edi, ebx
    call qs_choose_chain
compare:
    test dword ptr [edi + Shape.state], CLAIMED
    jnz scanned
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [edi + Shape.earlier_class]
    je compare_closely
compared:
    mov edi, dword ptr [edi + ebx]
    loop compare
scanned:
    pop eax
    pop ebx
    call qs_pay_for_probes
    mov dword ptr [qs_follower], 0
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz next_shape
    imul edx, edx, 7
    shr edx, 2
    cmp edx, dword ptr [qs_runner_up]
    jb clear_winner
    or dword ptr [esi + Shape.state], DOUBTFUL
    jmp follow
clear_winner:
    mov eax, dword ptr [edi + Shape.next]
    mov dword ptr [qs_follower], eax
follow:
    mov ecx, 2                          ; the start follows slowly, in case this pair is false
follow_on:
    cmp ebx, edi
    jae court
    mov ebx, dword ptr [ebx + Shape.next]
    loop follow_on

court:
    cmp edi, dword ptr [qs_hint]
    jne note_leader
    or dword ptr [esi + Shape.state], HINTED
note_leader:
    mov eax, dword ptr [ebp + Group.flags]
    and eax, dword ptr [esi + Shape.source]
    jns measure_pair
    test dword ptr [esi + Shape.source], OF_RECORD
    jnz measure_pair
    mov eax, dword ptr [esi + Shape.source]
    xor eax, dword ptr [edi + Shape.source]
    test eax, SIZE_BITS
    jnz measure_pair
    mov dword ptr [qs_leader], esi
    mov dword ptr [qs_led], edi
    mov ebx, dword ptr [qs_gap]
measure_pair:
    or dword ptr [ebp + Group.flags], UNSURE
    mov eax, dword ptr [esi + Shape.error]
    cmp edi, dword ptr [qs_measured]
    je test_rival
    call qs_measure
test_rival:
    mov ecx, dword ptr [edi + Shape.rival]
    test dword ptr [edi + Shape.state], COURTED
    jz win
    test dword ptr [edi + Shape.state], STEADY
    jnz compare_rivals
    mov edx, dword ptr [qs_jump]
    cmp edx, dword ptr [ecx + Shape.speed]
    jb compare_rivals
    test dword ptr [ecx + Shape.state], HINTED
    jnz lose                            ; a newborn is nearer to the last newborn than that one's own next frame is
compare_rivals:
    mov edx, dword ptr [ecx + Shape.error]
    add eax, eax
    cmp eax, edx
    jb beat_rival
    shl edx, 2
    cmp edx, eax
    jb lose
    or dword ptr [esi + Shape.state], DOUBTFUL
    or dword ptr [ecx + Shape.state], DOUBTFUL
    jmp next_shape
lose:
    mov dword ptr [esi + Shape.partner], 0
    jmp next_shape
beat_rival:
    mov dword ptr [ecx + Shape.partner], 0
win:
    or dword ptr [edi + Shape.state], COURTED
    mov dword ptr [edi + Shape.rival], esi
next_shape:
    mov esi, dword ptr [esi + Shape.later]
    test esi, esi
    jnz pair_shape
    ret

; The rest of a model goes with the shape that was paired first, and qs_led is the last partner that it had.
follow_leader:
    mov eax, dword ptr [esi + Shape.partner]
    mov dword ptr [qs_measured], eax
    mov dword ptr [esi + Shape.partner], 0
    mov eax, dword ptr [ecx + Shape.state]
    and eax, DOUBTFUL | HINTED
    mov dword ptr [esi + Shape.state], eax
    mov edi, dword ptr [qs_led]
    mov eax, dword ptr [edi + Shape.face]
    xor eax, dword ptr [esi + Shape.face]
    and eax, -RUN_FACES
    xor eax, dword ptr [esi + Shape.face]         ; this face, in that run
pass_face:
    mov dword ptr [qs_led], edi
    mov edi, dword ptr [edi + Shape.next]
    cmp eax, dword ptr [edi + Shape.face]
    ja pass_face
    jne next_shape
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [edi + Shape.earlier_class]
    jne next_shape
    test dword ptr [edi + Shape.state], CLAIMED
    jnz next_shape
    mov dword ptr [esi + Shape.partner], edi
    jmp measure_pair

; Gives in xmm6 the step of a neighbour that belongs to the same thing, or else none.
guess_step:
    pxor xmm6, xmm6
    test dword ptr [ebp + Group.flags], REPEATED | IN_PART
    jz guessed
    mov edi, dword ptr [esi + Shape.next]
    test edi, edi
    jz guess_from_last
    test dword ptr [edi + Shape.state], ANCHORED
    jnz test_run
guess_from_last:
    cmp esi, dword ptr [ebp + Group.first]
    je guessed
    lea edi, [esi - Shape]
    cmp esi, dword ptr [edi + Shape.next]
    jne guessed
    cmp dword ptr [edi + Shape.partner], 0
    je guessed
    test dword ptr [edi + Shape.state], DOUBTFUL
    jnz guessed
test_run:
    mov eax, dword ptr [edi + Shape.face]
    xor eax, dword ptr [esi + Shape.face]
    test eax, -RUN_FACES
    jz guess
    cmp edi, esi
    ja guess_from_last
    ret
guess:
    movdqa xmm6, [edi + Shape.motion]
guessed:
    ret

compare_closely:
    cmp edi, dword ptr [qs_hint]
    je compared
    sub dword ptr [qs_ration], 2
    call qs_distance
    cmp eax, edx
    jae not_best
    xchg eax, edx
    mov dword ptr [esi + Shape.partner], edi
not_best:
    cmp eax, dword ptr [qs_runner_up]
    jae compared
    mov dword ptr [qs_runner_up], eax
    jmp compared

; How far the shape is from where edi was heading, by xmm6 if its own step is not believed. A difference in its
; edges counts too, since things keep their form as they move.
qs_distance:
    movdqa xmm1, [esi + Shape.corners]
    psubsw xmm1, [edi + Shape.corners]
    test dword ptr [edi + Shape.state], STEADY
    movdqa xmm0, xmm6
    jz weigh
    movdqa xmm0, [edi + Shape.step]
    paddsw xmm0, xmm5
weigh:
    psubsw xmm1, xmm0
    pshufd xmm0, xmm1, 0x93
    psubsw xmm0, xmm1
    pxor xmm2, xmm2
    psubsw xmm2, xmm0
    pmaxsw xmm0, xmm2
    pxor xmm2, xmm2
    psubsw xmm2, xmm1
    pmaxsw xmm1, xmm2
    paddsw xmm1, xmm0
    jmp qs_sum
