; Gives corners that are equal in this frame one motion, so that a surface cannot crack.
;
; A surface is all that one task draws. The surest shapes enter their corners in a table first. The rest take what they
; find there, and add their own. A shape with no partner follows its known corners, or else holds.

; Notes that the surface of the group in ebp needs this.
qs_ask_for_weld:
    mov eax, dword ptr [ebp + Shape.surface]
    shr eax, 32 - SURFACE_BITS
    mov ecx, dword ptr [qs_epoch]
    mov dword ptr [qs_surfaces + eax * 4], ecx
    mov dword ptr [qs_wants_weld], ecx
    ret

qs_weld:
    cmp dword ptr [qs_wants_weld], 0
    je done
    xor eax, eax
    mov dword ptr [qs_wants_weld], eax
    mov dword ptr [qs_weak_shapes], eax
    mov dword ptr [qs_lone_shapes], eax
    inc dword ptr [qs_corner_epoch]
    mov ebp, dword ptr [qs_corner_epoch]
    ; Backwards, which leaves the two lists in the order of drawing.
    mov esi, dword ptr [qs_shapes_end]
    jmp any_shape_left
sort_shape:
    mov eax, dword ptr [esi + Shape.surface]
    shr eax, 32 - SURFACE_BITS
    mov eax, dword ptr [qs_surfaces + eax * 4]
    cmp eax, dword ptr [qs_epoch]
    jne any_shape_left
    mov eax, dword ptr [esi + Shape.state]
    mov ecx, qs_lone_shapes
    test eax, PAIRED
    jz put_off
    mov ecx, qs_weak_shapes
    test eax, WEAK | UNCOUNTED
    jnz put_off
    call enter_corners
    jmp any_shape_left
put_off:
    mov eax, dword ptr [ecx]
    mov dword ptr [esi + Shape.hint], eax
    mov dword ptr [ecx], esi
any_shape_left:
    sub esi, Shape
    cmp esi, dword ptr [qs_picture_shapes]
    jae sort_shape

    mov esi, dword ptr [qs_weak_shapes]
    jmp any_weak_left
weld_weak:
    call share_corners
    mov esi, dword ptr [esi + Shape.hint]
any_weak_left:
    test esi, esi
    jnz weld_weak

    mov esi, dword ptr [qs_lone_shapes]
    jmp any_lone_left
weld_lone:
    pxor xmm0, xmm0
    mov ebx, 12
find_known:
    call find_corner
    jne not_known
    movd xmm0, dword ptr [edi + Corner.motion]
    pshufd xmm0, xmm0, 0
    or dword ptr [esi + Shape.state], MOVES
    jmp follow
not_known:
    sub ebx, 4
    jns find_known
follow:
    movdqa [esi + Shape.motion], xmm0
    call share_corners
    mov esi, dword ptr [esi + Shape.hint]
any_lone_left:
    test esi, esi
    jnz weld_lone
done:
    ret

enter_corners:
    mov ebx, dword ptr [esi + Shape.layout]
    mov ebx, dword ptr [ebx + Layout.last_corner]
enter_corner:
    call find_corner
    je entered
    call add_corner
entered:
    sub ebx, 4
    jns enter_corner
    ret

share_corners:
    mov ebx, 12
share_corner:
    call find_corner
    jne own_corner
    mov eax, dword ptr [edi + Corner.motion]
    mov dword ptr [esi + ebx + Shape.motion], eax
    jmp shared
own_corner:
    call add_corner
shared:
    sub ebx, 4
    jns share_corner
    ret

; Points edi at the entry of the corner that lies ebx bytes into the shape. The zero flag says whether it is in use.
find_corner:
    mov eax, dword ptr [esi + ebx + Shape.corners]
    xor eax, dword ptr [esi + Shape.surface]
    imul edi, eax, HASH
    shr edi, 32 - CORNER_BITS
    lea edi, [edi + edi * 2]
    lea edi, [qs_corners + edi * 4]
probe_next:
    cmp ebp, dword ptr [edi + Corner.epoch]
    jne done
    cmp eax, dword ptr [edi + Corner.key]
    je done
    add edi, Corner                     ; the table has room to run over its end
    jmp probe_next

add_corner:
    mov dword ptr [edi + Corner.epoch], ebp
    mov dword ptr [edi + Corner.key], eax
    mov eax, dword ptr [esi + ebx + Shape.motion]
    mov dword ptr [edi + Corner.motion], eax
    ret
