; Blends the picture of a call that a pacing entry names. ebx is its Picture, and all of these keep ebp.

; Finds, among the ecx Pictures at ebx, that of the key in eax, or else one that is free. Sets the carry if there is one.
qs_picture_find:
    xor esi, esi
test_picture:
    mov edx, dword ptr [ebx + Picture.mark]
    sub edx, dword ptr [qs_frame]
    cmp edx, 1
    ja free                             ; neither this frame nor the last has used it
    cmp eax, dword ptr [ebx + Picture.key]
    je found
next_picture:
    add ebx, Picture
    loop test_picture
    mov ebx, esi
    test ebx, ebx
    jz done
    mov dword ptr [ebx + Picture.key], eax
found:
    stc
done:
    ret
free:
    mov esi, ebx
    jmp next_picture

; Sets the zero flag if the call is not to be blended.
qs_picture_open:
    cmp dword ptr [qs_tagging], 0
    jne same_as_before                  ; it is a part of another picture
    mov eax, dword ptr [POSITION]
    mov dword ptr [ebx + Picture.start], eax
    mov dword ptr [qs_tuning], qs_default_tuning
    pushad
    mov ecx, ebx
    call qs_packets_open
    popad
    cmp dword ptr [qs_tagging], 0
    ret

; Ends a picture that the whole scene lags with.
qs_picture_close:
    call qs_lag_note
    mov eax, dword ptr [qs_frame]
    inc eax
    mov dword ptr [qs_scenery_mark], eax
    call survey
    jmp keep

; Ends one that lags alone. If it cannot all be drawn again, the other ticks show what the call draws on them.
qs_picture_close_alone:
    mov eax, dword ptr [POSITION]
    cmp eax, dword ptr [ebx + Picture.start]
    je qs_tags_stop
    call survey
    jz keep
    mov dword ptr [qs_shapes_limit], 0
    ret
keep:
    mov eax, dword ptr [qs_frame]
    inc eax
    mov dword ptr [ebx + Picture.mark], eax
    mov eax, qs_replay_keep
    call keeping_registers
    mov eax, qs_packets_blend
    call keeping_registers
    pushad
    mov eax, 1
    call qs_replay_settle
    popad
    ret

; Gives the picture's span in esi and edi. Sets the zero flag if all of it was going to be shown.
survey:
    mov esi, dword ptr [ebx + Picture.start]
    mov edi, dword ptr [POSITION]
    mov dword ptr [ebx + Picture.stop], edi
    mov eax, qs_packets_close
    call keeping_registers
    pushad
    call qs_replay_survey
    cmp eax, 1
    popad
    ret

; Takes what has been drawn since the position esi out of the picture. Its room stays in use.
qs_picture_hide:
    push dword ptr [POSITION]
    mov eax, qs_replay_drop
    call keeping_registers
    pop dword ptr [POSITION]
    ret

; Sets the zero flag if this frame's first tick kept the picture.
qs_picture_draw:
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [ebx + Picture.mark]
    jne done
    mov eax, qs_packets_move
    call keeping_registers
    mov esi, dword ptr [ebx + Picture.start]
    mov edi, dword ptr [ebx + Picture.stop]
    mov eax, qs_replay_draw
keeping_registers:
    pushad
    call eax
    popad
same_as_before:
    cmp eax, eax
    ret
