; Works out where each of a group's shapes should be in the next frame. The registers are as in packets_groups.asm.
;
; A shape that comes within an earlier one's tolerance of that place has proved the pair. One that comes within its leeway
; has not, but if they are a pair, that is no jump, no swerve and no slot that was filled anew.

; ebx counts the steps that are believed.
qs_forecast_group:
    mov eax, qs_default_tuning
    cmp ebp, dword ptr [qs_tuned_groups]
    jb tune
    cmp ebp, dword ptr [qs_tuned_end]
    cmovb eax, dword ptr [qs_effect_tuning]
tune:
    call qs_tune
    xor ebx, ebx
    mov dword ptr [ebp + Group.speed], ebx
    push ROUGH                          ; until a shape is found that has had two steps
    mov esi, dword ptr [ebp + Group.first]
forecast_shape:
    test dword ptr [esi + Shape.state], STEPPED
    jz stands
    mov edi, dword ptr [esi + Shape.partner]
    test dword ptr [edi + Shape.state], STEPPED
    jz measure
    mov dword ptr [esp], 0
measure:
    call qs_measure_step
    mov ecx, dword ptr [esi + Shape.speed]
    xor edx, edx
    test dword ptr [esi + Shape.state], STEADY
    jz note_leeway
    inc ebx
    add dword ptr [ebp + Group.speed], ecx
    mov edx, dword ptr [qs_slack]
    add edx, ecx
note_leeway:
    mov dword ptr [esi + Shape.leeway], edx

    ; A path that has been bending may go on bending, but a step that is in doubt must be borne out closely.
    xor edx, edx
    test dword ptr [esi + Shape.state], JUMPED | DOUBTFUL
    jnz tolerate
    lea edx, [eax + eax]
    test dword ptr [esi + Shape.state], ANCHORED
    jz unproved
    cmp eax, dword ptr [edi + Shape.tolerance]
    jb tolerate
unproved:
    mov eax, ecx
    shr eax, 1
    cmp edx, eax
    cmova edx, eax
tolerate:
    shr ecx, 3
    add ecx, edx
    add ecx, dword ptr [qs_slack]
    mov dword ptr [esi + Shape.tolerance], ecx

    ; The box reaches a quarter to a half of that each way.
    shr ecx, 2
    call qs_box
    mov dword ptr [esi + Shape.box_mask], ecx
    neg eax
    add eax, dword ptr [esi + Shape.corners]
    add eax, dword ptr [esi + Shape.step]
    mov dword ptr [esi + Shape.box], eax
next_shape:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz forecast_shape
    pop eax
    or dword ptr [ebp + Group.flags], eax
    test ebx, ebx
    jz done
    mov eax, dword ptr [ebp + Group.speed]
    xor edx, edx
    div ebx
    mov dword ptr [ebp + Group.speed], eax
done:
    ret

stands:
    pxor xmm0, xmm0
    movdqa [esi + Shape.step], xmm0
    mov dword ptr [esi + Shape.tolerance], 0
    mov dword ptr [esi + Shape.box_mask], -1
    mov eax, dword ptr [qs_jump]
    mov ecx, dword ptr [esi + Shape.scale]
    shr eax, cl
    mov dword ptr [esi + Shape.leeway], eax
    jmp next_shape

; Takes the lengths of the Tuning at eax.
qs_tune:
    push dword ptr [eax + Tuning.slack]
    pop dword ptr [qs_slack]
    push dword ptr [eax + Tuning.jump]
    pop dword ptr [qs_jump]
    ret
