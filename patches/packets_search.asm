; Looks on from qs_gap for an earlier shape that was heading to where the shape at esi is.
;
; A run's first searches draw on the picture's ration, and the next few stay near. Each time that the count of shapes since
; the last anchor doubles, one search goes past them all. So the cost is linear.

; Gives what it finds in edi, or 0. The shape's error is that of its hint. Keeps ebx and edx.
qs_search:
    mov eax, dword ptr [ebp + Group.earlier]
    cmp dword ptr [eax + Group.earlier], 0
    je given_up                         ; it was newborn, so nothing in it was heading anywhere
    mov eax, dword ptr [esi + Shape.face]
    and eax, -RUN_FACES
    add eax, ebp
    cmp eax, dword ptr [qs_searched_run]
    je same_run
    mov dword ptr [qs_searched_run], eax
    mov dword ptr [qs_failures], 0
same_run:
    mov ecx, NEAR_SEARCH
    test dword ptr [ebp + Group.flags], BY_RECORD
    jz count_failures
    cmp dword ptr [esi + Shape.source], OF_MODEL | OF_RECORD
    jae limited                         ; records keep their order
count_failures:
    cmp dword ptr [qs_failures], 2
    jb rationed
    mov eax, dword ptr [ebp + Group.flags]
    and eax, dword ptr [esi + Shape.class]
    js given_up
    mov eax, dword ptr [qs_lost]
    lea edi, [eax - 1]
    test eax, edi
    jz look_past
    cmp eax, MAX_GAP
    jb limited
    jmp given_up
look_past:
    lea ecx, [ecx * 4 + eax]
    add ecx, eax
    jmp limited
rationed:
    mov eax, dword ptr [qs_ration]
    shr eax, 3
    add ecx, eax
    cmp ecx, MAX_SEARCH
    jbe limited
    mov ecx, MAX_SEARCH
limited:
    push edx
    push ebx
    push ecx
    mov edi, dword ptr [qs_gap]
    movd edx, xmm5
    neg edx
    add edx, dword ptr [qs_drift_bias]
    add edx, dword ptr [esi + Shape.corners]
    call qs_choose_chain
probe:
    mov eax, edx                        ; the first corner rules most out
    sub eax, dword ptr [edi + Shape.box]
    and eax, dword ptr [edi + Shape.box_mask]
    test eax, dword ptr [qs_drift_mask]
    jz probe_closely
probed:
    mov edi, dword ptr [edi + ebx]
    loop probe
not_found:
    inc dword ptr [qs_failures]
    xor edi, edi
    jmp searched
given_up:
    xor edi, edi
    ret
test_end:
    cmp edi, qs_last_shape
    jne probed
    jmp not_found
probe_closely:
    test dword ptr [edi + Shape.state], CLAIMED
    jnz test_end
    mov eax, dword ptr [esi + Shape.class]
    cmp eax, dword ptr [edi + Shape.earlier_class]
    jne other_class
    test dword ptr [ebp + Group.flags], TEXTURED
    jz measure
    mov eax, dword ptr [esi + Shape.texel]
    cmp eax, dword ptr [edi + Shape.texel]
    jne probed
measure:
    dec dword ptr [qs_ration]
    call qs_miss
    push eax
    sub eax, dword ptr [qs_drift_slack]
    cmp eax, dword ptr [edi + Shape.tolerance]
    pop eax
    jge probed
    cmp dword ptr [edi + Shape.tolerance], 0
    je probed
    shl eax, 2
    cmp eax, dword ptr [esi + Shape.error]
    jae probed
    test dword ptr [ebp + Group.flags], CROWD
    jz confirm
    shr eax, 1
    cmp eax, dword ptr [edi + Shape.tolerance]
    jb found                            ; twice as close as it had to be
confirm:
    call is_followed
    jae probed
found:
    mov dword ptr [qs_failures], 0
searched:
    pop eax
    pop ebx
    pop edx
; Takes from the ration what was used of eax probes, of which ecx are left.
qs_pay_for_probes:
    sub ecx, eax
    add dword ptr [qs_ration], ecx
    jns paid
    mov dword ptr [qs_ration], 0
paid:
    ret

; A face may change its command as it goes, as when it loses its texture, but not its count of corners or of colours.
other_class:
    mov eax, dword ptr [esi + Shape.scale]
    cmp eax, dword ptr [edi + Shape.scale]
    jne probed
    mov eax, dword ptr [edi + Shape.layout]
    cmp eax, dword ptr [esi + Shape.layout]
    je probed
    push ecx
    mov ecx, dword ptr [esi + Shape.layout]
    mov eax, dword ptr [eax + Layout.form]
    cmp eax, dword ptr [ecx + Layout.form]
    pop ecx
    jne probed
    jmp measure

; Gives in ebx the field that leads from one shape that esi may be paired with to the next, and moves edi on to the first.
qs_choose_chain:
    mov ebx, Shape.next
    mov eax, dword ptr [ebp + Group.flags]
    and eax, dword ptr [esi + Shape.class]
    jns chosen
    push ecx
    mov ebx, Shape.alike
    mov ecx, MAX_SEARCH
    mov eax, dword ptr [esi + Shape.class]
test_class:
    cmp eax, dword ptr [edi + Shape.earlier_class]
    je is_alike
    mov edi, dword ptr [edi + Shape.next]
    cmp edi, qs_last_shape
    loopne test_class
    mov edi, qs_last_shape
is_alike:
    pop ecx
chosen:
    ret

; Sets the carry if the next two shapes, where there are any, fit the two after edi.
is_followed:
    pushad
    mov ecx, 2
test_follower:
    mov esi, dword ptr [esi + Shape.next]
    mov edi, dword ptr [edi + Shape.next]
    cmp esi, 1
    jb tested_followers
    cmp edi, qs_last_shape
    stc
    je tested_followers
    call qs_miss
    mov edx, dword ptr [edi + Shape.tolerance]
    add edx, dword ptr [qs_drift_slack]
    cmp eax, edx
    jae tested_followers
    loop test_follower
tested_followers:
    popad
    ret
