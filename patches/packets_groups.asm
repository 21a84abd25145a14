; Compares each group with its earlier self, and has its shapes paired.
;
; A group is rigid until its faces are seen to shift, as they do when a loop skips the dead. It is then a crowd, in which
; having the same face is not enough to make a pair.
;
; In this file and those that it calls, ebp is the group, esi one of its shapes, and edi an earlier shape. xmm7 holds a
; 1 in each word.

qs_pair_groups:
    cmp dword ptr [qs_run_end], -1
    je runs_read
    call qs_next_run
    jmp qs_pair_groups
runs_read:
    mov dword ptr [qs_ration], FIRST_RATION
    mov eax, dword ptr [qs_tuning]
    mov eax, dword ptr [eax + Tuning.slack]
    mov dword ptr [qs_slack], eax
    movdqa xmm7, [qs_ones]
    mov ebp, dword ptr [qs_picture_groups]
    jmp any_group_left
pair_group:
    mov edi, dword ptr [ebp + Group.earlier]
    test edi, edi
    jz newborn
    test dword ptr [edi + Group.flags], FLEETING
    jnz newborn
succeed:
    lea eax, [edi + Group]
    mov dword ptr [qs_heirloom], eax
    cmp dword ptr [edi + Group.count], 0
    je next_group
    cmp dword ptr [ebp + Group.count], 0
    je next_group
    mov eax, dword ptr [edi + Group.flags]
    and eax, CROWD | REPEATED | SOURCED | MIXED
    or eax, dword ptr [ebp + Group.flags]
    mov ecx, dword ptr [ebp + Group.run_sizes]
    cmp ecx, dword ptr [edi + Group.run_sizes]
    jne resized
    test eax, COUNTED
    jnz classify
    mov ecx, dword ptr [ebp + Group.count]
    cmp ecx, dword ptr [edi + Group.count]
    je classify
resized:                                ; and not through culling
    or eax, CROWD | RESIZED
classify:
    mov dword ptr [ebp + Group.flags], eax
    test eax, HELD | BY_TEXTURE | IN_DRAW | SOURCED
    jnz special_group
anchor_group:
    mov dword ptr [qs_chain], Shape.next
anchor_chained:
    call qs_find_anchors
    cmp dword ptr [qs_last_loose], qs_no_shape
    jne judge_group
    or dword ptr [ebp + Group.flags], CALM
    test dword ptr [ebp + Group.flags], SPLIT
    jnz weld_anchors
next_group:
    add ebp, Group
any_group_left:
    cmp ebp, dword ptr [qs_groups_end]
    jb pair_group
    ret

; A group with a new name may be the heir of the one that had its place in the order of drawing.
newborn:
    mov dword ptr [ebp + Group.earlier], 0
    mov ebx, dword ptr [qs_heirloom]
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
    mov ecx, dword ptr [qs_tuning]
    cmp eax, dword ptr [ecx + Tuning.jump]
    ja next_group
    or dword ptr [ebp + Group.flags], HEIR
inherit:
    or dword ptr [ebx + Group.flags], SUCCEEDED
    mov dword ptr [ebp + Group.earlier], ebx
    mov edi, ebx
    jmp succeed

special_group:
    test eax, HELD
    jnz next_group
    test eax, BY_TEXTURE
    jnz match_sources
    test eax, COUNTED
    jz match_sources
    test eax, IN_DRAW
    jnz has_models
    test eax, MIXED
    jnz match_sources
    mov ecx, dword ptr [ebp + Group.mesh]         ; the effect's own code may draw one mesh again and again
    cmp ecx, dword ptr [edi + Group.mesh]
    jne match_sources
has_models:
    test eax, REPEATED
    jnz match_faces
    or dword ptr [ebp + Group.flags], CERTAIN     ; one call drew one model, and its faces were counted
    and dword ptr [ebp + Group.flags], -1 - CROWD
    jmp anchor_group
match_faces:
    or dword ptr [ebp + Group.flags], MODELS      ; as CERTAIN, once it is known which run is which
    mov ebx, RUN_FACES - 1
    call qs_match_sources
    mov dword ptr [qs_chain], Shape.alike
    jmp anchor_chained
match_sources:
    xor ebx, ebx
    call qs_match_sources
    jmp anchor_group

weld_anchors:
    call qs_weld
    jmp next_group

judge_group:
    mov eax, dword ptr [qs_last_loose]
    mov dword ptr [eax + Shape.later], 0
    test dword ptr [ebp + Group.flags], CROWD
    jz paired
    call qs_pair_crowd
paired:
    call qs_judge_group
    jmp next_group
