; Looks ahead: plays this frame and the next in a copy of the effect's code, keeps their pictures, and undoes it all.
;
; The copy notes every store in a journal (exact_journal.asm), and each packet that it draws becomes a Sight
; (exact_sights.asm). It runs on a stack of its own, so it leaves nothing for the game's locals to pick up.

; Called before the engine's real tick, whose registers lie at the top of qs_stack.
qs_look_ahead:
    mov dword ptr [qs_foreseen], 0
    cmp dword ptr [qs_cast_is_blended], 0
    jne done
    mov eax, dword ptr [qs_effect]
    mov esi, qs_ahead_rules
    call qs_look_up
    test eax, eax
    jz done
    cmp dword ptr [eax], 0
    jne done                            ; the rule has faulted
    mov dword ptr [qs_ahead_rule], eax

    mov esi, dword ptr [qs_game_stack]
    add esi, 4
    mov edi, qs_ahead_arguments
    mov ecx, ARGUMENT_COUNT
    rep movsd
    mov eax, dword ptr [qs_stack + STACK_SIZE - 8]
    mov dword ptr [qs_ahead_this], eax
    mov eax, dword ptr [qs_stack + STACK_SIZE - 12]
    mov dword ptr [qs_ahead_second], eax
    mov eax, dword ptr [FLAGS]
    mov dword ptr [qs_ahead_flags], eax
    mov eax, dword ptr [POSITION]
    mov dword ptr [qs_ahead_floor], eax
    mov dword ptr [qs_frame_room], MAX_STORES
    call qs_sights_turn

look:
    call qs_keep_engine
    call qs_keep_cursors
    fnsave [qs_ahead_floats]
    push dword ptr [POSITION]
    push dword ptr [FLAGS]
    push dword ptr [qs_frame_room]
    push dword ptr [qs_shape_reader]
    mov dword ptr [qs_shape_reader], read_shape
    call qs_replay_forget
    mov eax, play_frames
    mov edx, dword ptr [qs_ahead_rule]
    call qs_guarded
    pop dword ptr [qs_shape_reader]
    pop edx
    call qs_undo
    mov edx, qs_cursors_saved
    call qs_put_back
    mov edx, qs_engine_saved
    call qs_put_back
    pop dword ptr [FLAGS]
    pop dword ptr [POSITION]
    frstor [qs_ahead_floats]
    call qs_replay_forget
    cmp dword ptr [qs_sights_are_new], 0
    jne qs_sights_settle
done:
    ret

; The copy jumps here to give up. What has been seen so far is kept.
qs_abandon:
    cld
    mov esp, dword ptr [qs_ahead_exit]
    ret

play_frames:
    mov dword ptr [qs_ahead_exit], esp
    mov ebx, dword ptr [POSITION]
    call qs_rewind
    ; Rewound lists may lead to the first tick's earlier links, so the new ones start past those too.
    cmp ebx, dword ptr [qs_ahead_floor]
    cmovb ebx, dword ptr [qs_ahead_floor]
    mov dword ptr [POSITION], ebx
    mov eax, dword ptr [qs_ahead_flags]
    mov dword ptr [FLAGS], eax

    call play_frame
    mov dword ptr [qs_foreseen_start], esi
    mov dword ptr [qs_foreseen_stop], edi
    cmp dword ptr [qs_phase], 0
    jne keep_frame
    mov eax, dword ptr [qs_journal_room]
    mov dword ptr [qs_frame_room], eax
keep_frame:
    call qs_sights_clear
    mov eax, qs_sight_add
    call read_picture
    xor eax, eax
    call qs_replay_settle

    mov eax, qs_sight_pair
    call read_next_frame
    mov dword ptr [qs_foreseen], 1
    cmp dword ptr [qs_suspects], 0
    je done
    mov eax, qs_sight_acquit
; Plays one more frame, unless the effect has ended or shows nothing, and gives its shapes to the routine in eax.
read_next_frame:
    mov ecx, dword ptr [qs_first_sight]
    cmp ecx, dword ptr [qs_sights_end]
    je done
    mov ecx, TELLS_ITS_END
    cmp ecx, dword ptr [qs_ahead_result]
    ja done
    push eax
    mov edx, qs_cursors_saved
    call qs_put_back
    call play_frame
    pop eax
