; Notes who draws each packet, and which face of its source it shows. The hooks only watch.
;
; An owner's name is a hash of what the tags know of it: its task, the object in that task, the part of that object, and
; the draw. One counter of faces runs through the whole picture. Its high half counts faces, and its low half subfaces
; in fours, which leaves room to number the packets of one face. Just before the name or the counter changes, what has
; been drawn under it is logged as a mark, which holds the drawing position that it ends at.

; Starts a picture, whose own name is in ecx. Only the engine's tick has objects to watch.
qs_tags_start:
    mov dword ptr [qs_tagging], 1
    mov eax, dword ptr [POSITION]
    mov dword ptr [qs_named_until], eax
    mov dword ptr [qs_counted_until], eax
    mov dword ptr [qs_name_marks_end], qs_name_marks
    mov dword ptr [qs_face_marks_end], qs_face_marks
    mov dword ptr [qs_name_mark], qs_name_marks
    mov dword ptr [qs_face_mark], qs_face_marks
    xor eax, eax
    mov dword ptr [qs_face], eax
    mov dword ptr [qs_queue_depth], eax
    mov dword ptr [qs_object_is_watched], eax
    cmp ecx, dword ptr [qs_casts]
    je watch
    mov dword ptr [qs_picture_name], ecx
    call qs_tag_watch_start
    mov ecx, dword ptr [qs_picture_name]
    jmp named_picture
watch:
    cmp dword ptr [qs_watch_is_live], eax
    je named_picture
    mov dword ptr [qs_watched_object], eax
named_picture:
    mov dword ptr [qs_picture_name], ecx
    imul edi, ecx, HASH
    xor esi, esi
    jmp name_task

; Ends both logs with a mark that covers all the rest.
qs_tags_stop:
    mov dword ptr [qs_tagging], 0
    or eax, -1
    mov ecx, dword ptr [qs_face_marks_end]
    call write_face_mark
    mov ecx, dword ptr [qs_name_marks_end]
    jmp write_name_mark

qs_tag_face:
    call mark_faces
    or dword ptr [qs_face], 0xFFFF
    inc dword ptr [qs_face]
    xor eax, eax
    xchg eax, dword ptr [qs_source]
    mov dword ptr [qs_face_source], eax
    ret

; edi is a hash of the tag's values.
qs_tag_source:
    add dword ptr [qs_source], edi
    ret

qs_tag_subface:
    call mark_faces
    add dword ptr [qs_face], 4
    ret

mark_faces:
    mov eax, dword ptr [POSITION]
    cmp eax, dword ptr [qs_counted_until]
    je done
    mov dword ptr [qs_counted_until], eax
    mov ecx, dword ptr [qs_face_marks_end]
    cmp ecx, qs_face_marks + (MAX_MARKS - 1) * FaceMark
    jae done
    add dword ptr [qs_face_marks_end], FaceMark
write_face_mark:
    mov dword ptr [ecx + FaceMark.until], eax
    mov edx, dword ptr [qs_face]
    mov dword ptr [ecx + FaceMark.face], edx
    mov edx, dword ptr [qs_face_source]
    mov dword ptr [ecx + FaceMark.source], edx
done:
    ret

; Each of these takes a hash of the tag's values in edi, and its flags in esi. ebp points at the call's return address.
qs_tag_object:
    add edi, dword ptr [qs_task_name]
    imul edi, edi, HASH
    or esi, dword ptr [qs_task_flags]
    jmp name_object

qs_tag_part:
    add edi, dword ptr [qs_object_name]
    imul edi, edi, HASH
    mov eax, dword ptr [POSITION]
    mov dword ptr [qs_part_start], eax
    or esi, dword ptr [qs_task_flags]
    or esi, IN_PART
    jmp name_part

qs_tag_draw:
    mov dword ptr [qs_draw_slot], ebp
    mov eax, dword ptr [ebp]
    mov dword ptr [qs_draw_return], eax
    add edi, dword ptr [qs_part_name]
    imul edi, edi, HASH
    mov eax, dword ptr [qs_owner_flags]
    and eax, IN_PART | HELD
    lea esi, [esi + eax + IN_DRAW]
    jmp name_draw

; A new transform ends a part that has drawn, and a draw that has returned.
qs_tag_transform:
    mov esi, dword ptr [qs_owner_flags]
    test esi, IN_DRAW
    jz outside_draw
    mov eax, dword ptr [qs_draw_slot]
    cmp ebp, eax
    jae end_part
    mov eax, dword ptr [eax]
    cmp eax, dword ptr [qs_draw_return]
    jne end_part
    ret
