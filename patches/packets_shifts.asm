; Has a shape searched for, and goes on by the shift of the faces that this finds. The registers are as in
; packets_anchors.asm.

; What is found may be a fluke, so the next search starts where this one did.
qs_find_shift:
    mov edi, dword ptr [qs_fork]
    test edi, edi
    jnz test_fork
search_on:
    call qs_search
    test edi, edi
    jz qs_list_loose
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
    je qs_hint_holds
    or dword ptr [edi + Shape.state], CLAIMED
    push dword ptr [qs_gap]
    mov ecx, esi
    mov dword ptr [esi + Shape.partner], edi
    call qs_note_anchor
    pop dword ptr [qs_gap]
    jmp qs_anchor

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
    jmp qs_take_hint
forget_fork:
    mov dword ptr [qs_fork], 0
    jmp search_on
