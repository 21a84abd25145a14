; A frame's first tick. The game's code runs untouched, and each ruled task is written to a log.
;
; Games read locals that they never set, so what one task leaves on the stack can show in the next
; one's packets. These hooks therefore work on a stack of their own, and borrow the return address
; instead of calling.

qs_tick:
    cmp dword ptr [qs_phase], 0
    jne qs_held_tick
    mov dword ptr [qs_game_stack], esp
    mov esp, qs_stack + STACK_SIZE
    pushad
    mov esi, dword ptr [qs_game_stack]
    mov eax, dword ptr [esi]
    mov dword ptr [qs_tick_return], eax
    mov dword ptr [qs_tick_slot], esi
    mov dword ptr [esi], tick_returned

    call qs_current_effect
    mov dword ptr [qs_effect], eax
    mov eax, dword ptr [qs_frame]
    mov dword ptr [qs_recorded_frame], eax
    mov dword ptr [qs_log_end], qs_log
    mov dword ptr [qs_replaying], 0
    mov dword ptr [qs_blending], 0
    mov dword ptr [qs_recording], 1
    call qs_replay_begin
    call qs_packets_open_effect
    call qs_look_ahead
    call start_span
    mov dword ptr [qs_picture_start], eax
    popad
    mov esp, dword ptr [qs_game_stack]
    jmp qs_game_tick

tick_returned:
    mov dword ptr [qs_game_stack], esp
    mov esp, qs_stack + STACK_SIZE
    pushad
    mov dword ptr [qs_result], eax
    mov esi, dword ptr [qs_tick_slot]
    mov eax, dword ptr [qs_tick_return]
    mov dword ptr [esi], eax
    mov dword ptr [qs_recording], 0
    call qs_end_span
    call qs_ahead_choose
    call qs_packets_choose
    cmp dword ptr [qs_replaying], 0
    je nothing_to_keep
    call whole_picture
    call qs_replay_survey
    call qs_keep_spans
    call qs_packets_blend
    call whole_picture
    mov eax, dword ptr [qs_blending]
    call qs_replay_settle
nothing_to_keep:
    popad
    mov esp, dword ptr [qs_game_stack]
    jmp qs_end_tick

whole_picture:
    mov esi, dword ptr [qs_picture_start]
    mov edi, dword ptr [qs_span_start]
    ret

; Jumped to from a ruled task's entry, with its description in qs_task.
qs_record_task:
    mov dword ptr [qs_game_stack], esp
    mov esp, qs_stack + STACK_SIZE
    pushad
    mov ebp, dword ptr [qs_task]
    mov eax, dword ptr [ebp + Task.original]
    mov dword ptr [qs_task_entry], eax
    mov eax, dword ptr [ebp + Task.rule]
    cmp dword ptr [eax], 0
    jne run_task                        ; the rule has faulted, so this task's packets are replayed instead
    mov eax, dword ptr [qs_log_end]
    add eax, dword ptr [ebp + Task.record_size]
    cmp eax, qs_log + LOG_SIZE - 2 * Span
    ja run_task                         ; likewise if the log is full

    call qs_end_span
    mov ebx, dword ptr [qs_log_end]
    mov dword ptr [ebx + Record.task], ebp
    mov dword ptr [ebx + Record.this], ecx
    mov dword ptr [ebx + Record.second], edx
    mov eax, dword ptr [qs_engine + Engine.flags]
    mov eax, dword ptr [eax]
    mov dword ptr [ebx + Record.flags], eax
    mov esi, dword ptr [qs_game_stack]
    add esi, 4
    mov eax, esi
    and eax, 15
    mov dword ptr [ebx + Record.alignment], eax
    mov dword ptr [ebx + Record.withheld], 0
    lea edi, [ebx + Record.arguments]
    mov ecx, ARGUMENT_COUNT
    rep movsd
    mov eax, record_inputs
    mov edx, dword ptr [ebp + Task.rule]
    call qs_guarded
    jc run_task

    mov esi, dword ptr [qs_game_stack]
    mov dword ptr [qs_task_slot], esi
    mov eax, dword ptr [esi]
    mov dword ptr [qs_task_return], eax
    mov dword ptr [esi], task_returned
    mov dword ptr [qs_recording], 0     ; a task that runs other tasks redraws them too
run_task:
    popad
    mov esp, dword ptr [qs_game_stack]
    jmp dword ptr [qs_task_entry]

record_inputs:
    mov eax, dword ptr [ebp + Task.node_passed]
    mov esi, dword ptr [ebx + eax]
    mov dword ptr [ebx + Record.node], esi
    call dword ptr [ebp + Task.locate]
    lea edi, [ebx + Record]
    mov ecx, dword ptr [ebp + Task.node_size]
    call qs_copy
    lea edi, [ebx + Record]
    call dword ptr [ebp + Task.gather_before]
    mov edx, Region.before
    jmp snapshot_regions