outside_draw:
    test esi, IN_PART
    jz done
    mov eax, dword ptr [POSITION]
    cmp eax, dword ptr [qs_part_start]
    je done
end_part:
    mov edi, dword ptr [qs_object_name]
    inc edi                             ; the faces since the object began do not count
    imul edi, edi, HASH
    mov esi, dword ptr [qs_task_flags]
    jmp name_part

; A queue starts to run, and edi is its first task. The tags follow the queue as it runs, on a stack of their own.
qs_tag_queue:
    mov ebx, dword ptr [qs_queue_depth]
    cmp ebx, MAX_QUEUE_DEPTH
    jae too_deep
    imul ebx, ebx, Running
    mov eax, dword ptr [ebp]
    add eax, dword ptr [qs_runner_name]
    imul eax, eax, HASH
    mov dword ptr [qs_queues + ebx + Running.resumed_name], eax
    mov eax, dword ptr [qs_runner_name]
    mov dword ptr [qs_queues + ebx + Running.runner_name], eax
    mov eax, dword ptr [qs_task_flags]
    mov dword ptr [qs_queues + ebx + Running.flags], eax
    inc dword ptr [qs_queue_depth]
    jmp qs_tag_next_task
too_deep:
    mov dword ptr [qs_queue_depth], -1  ; no task is followed for the rest of the picture
    ret

; A task has returned eax. Gives its node in eax, or 0, and its place on the stack in ebx.
qs_tag_task_returned:
    mov ecx, eax
    xor eax, eax
    mov ebx, dword ptr [qs_queue_depth]
    dec ebx
    js done
    imul ebx, ebx, Running
    mov eax, dword ptr [qs_queues + ebx + Running.node]
    test ecx, ENDED
    jz done
    movzx ecx, ax
    inc byte ptr [qs_generations + ecx] ; the next task in this node is another one
    ret

; edi is the next task of the queue whose place on the stack is ebx, or 0.
qs_tag_next_task:
    test edi, edi
    jz end_queue
    mov dword ptr [qs_queues + ebx + Running.node], edi
    mov edx, dword ptr [edi + FUNCTION_AT]
    movzx eax, di
    movzx eax, byte ptr [qs_generations + eax]
    add edi, dword ptr [qs_picture_name]
    imul edi, edi, HASH
    add edi, edx
    imul edi, edi, HASH
    add edi, eax
    imul edi, edi, HASH
    mov ecx, dword ptr [qs_tuning]
    mov ecx, dword ptr [ecx + Tuning.held]
    xor esi, esi
find_held:
    mov eax, dword ptr [ecx]
    test eax, eax
    jz name_task
    add ecx, 4
    cmp eax, edx
    jne find_held
    mov esi, HELD
name_task:
    mov dword ptr [qs_source], 0
    mov dword ptr [qs_runner_name], edi
resume_task:
    mov dword ptr [qs_task_name], edi
    mov dword ptr [qs_task_flags], esi
name_object:
    mov dword ptr [qs_object_name], edi
name_part:
    mov dword ptr [qs_part_name], edi
name_draw:
    mov eax, dword ptr [POSITION]
    cmp eax, dword ptr [qs_named_until]
    je rename
    mov dword ptr [qs_named_until], eax
    mov ecx, dword ptr [qs_name_marks_end]
    cmp ecx, qs_name_marks + (MAX_MARKS - 1) * NameMark
    jae rename
    add dword ptr [qs_name_marks_end], NameMark
    call write_name_mark
rename:
    mov dword ptr [qs_owner_name], edi
    mov dword ptr [qs_owner_flags], esi
    mov eax, dword ptr [qs_face]
    mov dword ptr [qs_owner_start], eax
    mov eax, dword ptr [qs_task_name]
    mov dword ptr [qs_owner_surface], eax
    ret

; What the queue's caller draws from here on is named after the call.
end_queue:
    dec dword ptr [qs_queue_depth]
    mov eax, dword ptr [qs_queues + ebx + Running.runner_name]
    mov dword ptr [qs_runner_name], eax
    mov edi, dword ptr [qs_queues + ebx + Running.resumed_name]
    mov esi, dword ptr [qs_queues + ebx + Running.flags]
    jmp resume_task

write_name_mark:
    mov dword ptr [ecx + NameMark.until], eax
    mov edx, dword ptr [qs_owner_name]
    mov dword ptr [ecx + NameMark.name], edx
    mov edx, dword ptr [qs_owner_flags]
    mov dword ptr [ecx + NameMark.flags], edx
    mov edx, dword ptr [qs_owner_start]
    mov dword ptr [ecx + NameMark.start], edx
    mov edx, dword ptr [qs_owner_surface]
    mov dword ptr [ecx + NameMark.surface], edx
    ret
