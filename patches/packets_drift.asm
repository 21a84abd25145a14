; Follows shapes that have all left their paths by the same drift, as they do when the camera jerks or shakes.
;
; The registers are as in packets_groups.asm. qs_drift is the last one that the picture has shown. While the shapes in hand
; follow it, it is also in xmm5, where the searches allow for it. What is nearer drifts more, so they allow some slack too.

qs_forget_drift:
    mov dword ptr [qs_drift_length], 0
leave_drift:
    pxor xmm5, xmm5
    mov dword ptr [qs_drift_slack], 0
    mov dword ptr [qs_drift_mask], -1
    mov dword ptr [qs_drift_bias], 0
done:
    ret

; The shape is coherent, and no search has explained it. The pieces of a trail are so when their hints are all one out, but a
; neighbour then fits better. Keeps ebx and edx.
qs_learn_drift:
    cmp dword ptr [qs_streak], MIN_DRIFTERS
    jb done
    mov edi, dword ptr [esi + Shape.partner]
    test dword ptr [edi + Shape.state], STEADY
    jz done
    mov eax, dword ptr [esi + Shape.error]
    cmp eax, dword ptr [qs_jump]
    ja done
    test dword ptr [ebp + Group.flags], CROWD
    jz learn
    test dword ptr [esi + Shape.state], KNOWN
    jnz learn
    call qs_is_outdone
    jc done
learn:
    mov eax, dword ptr [esi + Shape.error]
    mov dword ptr [qs_drift_length], eax
    movdqa xmm1, [qs_residual]
    movdqa [qs_drift], xmm1
    ret
join_drift:
    movdqa xmm5, [qs_drift]
    mov ecx, dword ptr [qs_drift_length]
    shr ecx, 2
    mov dword ptr [qs_drift_slack], ecx
    shr ecx, 2
    call qs_box
    mov dword ptr [qs_drift_bias], eax
    mov dword ptr [qs_drift_mask], ecx
    ret

; Goes by the anchor at ecx, or by none. Keeps xmm0 and all but xmm1 and xmm2.
qs_review_drift:
    cmp ecx, qs_no_shape
    je leave_drift
    pushad
    mov edi, dword ptr [ecx + Shape.partner]
    movdqa xmm1, [ecx + Shape.motion]
    psubsw xmm1, [edi + Shape.step]
    psubsw xmm1, [qs_drift]
    call qs_length
    add eax, eax
    cmp eax, dword ptr [qs_drift_length]
    jae undrifted
    call join_drift
    popad
    ret
undrifted:
    popad
    jmp leave_drift

; xmm0 is how far the shape is from where ebx was heading, and eax the length of that. Sets the carry if the drift explains
; it, and else keeps both.
qs_follow_drift:
    test dword ptr [ebx + Shape.state], STEADY
    jz done
    push eax
    movdqa xmm1, xmm0
    psubsw xmm1, [qs_drift]
    call qs_length
    mov ecx, dword ptr [qs_drift_length]
    shr ecx, 2
    add ecx, dword ptr [ebx + Shape.tolerance]
    cmp eax, ecx
    jae tested
    add eax, eax
    cmp eax, dword ptr [esp]
tested:
    pop eax
    jnc done
    paddsw xmm0, [qs_drift]
    psraw xmm0, 1
    movdqa [qs_drift], xmm0
    ret
