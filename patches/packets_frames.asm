; Decides which frames are blended, and runs the blender's steps under the guard of its rule.
;
; A picture is what one call draws: the engine's tick, or a call that a pacing entry replays. A frame may have several.
; A frame's mark is its number plus 1, so that no mark is 0.

; Called before the engine's real tick.
qs_packets_open_effect:
    mov eax, qs_tunings - Tuning
    mov ecx, dword ptr [qs_effect]
find_tuning:
    add eax, Tuning
    cmp eax, qs_default_tuning
    je tuning_found
    cmp ecx, dword ptr [eax + Tuning.effect]
    jne find_tuning
tuning_found:
    mov dword ptr [qs_tuning], eax

    ; A cast stays blended until it ends, because each change of the lag shows.
    mov edx, dword ptr [qs_frame]
    cmp edx, dword ptr [qs_cast_mark]
    jne new_cast
    cmp ecx, dword ptr [qs_cast_effect]
    jne new_cast
    cmp dword ptr [qs_result], 0
    jne same_cast
    mov eax, TELLS_ITS_END
    test eax, eax
    jz same_cast
new_cast:
    mov dword ptr [qs_cast_effect], ecx
    mov dword ptr [qs_cast_is_blended], 0
    mov dword ptr [qs_watch_is_live], 0
    inc dword ptr [qs_casts]
    call qs_tag_watch_start
same_cast:
    mov edx, dword ptr [qs_frame]
    inc edx
    mov dword ptr [qs_cast_mark], edx
    mov ecx, dword ptr [qs_casts]
qs_packets_open:
    mov eax, dword ptr [qs_tuning]
    mov eax, dword ptr [eax + Tuning.replay]
    or eax, dword ptr [qs_blending_rule]
    jnz done
    mov eax, dword ptr [qs_tuning]
    mov eax, dword ptr [eax + Tuning.held]
    mov dword ptr [qs_held_tasks], eax
    jmp qs_tags_start

qs_drawing_position:
    mov eax, dword ptr [POSITION]
    ret

; Called after the engine's real tick. Ruled tasks would run ahead of blended packets, so an effect that draws anything
; outside them is blended whole: its log becomes one span.
qs_packets_choose:
    cmp dword ptr [qs_tagging], 0
    je done
    mov eax, dword ptr [qs_replaying]
    mov ecx, dword ptr [qs_scenery_mark]
    jecxz no_scenery
    cmp ecx, dword ptr [qs_frame]       ; the last frame's mark: the whole scene lags
    jne no_scenery
    inc eax
no_scenery:
    or dword ptr [qs_cast_is_blended], eax
    jz qs_tags_stop
    mov dword ptr [qs_blending], 1
    mov dword ptr [qs_replaying], 1
    mov dword ptr [qs_log_end], qs_log
    mov eax, dword ptr [qs_picture_start]
    mov dword ptr [qs_span_start], eax
    call qs_end_span
    call qs_lag_note
qs_packets_close:
    call qs_tags_stop
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [qs_shapes_mark]
    je same_frame
    push eax
    call review                         ; in case the last frame had no second tick
    pop eax
    xchg eax, dword ptr [qs_shapes_mark]
    mov dword ptr [qs_awaits_review], 1

    ; A group finds its earlier self only in the epoch before its own, so an epoch is left out where nothing carries over.
    inc dword ptr [qs_epoch]
    cmp eax, dword ptr [qs_frame]
    jne nothing_earlier
    test eax, eax
    jz nothing_earlier
    inc eax
    cmp eax, dword ptr [qs_cut_mark]
    jne turn
nothing_earlier:
    inc dword ptr [qs_epoch]
    mov dword ptr [qs_groups_end], 0
turn:
    mov eax, dword ptr [qs_groups_end]
    mov dword ptr [qs_earlier_groups_end], eax
    mov eax, dword ptr [qs_first_group]
    sub eax, Group
    mov dword ptr [qs_predecessor], eax
    xor dword ptr [qs_half], MAX_SHAPES
    imul eax, dword ptr [qs_half], Shape
    add eax, qs_shapes
    mov dword ptr [qs_first_shape], eax
    mov dword ptr [qs_shapes_end], eax
    imul eax, dword ptr [qs_half], MAX_RUNS / MAX_SHAPES * Group
    add eax, qs_groups
    mov dword ptr [qs_first_group], eax
    mov dword ptr [qs_groups_end], eax
    mov dword ptr [qs_frame_runs], 0
    mov dword ptr [qs_tuned_end], 0
same_frame:
    mov eax, dword ptr [qs_first_shape]
    add eax, MAX_SHAPES * Shape
    mov dword ptr [qs_shapes_limit], eax
    mov eax, dword ptr [qs_shapes_end]
    mov dword ptr [qs_picture_shapes], eax
    mov eax, dword ptr [qs_groups_end]
    mov dword ptr [qs_picture_groups], eax
    mov dword ptr [qs_read_run], qs_runs - Run
    mov dword ptr [qs_point], qs_points + 4 * MAX_FACES

    ; The frame's pictures share the room for groups, of which each run may start one.
    mov eax, dword ptr [qs_run]
    sub eax, qs_runs - Run
    add dword ptr [qs_frame_runs], eax
    cmp dword ptr [qs_frame_runs], (MAX_RUNS - 2) * Run
    jbe done
    mov dword ptr [qs_shapes_limit], 0
done:
    ret

; Called once the picture's packets have been kept: pairs them, and moves them for the frame's first tick.
; There is no limit while nothing is being blended, nor once it has been passed. The whole picture then holds.
qs_packets_blend:
    cmp dword ptr [qs_shapes_limit], 0
    je done
    mov dword ptr [qs_shapes_limit], 0
    mov eax, pair_and_move
    jmp guarded
pair_and_move:
    call qs_pair_groups
    mov esi, dword ptr [qs_picture_shapes]
    jmp qs_move_shapes

; Called on the other ticks, before any copy is drawn again.
qs_packets_move:
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [qs_shapes_mark]
    jne done
    imul eax, eax, RATIO
    add eax, dword ptr [qs_phase]
    xchg eax, dword ptr [qs_moved_tick]
    cmp eax, dword ptr [qs_moved_tick]
    je done
    call review
    mov esi, dword ptr [qs_first_shape]
    mov eax, qs_move_shapes
    jmp guarded
review:
    shr dword ptr [qs_awaits_review], 1
    jnc done
    mov eax, qs_review_frame
guarded:
    mov edx, qs_blending_rule
    cmp dword ptr [edx], 0
    jne done
    jmp qs_guarded
