; Shows a call values that lie between two frames', and then puts the game's own back.
;
; Each routine is called with a Blend pushed, pops it, and keeps every register. Inside, ebp is that Blend and ebx one
; of its records. A record starts with a Blended. Its fields follow, and only the Blend's own routines know them.

; Adds a record of the object in eax, or reads it again if this frame has one.
qs_blend_remember:
    pushad
    mov ecx, eax
    mov eax, remember
    call guarded
    popad
    ret 4

; A blend from behind looks for its objects on every tick, so that it never writes to one that has gone. This drops the
; records, unless they are in use, and sets the carry if the objects are to be added. The caller is guarded.
qs_blend_begin:
    pushad
    mov ebp, dword ptr [esp + 36]
    mov eax, dword ptr [ebp + Blend.rule]
    mov eax, dword ptr [eax]
    or eax, dword ptr [ebp + Blend.is_shown]
    jnz begun
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [ebp + Blend.mark]
    je begin_again
    call start_frame
begin_again:
    mov eax, dword ptr [ebp + Blend.records]
    mov dword ptr [ebp + Blend.end], eax
    stc
begun:
    popad
    ret 4

; Adds a record of the object in eax, whose identity is in edx unless the blend has an `id`.
qs_blend_add:
    pushad
    mov ebp, dword ptr [esp + 36]
    mov ebx, dword ptr [ebp + Blend.end]
    mov dword ptr [ebx + Blended.id], edx
    lea edi, [ebx + Blended]
    call new_record
    popad
    ret 4

; What starts afresh on a held tick must not have its old values put back. The object is in eax.
qs_blend_forget:
    pushad
    mov ebp, dword ptr [esp + 36]
    call find
    jae forgotten
    mov dword ptr [ebx + Blended.state], FORGOTTEN
forgotten:
    popad
    ret 4

; Puts this tick's values in the game, unless they are there.
qs_blend_show:
    pushad
    mov eax, show
    call guarded
    popad
    jc qs_blend_undo
    ret 4

; Puts the game's own values back, if they are not there.
qs_blend_undo:
    pushad
undo_the_rest:                          ; a record is marked before it is put back, so each fault uses one up
    mov eax, undo
    call guarded
    jc undo_the_rest
    popad
    ret 4

guarded:
    mov ebp, dword ptr [esp + 40]       ; over this call, the registers and the return address
    mov edx, dword ptr [ebp + Blend.rule]
    jmp qs_guarded

; Sets the carry and points ebx at the record of the object in eax, or else points it at the records' end.
find:
    mov ebx, dword ptr [ebp + Blend.records]
    jmp find_in_rest
find_record:
    cmp eax, dword ptr [ebx + Blended.object]
    stc
    je done
    mov ebx, dword ptr [ebx + Blended.next]
find_in_rest:
    cmp ebx, dword ptr [ebp + Blend.end]
    jb find_record
done:
    ret

; Begins the records of the frame whose mark is in eax. A blend that lags has a second buffer, which keeps the last frame's.
start_frame:
    xchg eax, dword ptr [ebp + Blend.mark]
    mov edx, dword ptr [ebp + Blend.end]
    mov ebx, dword ptr [ebp + Blend.records]
    inc eax
    cmp eax, dword ptr [ebp + Blend.mark]
    cmovne edx, ebx
    mov eax, dword ptr [ebp + Blend.earlier]
    cmp eax, ebx
    cmove edx, ebx
    mov dword ptr [ebp + Blend.earlier], ebx
    mov dword ptr [ebp + Blend.earlier_end], edx
    mov dword ptr [ebp + Blend.records], eax
    mov dword ptr [ebp + Blend.end], eax
    add eax, dword ptr [ebp + Blend.room]
    mov dword ptr [ebp + Blend.limit], eax
    ret

remember:
    cmp dword ptr [edx], 0              ; the rule has faulted
    jne done
    mov eax, dword ptr [qs_frame]
    add eax, dword ptr [ebp + Blend.ahead]
    inc eax                             ; no frame's mark is 0
    cmp eax, dword ptr [ebp + Blend.mark]
    je same_frame
    call start_frame
same_frame:
    mov eax, ecx
    call find
    lea edi, [ebx + Blended]
    jae new_record
    jmp dword ptr [ebp + Blend.reread]
