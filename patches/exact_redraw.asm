; The ticks between frames. The log is played in order, and everything that it touched is put back.

qs_held_tick:
    pushad
    mov eax, dword ptr [qs_frame]
    cmp eax, dword ptr [qs_recorded_frame]
    jne stale_log
    cmp dword ptr [qs_log_end], 0
    je stale_log

    call qs_keep_engine

    ; Two buffers take turns, as the game's own do: the last tick's may still be on its way to the screen.
    xor dword ptr [qs_packet_half], PACKET_BUFFER
    mov eax, dword ptr [qs_packet_half]
    add eax, qs_packets
    mov dword ptr [qs_packet_cursor], eax
    add eax, PACKET_BUFFER
    mov dword ptr [qs_packet_limit], eax

    call qs_replay_start
    call qs_packets_move
    mov ebx, qs_log
    jmp any_record_left
redraw_record:
    call dword ptr [ebx + Record.redraw]
    mov ebx, dword ptr [ebx + Record.end]
any_record_left:
    cmp ebx, dword ptr [qs_log_end]
    jb redraw_record

    call restore_engine
    jmp leave_tick
stale_log:
    mov dword ptr [qs_result], RUNNING
leave_tick:
    popad
    pop dword ptr [qs_tick_return]
    add esp, TICK_POPS
    jmp qs_end_tick

; The three kinds of record. Each is given in ebx, which it keeps.
qs_redraw_span:
    push ebx
    mov esi, dword ptr [ebx + Span.start]
    mov edi, dword ptr [ebx + Span.stop]
    call qs_replay_draw
    pop ebx
    ret

qs_redraw:
    cmp dword ptr [ebx + Record.withheld], 0
    jne walked
    mov ebp, dword ptr [ebx + Record.task]
    mov esi, dword ptr [ebp + Task.node_shown]
    add esi, ebx
    mov edi, qs_node
    mov ecx, dword ptr [ebp + Task.copy_size]
    call qs_copy
    call dword ptr [ebp + Task.relink]
    mov dword ptr [qs_saved], 0
    cmp dword ptr [ebp + Task + Region.size], 0
    je filled
    mov eax, fill_regions               ; before the cursors are lent, since a table may reach over one
    mov edx, dword ptr [ebp + Task.rule]
    call qs_guarded
    jnc filled
    mov dword ptr [ebx + Record.withheld], 1
    jmp put_back
filled:
    mov eax, move_and_draw
    call run_guarded
put_back:
    mov edx, qs_saved
    jmp qs_put_back

; Calls the routine in eax, which calls the task in ebp, with the game's flags and cursors lent to it.
; If it faults, what it drew and what it did to the engine are taken back.
run_guarded:
    mov ecx, dword ptr [qs_packet_limit]
    mov edx, dword ptr [qs_packet_cursor]
    lea esi, [edx + PACKET_MARGIN]
    cmp esi, ecx
    ja walked                           ; out of room for packets
    mov esi, dword ptr [ebp + Task.limit]
    push dword ptr [esi]
    mov dword ptr [esi], ecx
    mov esi, dword ptr [ebp + Task.cursor]
    push dword ptr [esi]
    mov dword ptr [esi], edx
    mov esi, dword ptr [qs_engine + Engine.flags]
    push dword ptr [esi]
    mov ecx, dword ptr [ebx + Record.flags]
    or ecx, dword ptr [ebp + Task.flags]
    mov dword ptr [esi], ecx
    mov esi, dword ptr [qs_engine + Engine.position]
    push dword ptr [esi]

    mov edx, dword ptr [ebp + Task.rule]
    call qs_guarded
    mov dword ptr [qs_redrawing], 0
    pop edi
    mov esi, dword ptr [qs_engine + Engine.flags]
    pop dword ptr [esi]
    mov esi, dword ptr [ebp + Task.cursor]
    mov ecx, dword ptr [esi]
    pop dword ptr [esi]
    mov esi, dword ptr [ebp + Task.limit]
    pop dword ptr [esi]
    jc take_back
    mov dword ptr [qs_packet_cursor], ecx
    ret
