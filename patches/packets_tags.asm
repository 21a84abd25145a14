; Notes who draws each packet, and which face of its source it shows. The hooks only watch.
;
; An owner's name is a hash of what the tags know of it: its task, the object in that task, the part of that object, and
; the draw. A run is what one owner draws under one transform. Runs are logged with the drawing position that they start
; at. So are faces and points, each in a log that grows downwards.

; Starts a picture, whose own name is in ecx. Only the engine's tick has objects to watch.
qs_tags_start:
    call qs_add_handler
    fnstcw word ptr [qs_float_control]
    mov dword ptr [qs_quiet_object], -1
    mov dword ptr [qs_fresh_part], 0
    mov dword ptr [qs_tagging], 1
    mov eax, qs_faces + 4 * MAX_FACES
    mov dword ptr [qs_face_log], eax
    mov dword ptr [qs_runs + Run.faces], eax
    mov dword ptr [qs_point_log], qs_points + 4 * MAX_FACES
    mov dword ptr [qs_run], qs_runs
    mov dword ptr [qs_running], qs_queues
    mov eax, dword ptr [POSITION]
    mov dword ptr [qs_runs + Run.start], eax
    xor eax, eax
    mov dword ptr [qs_runs + Run.source], eax
    mov dword ptr [qs_runs + Run.record], eax
    mov dword ptr [qs_watches_part], eax
    imul edi, ecx, HASH
    mov dword ptr [qs_picture_name], edi
    cmp ecx, dword ptr [qs_casts]
    je watch
    call qs_tag_watch_start
    jmp named_picture
watch:
    cmp dword ptr [qs_watch_is_live], eax
    je named_picture
    mov dword ptr [qs_watched_object], eax
named_picture:
    mov edi, dword ptr [qs_picture_name]
    xor esi, esi
    jmp name_task

; Ends the logs with a position that no packet reaches.
qs_tags_stop:
    xor eax, eax
    xchg eax, dword ptr [qs_tagging]
    test eax, eax
    jz done
    mov ecx, dword ptr [qs_run]
    mov dword ptr [ecx + Run + Run.start], -1
    mov eax, dword ptr [qs_face_log]
    mov dword ptr [ecx + Run + Run.faces], eax
    mov dword ptr [eax - 4], -1
    mov eax, dword ptr [qs_point_log]
    mov dword ptr [eax - 4], -1
    mov dword ptr [qs_face_log], 0
    mov dword ptr [qs_point_log], 0
    mov dword ptr [qs_open_tags], 0
    ret

; Has the watched values read, and notes the object that needs no further look.
qs_tag_look:
    call qs_tag_watch
    cmp dword ptr [qs_watches_part], 1
    sbb eax, eax
    not eax
    xor eax, dword ptr [qs_watched_object]
    mov dword ptr [qs_quiet_object], eax
    ret

; Each of these takes a hash of the tag's values in edi, and a source or a draw takes its flags in esi. ebp points at the
; call's return address.
; A source's flag is its bit of qs_open_tags. It is not heard twice running, so a mesh has only that of its first face.
qs_tag_source:
    mov ebx, edi
    mov ebp, esi
    mov ecx, dword ptr [qs_run]
    mov edi, dword ptr [ecx + Run.name]
    mov esi, dword ptr [ecx + Run.flags]
    call name_run
    xor dword ptr [qs_open_tags], ebp
    shr ebx, 1                          ; the top bit is OF_MODEL
    xor dword ptr [ecx + Run.source], ebx
    ret

qs_tag_object:
    add edi, dword ptr [qs_task_name]
    imul edi, edi, HASH
    mov esi, dword ptr [qs_task_flags]
    jmp name_object

; Both logs grow with everything that a part does, so their difference says whether it has done anything. A name that has
; been seen twice in a frame is that of a copy, so such a part does not count as fresh, and its transform finds its record.
qs_tag_part:
    mov ebx, dword ptr [qs_object_name]
    add edi, ebx
    imul edi, edi, HASH
    mov dword ptr [qs_part_name], edi
    mov esi, dword ptr [qs_task_flags]
    or esi, IN_PART
    call name_run
    mov dword ptr [ecx + Run.object], ebx
    mov dword ptr [ecx + Run.source], 0
    mov dword ptr [ecx + Run.record], 0
    mov dword ptr [qs_open_tags], SUBFACES
    sub eax, edx
    shr edi, 16
    add al, byte ptr [qs_repeated_names + edi]
    mov dword ptr [qs_fresh_part], eax
    ret

qs_tag_draw:
    mov dword ptr [qs_fresh_part], 0
    mov dword ptr [qs_draw_slot], ebp
    mov eax, dword ptr [ebp]
    mov dword ptr [qs_draw_return], eax
    add edi, dword ptr [qs_part_name]
    imul edi, edi, HASH
    mov ecx, dword ptr [qs_run]
    mov eax, dword ptr [ecx + Run.flags]
    and eax, IN_PART | HELD
    lea esi, [esi + eax + IN_DRAW]
    jmp name_run

