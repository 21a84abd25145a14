; Guesses how far the faces of a group that has changed its size have shifted. The registers are as in packets_groups.asm.
;
; Most lists grow at their end, so the two frames' first shapes belong together. Some put the newest first, and then their
; last shapes do. Being near is not enough to show that, since things of one age lie near each other whichever they are.
; But those also look alike, and a thing that has aged by a frame does not.

; Gives the shift in edx.
qs_guess_shift:
    mov eax, dword ptr [ebp + Group.earlier]
    mov eax, dword ptr [eax + Group.last]
    mov edx, dword ptr [eax + Shape.face]
    mov eax, dword ptr [ebp + Group.last]
    sub edx, dword ptr [eax + Shape.face]
    jns unshifted
    call sample
    js unshifted
    push edx
    push eax
    xor edx, edx
    call sample
    pop ecx
    pop edx
    lea ecx, [ecx + ecx * 2]            ; it must fit three times as well
    cmp ecx, eax
    jb shifted
unshifted:
    xor edx, edx
shifted:
    ret

; Gives in eax the mean distance of the first few pairs under the shift edx. Sets the sign flag if most of them look alike.
sample:
    push -1                             ; those that have changed, less those that have not
    push 0                              ; their distances
    xor ebx, ebx
    pxor xmm6, xmm6
    mov esi, dword ptr [ebp + Group.first]
    mov edi, dword ptr [ebp + Group.earlier]
    mov edi, dword ptr [edi + Group.first]
compare_faces:
    mov eax, dword ptr [esi + Shape.face]
    add eax, edx
    cmp eax, dword ptr [edi + Shape.face]
    jg pass_earlier
    jl pass_shape
    call qs_distance
    add dword ptr [esp], eax
    mov eax, dword ptr [esi + Shape.colours]
    xor eax, dword ptr [edi + Shape.colours]
    mov ecx, dword ptr [esi + Shape.texel]
    xor ecx, dword ptr [edi + Shape.texel]
    or eax, ecx
    cmp eax, 1
    sbb eax, eax
    lea eax, [eax * 2 + 1]
    add dword ptr [esp + 4], eax
    inc ebx
    cmp ebx, MAX_SAMPLES
    jae sampled
pass_shape:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz compare_faces
    jmp sampled
pass_earlier:
    mov edi, dword ptr [edi + Shape.next]
    cmp edi, qs_last_shape
    jne compare_faces
sampled:
    pop eax
    pop ecx
    test ebx, ebx
    jz averaged
    push edx
    xor edx, edx
    div ebx
    pop edx
averaged:
    test ecx, ecx
    ret