take_back:
    pushad
    mov esi, edi
    call qs_replay_drop
    call restore_engine
    popad
    mov dword ptr [ebx + Record.withheld], 1
    ret

restore_engine:
    mov edx, qs_engine_saved
    jmp qs_put_back

move_and_draw:
    cmp dword ptr [ebx + Record.still], 0
    jne draw
    mov eax, ebp
    mov ebp, dword ptr [qs_phase]
    shl ebp, 2
    call dword ptr [eax + Task.move]
    mov ebp, dword ptr [ebx + Record.task]
draw:
    mov dword ptr [qs_task], ebp
    mov dword ptr [qs_redrawing], ebx
    jmp call_task

; A rescaled task runs for real. Its queue is not running, so its end waits for the next frame.
qs_run_live:
    mov eax, dword ptr [ebx + Record.still]
    or eax, dword ptr [ebx + Record.withheld]
    jnz live_done
    mov ebp, dword ptr [ebx + Record.task]
    mov eax, step_live
    jmp run_guarded
step_live:
    call call_task
    and eax, ENDED
    jz live_done
    mov dword ptr [ebx + Record.still], eax
    mov eax, dword ptr [ebx + Record.node]
    mov dword ptr [eax + FUNCTION_AT], ended_task
live_done:
    ret

ended_task:
    mov eax, ENDED
    ret

; Calls the task in ebp as the record in ebx has it.
call_task:
    mov dword ptr [qs_redraw_stack], esp    ; the task may or may not pop its arguments
    sub esp, 4 * ARGUMENT_COUNT + 16
    and esp, -16                            ; SSE code may count on the alignment that its caller gave it
    add esp, dword ptr [ebx + Record.alignment]
    lea esi, [ebx + Record.arguments]
    mov edi, esp
    mov ecx, ARGUMENT_COUNT
    rep movsd
    mov ecx, dword ptr [ebx + Record.this]
    mov edx, dword ptr [ebx + Record.second]
    call dword ptr [ebp + Task.original]
    mov esp, dword ptr [qs_redraw_stack]
    ret

; Called by a function's entry hook during a redraw, with the call's frame in esi and the function's number in edi.
qs_adjust_call:
    mov ebx, dword ptr [qs_redrawing]
    cmp dword ptr [ebx + Record.still], 0
    jne adjusted
    mov ebp, dword ptr [qs_phase]
    shl ebp, 2
    mov eax, dword ptr [ebx + Record.task]
    inc dword ptr [ebx + Record.still]  ; a law may itself call a hooked function
    call dword ptr [eax + Task.calls]
    dec dword ptr [ebx + Record.still]
adjusted:
    ret

; Keeps each region of the task in ebp, whose address is in the record in ebx, and fills it with what a redraw should see.
fill_regions:
    push ebp
    add ebp, Task
keep_region:
    mov ecx, dword ptr [ebp + Region.size]
    jecxz all_kept
    mov eax, dword ptr [ebp + Region.address]
    mov eax, dword ptr [ebx + eax]
    mov edx, qs_saved
    call qs_keep
    add ebp, Region
    jmp keep_region
all_kept:
    pop ebp
    lea eax, [ebp + Task - Region]
fill_region:
    add eax, Region
    mov ecx, dword ptr [eax + Region.size]
    jecxz walked
    mov edi, dword ptr [eax + Region.address]
    mov edi, dword ptr [ebx + edi]
    test edi, edi
    jz fill_region
    mov esi, dword ptr [eax + Region.from]
    test esi, esi
    jnz fill
    mov esi, dword ptr [eax + Region.shown]
    test esi, esi
    jz fill_region
    add esi, ebx
fill:
    call qs_copy
    jmp fill_region
walked:
    ret
