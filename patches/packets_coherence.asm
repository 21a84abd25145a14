; Notes shapes that leave their paths together. The registers are as in packets_groups.asm.

; A shape is coherent if it has left its path as the one before it did, and swept along if many have, as by a camera.
; xmm0 is its error. Where a group has several runs, each run's first shape speaks for the rest.
qs_test_coherence:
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