task_returned:
    mov dword ptr [qs_game_stack], esp
    mov esp, qs_stack + STACK_SIZE
    pushad
    mov esi, dword ptr [qs_task_slot]
    mov ecx, dword ptr [qs_task_return]
    mov dword ptr [esi], ecx
    mov ebx, dword ptr [qs_log_end]
    mov ebp, dword ptr [ebx + Record.task]
    mov ecx, eax
    mov eax, dword ptr [ebp + Task.finish]
    mov edx, dword ptr [ebp + Task.rule]
    call qs_guarded
    jc unrecorded                       ; what the task drew then starts the next span
    mov eax, dword ptr [ebp + Task.record_size]
    add eax, ebx
    mov dword ptr [ebx + Record.end], eax
    mov dword ptr [qs_log_end], eax
    call start_span
unrecorded:
    mov dword ptr [qs_recording], 1
    popad
    mov esp, dword ptr [qs_game_stack]
    jmp dword ptr [qs_task_return]

; The two ways to finish the record in ebx of the task in ebp, whose result is in ecx.
qs_finish_copy:
    mov dword ptr [ebx + Record.redraw], qs_redraw
    mov eax, dword ptr [ebp + Task.node_passed]
    mov ecx, dword ptr [ebp + Task.node_size]
    jecxz no_node
    mov dword ptr [ebx + eax], qs_node
no_node:
    mov esi, dword ptr [ebx + Record.node]
    mov edi, dword ptr [ebp + Task.node_after]
    add edi, ebx
    push edi
    call qs_copy
    pop edi
    call dword ptr [ebp + Task.gather_after]
    mov edx, Region.after
    call snapshot_regions

    ; A task that the game has paused stays still. One that ignores the pause goes on moving.
    xor eax, eax
    test dword ptr [ebx + Record.flags], DRAW_ONLY_MASK
    jz store_still
    lea esi, [ebx + Record]
    mov edi, dword ptr [ebp + Task.node_after]
    add edi, ebx
    mov ecx, dword ptr [ebp + Task.node_size]
    cmp eax, eax                        ; an empty node is unchanged
    repe cmpsb
    sete al
store_still:
    mov dword ptr [ebx + Record.still], eax
    ret

qs_finish_live:
    mov dword ptr [ebx + Record.redraw], qs_run_live
    and ecx, ENDED
    mov dword ptr [ebx + Record.still], ecx
    ret

; Copies the tables of the task in ebp into the record in ebx. edx picks Region.before or Region.after.
snapshot_regions:
    lea eax, [ebp + Task]
    jmp any_region_left
snapshot_region:
    mov esi, dword ptr [eax + Region.address]
    mov esi, dword ptr [ebx + esi]
    mov edi, dword ptr [eax + edx]
    test esi, esi
    jz next_region
    test edi, edi
    jz next_region
    add edi, ebx
    call qs_copy
next_region:
    add eax, Region
any_region_left:
    mov ecx, dword ptr [eax + Region.size]
    test ecx, ecx
    jnz snapshot_region
    ret

; What is drawn between ruled tasks is logged as a span of the engine's drawing position.
start_span:
    mov eax, dword ptr [qs_engine + Engine.position]
    mov eax, dword ptr [eax]
    mov dword ptr [qs_span_start], eax
    ret

qs_end_span:
    mov edi, dword ptr [qs_engine + Engine.position]
    mov edi, dword ptr [edi]
    mov esi, dword ptr [qs_span_start]
    mov dword ptr [qs_span_start], edi
    cmp edi, esi
    jbe empty_span
    mov ebx, dword ptr [qs_log_end]
    mov dword ptr [ebx + Record.redraw], qs_redraw_span
    mov dword ptr [ebx + Span.start], esi
    mov dword ptr [ebx + Span.stop], edi
    lea eax, [ebx + Span]
    mov dword ptr [ebx + Record.end], eax
    mov dword ptr [qs_log_end], eax
    mov dword ptr [qs_replaying], 1
empty_span:
    ret

; Has the game's replay code copy each span, given in esi and edi.
qs_keep_spans:
    mov ebx, qs_log
    jmp any_record_left
keep_record:
    cmp dword ptr [ebx + Record.redraw], qs_redraw_span
    jne next_record
    push ebx
    mov esi, dword ptr [ebx + Span.start]
    mov edi, dword ptr [ebx + Span.stop]
    call qs_replay_keep
    pop ebx
next_record:
    mov ebx, dword ptr [ebx + Record.end]
any_record_left:
    cmp ebx, dword ptr [qs_log_end]
    jb keep_record
    ret
