; What the copy of an effect's code calls. These routines keep every register and flag, unless they say otherwise.
;
; The journal has an entry for each store: its address, its size and the bytes that it is about to overwrite. It fills
; from the last entry down, and qs_journal_room is the number of the next free one. qs_note_4, qs_note_2 and qs_note_1
; each note a store of that size to the address in eax; they are made from exact_note.asm.
;
; Only the first store to a place needs an entry. So qs_noted has, for the low word of an address, the negated sum of the
; address and the size that were last noted there. The copy tests that before it calls.

; Notes the stores of a repeated string instruction: ecx elements of eax bytes each, from edi. Changes eax.
qs_note_string:
    pushfd
    push ecx
    push edx
    mov edx, eax
    imul ecx, eax
    mov eax, edi
    test dword ptr [esp + 8], BACKWARDS
    jz any_dword_left
    add eax, edx
    sub eax, ecx
    jmp any_dword_left
note_dword:
    call qs_note_4
    add eax, 4
any_dword_left:
    sub ecx, 4
    jae note_dword
    add ecx, 4
    jz string_noted
note_byte:
    call qs_note_1
    inc eax
    loop note_byte
string_noted:
    pop edx
    pop ecx
    popfd
    ret

; Undoes the stores that were noted since the journal had room for edx. Changes eax, ecx and edi.
qs_undo:
    mov ecx, dword ptr [qs_journal_room]
    mov dword ptr [qs_journal_room], edx
undo_next:
    cmp ecx, edx
    jae done
    inc ecx
    mov edi, dword ptr [qs_journal + ecx * 8]
    movzx eax, di
    mov dword ptr [qs_noted + eax * 4], 0
    mov eax, dword ptr [qs_journal + ecx * 8 + 4]
    cmp byte ptr [qs_journal_sizes + ecx], 2
    jbe undo_part
    mov dword ptr [edi], eax
    jmp undo_next
undo_part:
    mov byte ptr [edi], al
    jb undo_next
    mov byte ptr [edi + 1], ah
    jmp undo_next

; Takes the game back to before this frame's real tick, which made the same stores as the copy did just before it.
; The entries for those are still in the journal, and these stores are noted in their turn. Changes eax, ecx and edx.
qs_rewind:
    mov ecx, dword ptr [qs_frame_room]
    mov dword ptr [qs_journal_room], ecx
rewind_next:
    cmp ecx, MAX_STORES
    jae done
    inc ecx
    mov eax, dword ptr [qs_journal + ecx * 8]
    mov edx, dword ptr [qs_journal + ecx * 8 + 4]
    cmp byte ptr [qs_journal_sizes + ecx], 2
    jb rewind_byte
    je rewind_word
    call qs_note_4
    mov dword ptr [eax], edx
    jmp rewind_next
rewind_word:
    call qs_note_2
    mov word ptr [eax], dx
    jmp rewind_next
rewind_byte:
    call qs_note_1
    mov byte ptr [eax], dl
    jmp rewind_next

; Goes to the copy of the code at qs_ahead_target. Code that has no copy is never run.
qs_dispatch:
    pushfd
    pushad
    dec dword ptr [qs_fuel]
    jz qs_abandon
    mov eax, dword ptr [qs_ahead_target]
    mov esi, qs_copies
    call qs_look_up
    mov dword ptr [qs_ahead_target], eax
    popad
    popfd
    jmp dword ptr [qs_ahead_target]

; A task is named by its node, in qs_ahead_node, and not by its turn, which changes as others end. Changes the flags.
qs_name_task:
    push eax
    movzx eax, word ptr [qs_ahead_node]
    movzx eax, byte ptr [qs_lives + eax]
    shl eax, 24
    xor eax, dword ptr [qs_ahead_node]
    imul eax, eax, HASH
    mov dword ptr [qs_ahead_name], eax
    mov dword ptr [qs_ahead_path], 0
    pop eax
    ret

; If the task's result in eax ends it, the next task in its node is another one. Changes the flags.
qs_task_returned:
    test eax, ENDED
    jz done
    push eax
    movzx eax, word ptr [qs_ahead_node]
    add eax, qs_lives
    call qs_note_1
    inc byte ptr [eax]
    pop eax
done:
    ret

; The drawing position has moved, and what was drawn up to it has qs_ahead_name and qs_ahead_path.
qs_mark_drawn:
    pushfd
    push ecx
    mov ecx, dword ptr [qs_marks_end]
    cmp ecx, qs_marks + (MAX_MARKS - 1) * Mark
    jae qs_abandon
    add dword ptr [qs_marks_end], Mark
    push dword ptr [POSITION]
    pop dword ptr [ecx + Mark.until]
    push dword ptr [qs_ahead_name]
    pop dword ptr [ecx + Mark.name]
    push dword ptr [qs_ahead_path]
    pop dword ptr [ecx + Mark.path]
    pop ecx
    popfd
    ret