; A new transform starts a run. It ends a part that has drawn, and a draw that has returned.
; Gives the run in ecx, or 0 inside a draw.
qs_tag_transform:
    mov ecx, dword ptr [qs_run]
    mov esi, dword ptr [ecx + Run.flags]
    test esi, IN_DRAW
    jz outside_draw
    mov eax, dword ptr [qs_draw_slot]
    cmp ebp, eax
    jae end_part
    mov eax, dword ptr [eax]
    cmp eax, dword ptr [qs_draw_return]
    jne end_part
    xor ecx, ecx
    ret
outside_draw:
    mov edi, dword ptr [ecx + Run.name]
    test esi, IN_PART
    jz name_run
    mov eax, dword ptr [POSITION]
    sub eax, dword ptr [qs_face_log]
    sub eax, dword ptr [ecx + Run.start]
    add eax, dword ptr [ecx + Run.faces]
    jz done
end_part:
    mov edi, dword ptr [qs_object_name]
    mov esi, dword ptr [qs_task_flags]
    mov dword ptr [qs_part_name], edi
    jmp name_run

; A queue starts to run, and edi is its first task. The tags follow the queue as it runs, on a stack of their own.
; The stack's first entry has no task.
qs_tag_queue:
    mov ebx, dword ptr [qs_running]
    mov dword ptr [qs_running], qs_queues
    cmp ebx, qs_queues + MAX_QUEUE_DEPTH * Running
    jae done                            ; the queues that are running are no longer followed
    add ebx, Running
    mov dword ptr [qs_running], ebx
    mov eax, dword ptr [qs_runner_name]
    mov dword ptr [ebx + Running.runner_name], eax
    add eax, dword ptr [ebp]
    imul eax, eax, HASH
    mov dword ptr [ebx + Running.resumed_name], eax
    mov eax, dword ptr [qs_task_flags]
    mov dword ptr [ebx + Running.flags], eax

; edi is the next task of the queue whose place on the stack is ebx, or 0.
qs_tag_next_task:
    test edi, edi
    jz end_queue
    mov dword ptr [ebx + Running.node], edi
    mov edx, dword ptr [edi + FUNCTION_AT]
    mov dword ptr [qs_task_function], edx
    movzx eax, di
    add edi, dword ptr [qs_generations + eax * 4]
    add edi, dword ptr [qs_picture_name]
    imul edi, edi, HASH
    add edi, edx
    imul edi, edi, HASH
    mov esi, dword ptr [qs_held_tasks]
    test esi, esi
    jnz test_held
name_task:
    mov dword ptr [qs_runner_name], edi
resume_task:
    mov dword ptr [qs_task_name], edi
    mov dword ptr [qs_task_flags], esi
name_object:
    mov dword ptr [qs_object_name], edi
    mov dword ptr [qs_part_name], edi
    mov ecx, dword ptr [qs_run]
    mov eax, dword ptr [POSITION]
    mov edx, dword ptr [qs_face_log]
    cmp eax, dword ptr [ecx + Run.start]
    jne next_run
    mov dword ptr [qs_fresh_part], 0
    cmp edx, dword ptr [ecx + Run.faces]
    jne next_run
    jmp forget_source

; Gives in ecx a run with the name edi and the flags esi. One that has neither drawn nor counted a face is used again.
; Its start is in eax, and its faces in edx.
name_run:
    mov ecx, dword ptr [qs_run]
    mov eax, dword ptr [POSITION]
    mov edx, dword ptr [qs_face_log]
    cmp eax, dword ptr [ecx + Run.start]
    jne next_run
    cmp edx, dword ptr [ecx + Run.faces]
    je rename
next_run:
    cmp ecx, qs_runs + (MAX_RUNS - 2) * Run
    jae rename
    add ecx, Run
    mov dword ptr [qs_run], ecx
    mov dword ptr [ecx + Run.start], eax
    mov dword ptr [ecx + Run.faces], edx
forget_source:
    mov dword ptr [ecx + Run.record], 0
    mov dword ptr [ecx + Run.source], 0
rename:
    mov dword ptr [ecx + Run.name], edi
    mov dword ptr [ecx + Run.flags], esi
    mov dword ptr [qs_open_tags], -1
done:
    ret

test_held:
    mov eax, dword ptr [esi]
    add esi, 4
    cmp eax, edx
    je held
    test eax, eax
    jnz test_held
    xor esi, esi
    jmp name_task
held:
    mov esi, HELD
    jmp name_task

; What the queue's caller draws from here on is named after the call.
end_queue:
    sub dword ptr [qs_running], Running
    mov eax, dword ptr [ebx + Running.runner_name]
    mov dword ptr [qs_runner_name], eax
    mov edi, dword ptr [ebx + Running.resumed_name]
    mov esi, dword ptr [ebx + Running.flags]
    jmp resume_task