new_record:
    mov dword ptr [ebx + Blended.object], eax
    mov dword ptr [ebx + Blended.state], REMEMBERED
    mov dword ptr [ebx + Blended.overridden], 0
    call dword ptr [ebp + Blend.is_wanted]  ; this also notes its identity
    test eax, eax
    jz done
    call dword ptr [ebp + Blend.read]   ; this gives 0 in edi if the record does not fit
    test edi, edi
    jz done
    mov dword ptr [ebx + Blended.next], edi
    mov dword ptr [ebp + Blend.end], edi

    ; Notes how far away the last frame's record of the object is, if it has as many values. Objects mostly keep their
    ; order, so the search starts after the last that was found, and goes round.
    mov dword ptr [ebx + Blended.earlier], 0
    mov esi, dword ptr [ebp + Blend.earlier]
    cmp esi, dword ptr [ebp + Blend.earlier_end]
    jae done
    mov ecx, dword ptr [ebp + Blend.earlier_end]
    mov eax, dword ptr [ebx + Blended.id]
    cmp ebx, dword ptr [ebp + Blend.records]
    cmovne esi, dword ptr [ebp + Blend.cursor]
    mov dword ptr [ebp + Blend.cursor], esi
find_earlier:
    cmp esi, ecx
    jb compare_earlier
    cmp ecx, dword ptr [ebp + Blend.cursor]
    jb done
    mov esi, dword ptr [ebp + Blend.earlier]
    mov ecx, dword ptr [ebp + Blend.cursor]
    dec ecx                             ; short of the cursor, which tells that this is the second part
    jmp find_earlier
compare_earlier:
    mov edx, esi
    mov esi, dword ptr [esi + Blended.next]
    cmp eax, dword ptr [edx + Blended.id]
    jne find_earlier
    mov dword ptr [ebp + Blend.cursor], esi
    sub edx, ebx
    sub esi, edi
    cmp edx, esi
    jne done
    mov dword ptr [ebx + Blended.earlier], edx
    ret

show:
    mov eax, dword ptr [ebp + Blend.is_shown]
    or eax, dword ptr [edx]
    jnz done
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [ebp + Blend.mark]
    jne done
    call dword ptr [ebp + Blend.moment]
    cmp eax, WHOLE_WAY
    je done
    mov dword ptr [ebp + Blend.is_shown], 1
    push eax
    call dword ptr [ebp + Blend.is_moving]
    pop ecx
    imul eax, ecx
    mov dword ptr [ebp + Blend.weight], eax
    mov ebx, dword ptr [ebp + Blend.records]
    jmp show_the_rest
show_record:
    cmp dword ptr [ebx + Blended.state], REMEMBERED
    jne show_next
    call dword ptr [ebp + Blend.is_same]
    test eax, eax
    jz show_next
    mov dword ptr [ebx + Blended.state], SHOWN
    mov eax, dword ptr [ebx + Blended.overridden]
    mov ecx, dword ptr [ebp + Blend.mix]
    cmp dword ptr [ebp + Blend.weight], 0
    jge mix
    xor eax, eax                        ; both ends of an earlier step were drawn, whoever wrote them
    mov ecx, dword ptr [ebp + Blend.mix_back]
mix:
    mov dword ptr [ebp + Blend.is_cut], eax
    lea edi, [ebx + Blended]
    call ecx
    cmp dword ptr [ebp + Blend.is_cut], 0
    je mixed
    mov ecx, dword ptr [ebp + Blend.cut_mark]
    jecxz cut_noted
    mov eax, dword ptr [ebp + Blend.mark]
    inc eax
    mov dword ptr [ecx], eax
cut_noted:
    lea edi, [ebx + Blended]
    call dword ptr [ebp + Blend.put_drawn]
mixed:
    call dword ptr [ebp + Blend.then]
show_next:
    mov ebx, dword ptr [ebx + Blended.next]
show_the_rest:
    cmp ebx, dword ptr [ebp + Blend.end]
    jb show_record
    ret

undo:
    cmp dword ptr [ebp + Blend.is_shown], 0
    je done
    mov ebx, dword ptr [ebp + Blend.records]
    jmp undo_any_left
undo_record:
    cmp dword ptr [ebx + Blended.state], SHOWN
    jne undo_next
    mov dword ptr [ebx + Blended.state], REMEMBERED
    lea edi, [ebx + Blended]
    call dword ptr [ebp + Blend.put_current]
    call dword ptr [ebp + Blend.then]
undo_next:
    mov ebx, dword ptr [ebx + Blended.next]
undo_any_left:
    cmp ebx, dword ptr [ebp + Blend.end]
    jb undo_record
    mov dword ptr [ebp + Blend.is_shown], 0
    ret
