; Compares each group with its earlier self, and has its shapes paired.
;
; A group is rigid until its faces are seen to shift, as they do when a loop skips the dead. It is then a crowd, in which
; having the same face is not enough to make a pair.
;
; In this file and those that it calls, ebp is the group, esi one of its shapes, and edi an earlier shape. xmm7 holds a
; 1 in each word.

qs_pair_groups:
    mov esi, dword ptr [qs_read_run]
    cmp dword ptr [esi + Run + Run.start], -1
    je runs_read
    call qs_next_run
    jmp qs_pair_groups
runs_read:
    mov dword ptr [qs_ration], FIRST_RATION
    mov dword ptr [qs_loose_group], 0
    mov dword ptr [qs_walker], 0
    mov dword ptr [qs_coherent_run], 0
    mov dword ptr [qs_searched_run], 0
    mov dword ptr [qs_streak], 0
    call qs_forget_drift
    movdqa xmm7, [qs_ones]
    mov ebp, dword ptr [qs_picture_groups]
    mov eax, dword ptr [qs_tuning]
    call qs_tune
    cmp eax, qs_default_tuning
    je any_group_left
    mov dword ptr [qs_effect_tuning], eax         ; the review comes after the frame's other pictures
    mov dword ptr [qs_tuned_groups], ebp
    mov eax, dword ptr [qs_groups_end]
    mov dword ptr [qs_tuned_end], eax
    jmp any_group_left
pair_group:
    mov edi, dword ptr [ebp + Group.earlier]
    test edi, edi
    jz newborn
    mov eax, dword ptr [edi + Group.flags]
    test eax, FLEETING | EMPTY
    jnz no_match
succeed:
    mov dword ptr [qs_predecessor], edi
    cmp dword ptr [ebp + Group.count], 0
    je next_group
    and eax, COUNTED | CROWD | REPEATED | SOURCED | VARIED | TEXTURED | TRAIL | UNRECORDED
    or eax, dword ptr [ebp + Group.flags]
    mov ecx, dword ptr [ebp + Group.run_sizes]
    cmp ecx, dword ptr [edi + Group.run_sizes]
    jne recounted
    test eax, COUNTED
    jz compare_counts
classify:
    mov dword ptr [ebp + Group.flags], eax
    test eax, HELD | BY_TEXTURE | IN_DRAW | SOURCED | RESIZED | TRAIL
    jnz special_group
unshifted:
    xor edx, edx
anchor_group:
    call qs_find_anchors
    cmp ebp, dword ptr [qs_loose_group]
    je judge_group
next_group:
    add ebp, Group
any_group_left:
    cmp ebp, dword ptr [qs_groups_end]
    jb pair_group
    ret

compare_counts:
    mov ecx, dword ptr [ebp + Group.count]
    cmp ecx, dword ptr [edi + Group.count]
    je classify
recounted:                              ; and not through culling
    or eax, COUNTED | CROWD | RESIZED
    cmp dword ptr [ebp + Group.extent], 0
    jne classify
    xor eax, COUNTED
    jmp classify

no_match:
    test eax, FLEETING
    jnz newborn
nothing_drawn:
    mov dword ptr [qs_predecessor], edi
    jmp next_group

; A group with a new name may be the heir of the one that had its place in the order of drawing.
newborn:
    mov dword ptr [ebp + Group.earlier], 0
    mov ebx, dword ptr [qs_predecessor]
    add ebx, Group
    cmp ebx, dword ptr [qs_earlier_groups_end]
    jae next_group
    mov eax, dword ptr [ebx + Group.flags]
    test eax, FLEETING
    jnz test_part
    test eax, SUCCEEDED
    jnz next_group
    test eax, IN_PART
    jz test_model
    cmp dword ptr [ebx + Group.earlier], 0
    jne test_model

    ; A part that steps through a table of places has another name in each frame.
test_part:
    test dword ptr [ebp + Group.flags], IN_PART
    jz next_group
    mov eax, dword ptr [ebp + Group.object]
    cmp eax, dword ptr [ebx + Group.object]
    jne next_group
    or dword ptr [ebp + Group.flags], FLEETING
    jmp inherit

    ; A model may be taken over by another renderer. It is known by its count of faces and its first shape.
