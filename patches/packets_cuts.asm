; Decides which of a group's loose pairs are motion. A jump, a slot that was filled anew and a random shape are not.
;
; The registers are as in packets_groups.asm. Anchors have proved themselves, and are only counted.

qs_judge_group:
    mov eax, dword ptr [ebp + Group.count]
    mov dword ptr [qs_pairs], eax
    mov dword ptr [qs_tracked], eax
    mov dword ptr [qs_jumps], 0
    mov dword ptr [qs_swerves], 0
    mov dword ptr [qs_lone], 0
    mov dword ptr [qs_reach], FAR
    test dword ptr [ebp + Group.flags], CROWD
    jz reached
    call find_reach
reached:
    mov esi, dword ptr [qs_no_shape + Shape.later]
judge_shape:
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz unpaired
    mov eax, dword ptr [esi + Shape.source]
    cmp eax, dword ptr [edi + Shape.source]
    jne compare_models
same_thing:
    mov eax, dword ptr [esi + Shape.error]
    cmp eax, dword ptr [edi + Shape.leeway]
    jae weigh
    test dword ptr [edi + Shape.state], STEADY
    jnz test_doubt
    cmp eax, dword ptr [qs_reach]
    ja weigh
    dec dword ptr [qs_tracked]
test_doubt:
    test dword ptr [esi + Shape.state], DOUBTFUL
    jnz doubted
    or dword ptr [esi + Shape.state], PAIRED | MOVES | STEPPED | STEADY
next_shape:
    mov esi, dword ptr [esi + Shape.later]
    test esi, esi
    jnz judge_shape
    jmp judge_whole

weigh:
    mov ebx, dword ptr [edi + Shape.state]
    mov edx, dword ptr [edi + Shape.speed]
    mov eax, dword ptr [esi + Shape.speed]
    mov ecx, ebx
    and ecx, STEPPED | DOUBTFUL
    cmp ecx, STEPPED
    jne untracked

    ; A shape swerves if its change of step is longer than either step. A flipbook's outline may do so by rights.
    mov ecx, eax
    test ebx, JUMPED
    jz compare_steps
    shl ecx, 2
    cmp ecx, edx
    jb untracked                        ; it has settled
    mov ecx, eax
compare_steps:
    cmp ecx, edx
    cmovb ecx, edx
    add ecx, dword ptr [qs_slack]
    cmp ecx, dword ptr [esi + Shape.error]
    jae on_course
    mov ecx, dword ptr [esi + Shape.texel]
    cmp ecx, dword ptr [edi + Shape.texel]
    je swerves
    test dword ptr [ebp + Group.flags], IN_PART
    jnz on_course
    cmp dword ptr [ebp + Group.count], 3
    jb on_course
swerves:
    inc dword ptr [qs_swerves]
on_course:
    test ebx, STEADY
    jz test_reach
    test dword ptr [ebp + Group.flags], IN_PART | HAS_RECORDS | CROWD
    jz test_length
    test dword ptr [esi + Shape.state], SWEPT
    jnz test_length
    call is_refilled
    ja jumps
    jmp test_length

untracked:
    dec dword ptr [qs_tracked]
test_reach:
    xor edx, edx
    test dword ptr [ebp + Group.flags], CROWD
    jz test_model
    test dword ptr [esi + Shape.state], KNOWN | SWEPT
    jnz test_length
    cmp eax, dword ptr [qs_reach]
    jbe test_length
    shr eax, 1
    cmp eax, dword ptr [esi + Shape.error]
    ja test_length                      ; it has kept roughly to a step that was in doubt
    call qs_outline                     ; what is near the camera is both large and fast
    shr eax, 2
    add eax, dword ptr [qs_reach]
    cmp eax, dword ptr [esi + Shape.speed]
    jae test_length
    or dword ptr [esi + Shape.state], DOUBTFUL

    ; A step that is much like the last is no jump. A large shape, or one that was already moving at the speed edx, may take
    ; a longer one.
test_length:
    imul eax, dword ptr [esi + Shape.error], 3
    cmp eax, dword ptr [esi + Shape.speed]
    jb test_doubt
    mov ecx, dword ptr [esi + Shape.scale]
    mov ebx, dword ptr [esi + Shape.speed]
    sub ebx, edx
    sub ebx, edx
    shl ebx, cl
    sub ebx, dword ptr [qs_jump]
    jle test_doubt
    call qs_outline
    shl eax, cl
    add eax, eax
    cmp ebx, eax
    ja jumps
    jmp test_doubt

    ; An object jumps, or is random, as a whole. One swerve after a calm frame is a bounce.
