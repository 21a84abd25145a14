; Decides which of a group's pairs are motion. A jump, a slot that was filled anew and a random shape are not.
;
; The registers are as in packets_pairs.asm. Anchors have proved themselves, and are only counted.

qs_judge_group:
    xor eax, eax
    mov dword ptr [qs_jumps], eax
    mov dword ptr [qs_swerves], eax
    mov dword ptr [qs_pairs], eax
    mov dword ptr [qs_tracked], eax
    mov esi, ebp
judge_shape:
    mov edi, dword ptr [esi + Shape.partner]
    test edi, edi
    jz held
    inc dword ptr [qs_pairs]
    test dword ptr [esi + Shape.state], ANCHORED
    jz judge_pair
    inc dword ptr [qs_tracked]
    jmp next_shape

judge_pair:
    movdqa xmm0, [esi + Shape.corners]
    pshufd xmm1, xmm0, 0x93
    psubsw xmm1, xmm0
    call qs_length
    mov ecx, dword ptr [qs_tuning]
    mov ebx, dword ptr [ecx + Tuning.jump]
    movzx ecx, byte ptr [esi + Shape.kind + 1]
    shl eax, cl
    lea ebx, [ebx + eax * 2]            ; the longest step, for a shape of this size
    call qs_take_step
    cmp dword ptr [edi + Shape.tolerance], 0
    jl untracked
    mov edx, dword ptr [edi + Shape.speed]
    test dword ptr [edi + Shape.state], PAIRED
    jz limited
    lea ebx, [ebx + edx * 2]
limited:

    ; A shape swerves if its change of step is longer than either step. A flipbook's outline may do so by rights.
    inc dword ptr [qs_tracked]
    cmp edx, eax
    cmovb edx, eax
    add edx, dword ptr [qs_slack]
    cmp edx, dword ptr [esi + Shape.error]
    jae steady
    mov ecx, dword ptr [esi + Shape.texel]
    cmp ecx, dword ptr [edi + Shape.texel]
    je swerves
    test dword ptr [ebp + Shape.flags], IN_PART
    jnz steady
    cmp dword ptr [ebp + Shape.count], 3
    jb steady
swerves:
    inc dword ptr [qs_swerves]
steady:
    test dword ptr [ebp + Shape.flags], IN_PART | CROWD
    jz test_length

    ; A slot that is filled anew keeps its name, so its middle must keep to its path.
    psubsw xmm0, [edi + Shape.step]
    pshufd xmm1, xmm0, 0x4E
    paddsw xmm0, xmm1
    pshufd xmm1, xmm0, 0xB1
    paddsw xmm1, xmm0
    call qs_length
    shr eax, 3
    mov edx, dword ptr [edi + Shape.speed]
    add edx, dword ptr [qs_slack]
    cmp eax, edx
    ja jumps
untracked:
    test dword ptr [ebp + Shape.flags], IN_PART | CROWD
    jz test_length
    cmp dword ptr [esi + Shape.texel_step], 0
    jge test_length
    cmp dword ptr [edi + Shape.texel_step], 0
    jge doubted                         ; a flipbook has started again, unless it runs backwards
test_length:
    mov eax, dword ptr [esi + Shape.speed]
    movzx ecx, byte ptr [esi + Shape.kind + 1]
    shl eax, cl
    cmp eax, ebx
    ja jumps
    test dword ptr [esi + Shape.state], DOUBTFUL
    jnz doubted
    or dword ptr [esi + Shape.state], PAIRED | MOVES
    test dword ptr [ebp + Shape.flags], CROWD
    jz check_trust
    or dword ptr [esi + Shape.state], WEAK
    jmp held
check_trust:
    call qs_check_trust
    jmp next_shape
jumps:
    inc dword ptr [qs_jumps]
doubted:                                ; a step that is in doubt must be borne out closely
    mov eax, dword ptr [esi + Shape.speed]
    shr eax, 4
    add eax, dword ptr [qs_slack]
    mov dword ptr [esi + Shape.tolerance], eax
held:
    call qs_ask_for_weld
next_shape:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz judge_shape

    mov eax, dword ptr [qs_earlier_group]
    mov eax, dword ptr [eax + Shape.count]
    cmp eax, dword ptr [ebp + Shape.count]
    cmova eax, dword ptr [ebp + Shape.count]
    shr eax, 2
    cmp eax, dword ptr [qs_pairs]
    jb sources_serve
    or dword ptr [ebp + Shape.flags], CHANGES_SOURCES
sources_serve:

    ; An object jumps, or is random, as a whole. One swerve after a calm frame is a bounce.
    mov eax, dword ptr [qs_jumps]
    add eax, eax
    cmp eax, dword ptr [qs_pairs]
    ja hold_group
    mov eax, dword ptr [qs_swerves]
    add eax, eax
    cmp eax, dword ptr [qs_tracked]
    ja swerved
    cmp dword ptr [qs_tracked], 0
    je done
    or dword ptr [ebp + Shape.flags], CALM
done:
    ret
swerved:
    mov eax, dword ptr [qs_earlier_group]
    test dword ptr [eax + Shape.flags], CALM
    jnz done
hold_group:
    mov esi, ebp
hold_shape:
    mov dword ptr [esi + Shape.state], 0
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz hold_shape
    jmp qs_ask_for_weld

; A shape whose face was counted, or that is a part of its own, keeps its own motion. Others go with their neighbours.
qs_check_trust:
    mov eax, dword ptr [ebp + Shape.flags]
    test eax, BY_TEXTURE
    jnz untrusted
    test eax, IN_PART
    jnz done
    test eax, CROWD
    jnz test_count
    mov eax, dword ptr [qs_earlier_group]
    test dword ptr [eax + Shape.flags], CALM
    jnz done
test_count:
    mov eax, dword ptr [esi + Shape.face]
    cmp eax, 0x10000
    jae done
    test eax, 3
    jnz untrusted
    mov eax, dword ptr [ebp + Shape.last]
    mov eax, dword ptr [eax + Shape.face]
    shr eax, 1
    cmp eax, dword ptr [ebp + Shape.count]
    jae done
untrusted:
    or dword ptr [esi + Shape.state], UNCOUNTED
    jmp qs_ask_for_weld