; Gives each shape that was drawn from esi up to edi to the routine in eax. Keeps esi and edi.
read_picture:
    mov dword ptr [qs_sight_reader], eax
    pushad
    call qs_replay_survey
    popad
    pushad
    call qs_replay_keep
    popad
    ret

read_shape:
    push ebp
    mov ebp, edi
    call dword ptr [qs_sight_reader]
    pop ebp
    xor eax, eax
    ret

; Gives the drawing position before the frame in esi, and after it in edi.
play_frame:
    push dword ptr [POSITION]
    mov dword ptr [qs_ahead_return], esp
    mov dword ptr [qs_fuel], MAX_TURNS
    mov dword ptr [qs_marks_end], qs_marks
    mov dword ptr [qs_ahead_name], 0
    mov dword ptr [qs_ahead_path], 0
    frstor [qs_ahead_floats]
    mov esp, qs_ahead_stack + AHEAD_STACK_SIZE - 4 * ARGUMENT_COUNT - 16
    mov eax, dword ptr [qs_tick_slot]
    add eax, 4
    and eax, 15                         ; as aligned as the game's own call
    add esp, eax
    mov esi, qs_ahead_arguments
    mov edi, esp
    mov ecx, ARGUMENT_COUNT
    rep movsd
    mov ecx, dword ptr [qs_ahead_this]
    mov edx, dword ptr [qs_ahead_second]
    call qs_ahead_tick
    mov esp, dword ptr [qs_ahead_return]
    mov dword ptr [qs_ahead_result], eax
    mov eax, dword ptr [qs_marks_end]
    mov dword ptr [eax + Mark.until], -1
    mov dword ptr [qs_mark], qs_marks
    mov dword ptr [qs_ordinal], -1
    pop esi
    mov edi, dword ptr [POSITION]
    ret

; Called after the real tick. If that drew as much as the copy did, the log becomes one record of the copy's picture.
qs_ahead_choose:
    cmp dword ptr [qs_foreseen], 0
    je done
    mov eax, dword ptr [qs_foreseen_stop]
    cmp eax, dword ptr [POSITION]
    jne done
    mov dword ptr [qs_replaying], 0
    mov dword ptr [qs_log + Record.redraw], draw_foreseen
    mov dword ptr [qs_log + Record.end], qs_log + Span
    mov dword ptr [qs_log_end], qs_log + Span
    jmp qs_keep_view                    ; only now, since the copy has seen what the frame itself does to the view

; Both pictures were projected with one view, so they are made again whenever that has moved.
draw_foreseen:
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [qs_scenery_mark]
    je done                             ; another picture has been kept over this one
    push ebx
    mov eax, dword ptr [qs_ahead_rule]
    cmp dword ptr [eax], 0
    jne move
    mov esi, qs_view_saved
    mov edi, qs_earlier_view
    mov ecx, dword ptr [esi]
    add ecx, 4
    push ecx
    call qs_copy
    call qs_keep_view
    pop ecx
    shr ecx, 2
    mov esi, qs_view_saved
    mov edi, qs_earlier_view
    repe cmpsd
    je move
    call look
move:
    call qs_sights_move
    mov esi, dword ptr [qs_foreseen_start]
    mov edi, dword ptr [qs_foreseen_stop]
    call qs_replay_draw
    pop ebx
    ret

; Finds eax in the table at esi: a count, a default, and then pairs of a key and its value in order of key.
; Gives the value in eax, and changes ecx, edx and esi.
qs_look_up:
    push dword ptr [esi + 4]
    mov ecx, dword ptr [esi]
    add esi, 8
halve:
    jecxz absent
    mov edx, ecx
    shr edx, 1
    cmp eax, dword ptr [esi + edx * 8]
    je found
    jb lower_half
    lea esi, [esi + edx * 8 + 8]
    sub ecx, edx
    lea edx, [ecx - 1]
lower_half:
    mov ecx, edx
    jmp halve
found:
    mov eax, dword ptr [esi + edx * 8 + 4]
    mov dword ptr [esp], eax
absent:
    pop eax
    ret