judge_whole:
    test dword ptr [ebp + Group.flags], REPEATED
    jnz count_swerves
    mov eax, dword ptr [qs_jumps]
    add eax, eax
    cmp eax, dword ptr [qs_pairs]
    ja hold_group
count_swerves:
    mov eax, dword ptr [qs_swerves]
    add eax, eax
    cmp eax, dword ptr [qs_tracked]
    ja swerved
moves:
    cmp dword ptr [ebp + Group.count], 1
    je done
    cmp dword ptr [qs_lone], 0
    jne qs_weld
    call qs_are_pairs_sure
    jne qs_weld
done:
    ret
swerved:
    or dword ptr [ebp + Group.flags], ROUGH
    mov eax, dword ptr [ebp + Group.earlier]
    test dword ptr [eax + Group.flags], ROUGH
    jz moves
hold_group:
    or dword ptr [ebp + Group.flags], ROUGH
    mov esi, dword ptr [ebp + Group.first]
hold_shape:
    and dword ptr [esi + Shape.state], ANCHORED | STEPPED | JUMPED | DOUBTFUL
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz hold_shape
    ret

    ; A model that is known for certain may have been thrown at its birth.
test_model:
    test ebx, STEPPED
    jnz test_length
    mov ecx, dword ptr [ebp + Group.flags]
    and ecx, CERTAIN | IN_PART | HEIR | TRAIL
    cmp ecx, CERTAIN
    jne test_length
    mov edx, dword ptr [qs_jump]
    jmp test_length

    ; A model that has kept its source until now has been replaced by another.
compare_models:
    test eax, dword ptr [edi + Shape.source]
    jns same_thing
    xor eax, dword ptr [edi + Shape.source]
    test eax, SOURCE_BITS
    jz same_thing
    test dword ptr [edi + Shape.state], KEPT_SOURCE
    jz same_thing
    test dword ptr [ebp + Group.flags], HEIR | HAS_RECORDS | UNRECORDED
    jnz same_thing
    mov dword ptr [esi + Shape.partner], 0
unpaired:
    dec dword ptr [qs_pairs]
    dec dword ptr [qs_tracked]
    inc dword ptr [qs_lone]
    jmp next_shape
jumps:
    inc dword ptr [qs_jumps]
    or dword ptr [esi + Shape.state], JUMPED
doubted:
    inc dword ptr [qs_lone]
    or dword ptr [esi + Shape.state], STEPPED
    jmp next_shape

; How far a crowd's shape may be from a partner whose path is not known, going by the earlier group's steps.
find_reach:
    mov ecx, dword ptr [ebp + Group.count]
    cmp ecx, dword ptr [qs_loose]
    je no_anchors
    mov eax, dword ptr [ebp + Group.earlier]
    mov eax, dword ptr [eax + Group.speed]
    add eax, dword ptr [qs_slack]
    lea eax, [eax + eax * 2]
note_reach:
    mov dword ptr [qs_reach], eax
    ret
no_anchors:
    mov eax, FAR
    cmp dword ptr [ebp + Group.count], MAX_SEARCH
    jb note_reach
    xor eax, eax                        ; in so dense a crowd, something is always near
    jmp note_reach

; A slot that is filled anew keeps its name, so its middle must keep to its path, and closely if its flipbook has started
; again or it has lit up. More is allowed where the pair is not in doubt. Compares the middle's error with that.
; Keeps edx, the earlier speed.
is_refilled:
    movdqa xmm0, [esi + Shape.motion]
    psubsw xmm0, [edi + Shape.step]
    pshufd xmm1, xmm0, 0x4E
    paddsw xmm0, xmm1
    pshufd xmm1, xmm0, 0xB1
    paddsw xmm1, xmm0
    psraw xmm1, 2
    call qs_length
    mov ebx, dword ptr [esi + Shape.texel]
    sub ebx, dword ptr [edi + Shape.texel]
    mov ecx, dword ptr [edi + Shape.tolerance]
    jb compare_error
    movd xmm1, dword ptr [esi + Shape.colours]
    psubusb xmm1, [edi + Shape.colours]
    pslld xmm1, 8
    pxor xmm2, xmm2
    psadbw xmm1, xmm2
    push eax
    movd eax, xmm1
    cmp eax, RELIT
    pop eax
    ja compare_error
    mov ecx, dword ptr [qs_slack]
    shl ecx, 2
    test dword ptr [esi + Shape.state], KNOWN
    jnz lenient
    test dword ptr [ebp + Group.flags], CROWD
    jz lenient
    test dword ptr [ebp + Group.flags], RESIZED
    jnz allow_speed
    test ebx, ebx
    jnz allow_speed
lenient:
    mov ecx, dword ptr [qs_jump]
    shr ecx, 1
allow_speed:
    add ecx, edx
compare_error:
    cmp eax, ecx
    ret