test_model:
    mov eax, dword ptr [ebp + Group.extent]
    cmp eax, MIN_HEIR
    jb next_group
    cmp eax, dword ptr [ebx + Group.extent]
    jne next_group
    mov eax, dword ptr [ebp + Group.count]
    imul eax, dword ptr [ebx + Group.count]
    test eax, eax
    jz next_group
    mov esi, dword ptr [ebp + Group.first]
    mov edi, dword ptr [ebx + Group.first]
    call qs_miss
    shl eax, 1
    cmp eax, dword ptr [qs_jump]
    ja next_group
    or dword ptr [ebp + Group.flags], HEIR | UNSURE
inherit:
    or dword ptr [ebx + Group.flags], SUCCEEDED
    mov dword ptr [ebp + Group.earlier], ebx
    mov edi, ebx
    mov eax, dword ptr [edi + Group.flags]
    test eax, EMPTY
    jnz nothing_drawn
    jmp succeed

special_group:
    test eax, HELD
    jnz next_group
    test dword ptr [edi + Group.flags], HAS_RECORDS
    jz test_trail
    call qs_test_records
test_trail:
    test eax, TRAIL
    jz untrailed
    call qs_is_strip
    jnz no_trail
    call qs_shift_trail
    jz trail
no_trail:
    and dword ptr [ebp + Group.flags], -1 - TRAIL
    mov eax, dword ptr [ebp + Group.flags]
untrailed:
    test eax, BY_TEXTURE | IN_DRAW | SOURCED
    jz test_size
    call qs_choose_matching
    mov eax, dword ptr [ebp + Group.flags]
    test ebx, ebx
    js one_model
    jz match_sources
    or dword ptr [ebp + Group.flags], MODELS      ; as CERTAIN, once it is known which run is which
    test eax, HAS_RECORDS
    jnz match_sources
    or dword ptr [ebp + Group.flags], UNSURE      ; a face that is culled in all runs but one may not be so in the same one
match_sources:
    call qs_match_sources
    mov eax, dword ptr [ebp + Group.flags]
    and eax, dword ptr [edi + Group.flags]
    test eax, HAS_RECORDS
    jnz unshifted
test_size:
    test dword ptr [ebp + Group.flags], RESIZED
    jz unshifted
    test dword ptr [ebp + Group.flags], BY_TEXTURE | IN_DRAW | IN_PART | REPEATED
    jnz shift_group
    mov esi, dword ptr [ebp + Group.first]
    cmp dword ptr [esi + Shape.partner], 0
    jne shift_group
    call qs_is_strip
    jnz shift_group
    mov eax, dword ptr [ebp + Group.count]
    sub eax, dword ptr [edi + Group.count]
    add eax, MAX_TRAIL_SHIFT
    cmp eax, 2 * MAX_TRAIL_SHIFT
    ja shift_group
    call qs_shift_trail
    jnz shift_group
trail:
    or dword ptr [ebp + Group.flags], TRAIL | CERTAIN
    and dword ptr [ebp + Group.flags], -1 - CROWD
    jmp anchor_group
shift_group:
    call qs_guess_shift
    mov edi, dword ptr [ebp + Group.earlier]
    jmp anchor_group
one_model:
    or eax, CERTAIN
    and eax, -1 - CROWD
    mov dword ptr [ebp + Group.flags], eax
    jmp unshifted

; Gives in ebx the bits of a face that count as a part of its source, for a group with the flags eax. It gives -1 if
; one call drew one model whose faces were counted, which needs no sources.
qs_choose_matching:
    xor ebx, ebx
    test eax, BY_TEXTURE
    jnz chosen
    test eax, HAS_MODEL
    jz chosen
    mov ecx, eax
    and ecx, VARIED | HAS_RECORDS | IN_DRAW
    cmp ecx, VARIED | HAS_RECORDS
    je chosen
    mov ebx, RUN_FACES - 1
    and eax, IN_DRAW | COUNTED | REPEATED
    cmp eax, IN_DRAW | COUNTED
    jne chosen
    or ebx, -1
chosen:
    ret

judge_group:
    test dword ptr [ebp + Group.flags], CROWD
    jz test_loose
    mov eax, dword ptr [ebp + Group.earlier]
    test dword ptr [eax + Group.flags], SURFACE
    jz test_loose
    or dword ptr [ebp + Group.flags], SPLIT
test_loose:
    mov eax, dword ptr [qs_last_loose]
    cmp eax, qs_no_shape
    je all_anchored
    mov dword ptr [eax + Shape.later], 0
    test dword ptr [ebp + Group.flags], CROWD
    jz paired
    call qs_pair_crowd
paired:
    call qs_judge_group
    jmp next_group
all_anchored:
    test dword ptr [ebp + Group.flags], SPLIT
    jz next_group
    call qs_weld
    jmp next_group
