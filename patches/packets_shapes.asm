; Makes a Shape of each command that draws, and files it in the group of its owner.
;
; A shape has four corners and four colours; one with fewer repeats its last. A group is the shapes of one name, in the
; order that they were drawn, and its first shape holds what is known of it.

; Adds the command at esi, whose Layout is ebp. eax, ebx and edx are as for qs_packet_add. Keeps ebx.
qs_shape_add:
    mov edi, dword ptr [qs_shapes_end]
    cmp edi, dword ptr [qs_shapes_limit]
    jae done
    add dword ptr [qs_shapes_end], Shape
    shl eax, 8
    mov al, byte ptr [esi + 3]
    mov dword ptr [edi + Shape.kind], eax
    mov dword ptr [edi + Shape.command], esi
    mov dword ptr [edi + Shape.layout], ebp
    mov dword ptr [edi + Shape.depths_at], edx
    movdqu xmm0, [edx]
    movdqa [edi + Shape.depths], xmm0
    pxor xmm0, xmm0
    movdqa [edi + Shape.step], xmm0
    movdqa [edi + Shape.next], xmm0     ; and its partner, hint and state
    mov dword ptr [edi + Shape.tolerance], -1
    mov dword ptr [edi + Shape.texel_step], 0

    mov eax, dword ptr [ebp + Layout.corners]
    movd xmm0, dword ptr [esi + eax]
    mov eax, dword ptr [ebp + Layout.corners + 4]
    movd xmm1, dword ptr [esi + eax]
    mov eax, dword ptr [ebp + Layout.corners + 8]
    movd xmm2, dword ptr [esi + eax]
    mov eax, dword ptr [ebp + Layout.corners + 12]
    movd xmm3, dword ptr [esi + eax]
    punpckldq xmm0, xmm1
    punpckldq xmm2, xmm3
    punpcklqdq xmm0, xmm2
    movdqa [edi + Shape.corners], xmm0

    mov eax, dword ptr [ebp + Layout.colours]
    movd xmm0, dword ptr [esi + eax]
    pshufd xmm0, xmm0, 0
    movdqa [edi + Shape.colours], xmm0
    mov ecx, 3
    cmp eax, dword ptr [ebp + Layout.colours + 4]
    je coloured
read_colour:
    mov eax, dword ptr [ebp + ecx * 4 + Layout.colours]
    mov eax, dword ptr [esi + eax]
    mov dword ptr [edi + ecx * 4 + Shape.colours], eax
    loop read_colour
coloured:
    mov eax, dword ptr [ebp + Layout.texels]
    movzx eax, word ptr [esi + eax]
    and eax, dword ptr [ebp + Layout.texel_mask]
    mov dword ptr [edi + Shape.texel], eax

    mov ecx, dword ptr [qs_face_mark]
    jmp test_face_mark
next_face_mark:
    add ecx, FaceMark
    mov dword ptr [qs_face_mark], ecx
test_face_mark:
    cmp ebx, dword ptr [ecx + FaceMark.until]
    jae next_face_mark
    mov eax, dword ptr [ecx + FaceMark.face]
    mov dword ptr [edi + Shape.face], eax
    mov eax, dword ptr [ecx + FaceMark.source]
    mov dword ptr [edi + Shape.source], eax
    mov edx, dword ptr [qs_name_mark]
    jmp test_name_mark
next_name_mark:
    add edx, NameMark
    mov dword ptr [qs_name_mark], edx
test_name_mark:
    cmp ebx, dword ptr [edx + NameMark.until]
    jae next_name_mark
    mov eax, dword ptr [edx + NameMark.surface]
    mov dword ptr [edi + Shape.surface], eax
    mov eax, dword ptr [edx + NameMark.name]
    test dword ptr [edx + NameMark.flags], BY_TEXTURE
    jnz add_texels

    ; eax is the name, and edx its mark.
find_group:
    mov ecx, eax
    shr ecx, 32 - GROUP_BITS
probe:
    mov esi, ecx
    shl esi, 4
    add esi, dword ptr [qs_group_table]
    mov ebp, dword ptr [qs_epoch]
    cmp ebp, dword ptr [esi + Slot.epoch]
    jne new_group
    mov ebp, dword ptr [esi + Slot.group]
    cmp eax, dword ptr [ebp + Shape.name]
    je join_group
    inc ecx
    and ecx, (1 << GROUP_BITS) - 1
    jmp probe

new_group:
    mov dword ptr [esi + Slot.epoch], ebp
    mov dword ptr [esi + Slot.group], edi
    mov dword ptr [edi + Shape.name], eax
    mov dword ptr [edi + Shape.last], edi
    mov dword ptr [edi + Shape.count], 1
    mov eax, dword ptr [edx + NameMark.flags]
    mov dword ptr [edi + Shape.flags], eax
    mov eax, dword ptr [edx + NameMark.start]
    mov dword ptr [edi + Shape.start], eax
    sub dword ptr [edi + Shape.face], eax
    mov eax, edi
    xchg eax, dword ptr [qs_first_group]
    mov dword ptr [edi + Shape.next_group], eax
done:
    ret

; Faces rise along a group. Packets that no tag counted are numbered as they come.
join_group:
    inc dword ptr [ebp + Shape.count]
    mov eax, dword ptr [edx + NameMark.start]
    cmp eax, dword ptr [ebp + Shape.start]
    je same_call
    or dword ptr [ebp + Shape.flags], REPEATED
same_call:
    mov esi, dword ptr [ebp + Shape.last]
    mov dword ptr [ebp + Shape.last], edi
    mov dword ptr [esi + Shape.next], edi
    mov eax, dword ptr [edi + Shape.face]
    sub eax, dword ptr [ebp + Shape.start]
    mov ecx, dword ptr [esi + Shape.face]
    inc ecx
    cmp eax, ecx
    cmovb eax, ecx
    mov dword ptr [edi + Shape.face], eax
    ret

; Where no tag counts the faces, their texels name them.
add_texels:
    mov ecx, 4
add_texel:
    push eax
    mov eax, dword ptr [ebp + ecx * 4 + Layout.texels - 4]
    movzx eax, word ptr [esi + eax]
    and eax, dword ptr [ebp + Layout.texel_mask]
    add eax, dword ptr [esp]
    imul eax, eax, HASH
    add esp, 4
    loop add_texel
    jmp find_group
