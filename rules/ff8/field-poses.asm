; In place of DrawPoses(a, b): gives each model a raw copy of its frame, makes the call, and gives it its clip back.

    cmp dword ptr [isPaced], 0
    je original
    mov ebp, esp
    xor ebx, ebx
feed_next:
    call feed
    inc ebx
    cmp ebx, 32
    jb feed_next

    push dword ptr [ebp + 8]
    push dword ptr [ebp + 4]
    call original
    add esp, 8

    xor ebx, ebx
    mov dword ptr [rootCount], ebx
    mov dword ptr [boneCount], ebx
restore_next:
    imul edi, ebx, Feed
    xor eax, eax
    xchg eax, dword ptr [feeds + edi + Feed.clip]
    test eax, eax
    jz restored
    mov edx, dword ptr [instances + 4 * ebx]
    mov dword ptr [edx + Instance.clip], eax
    mov ax, word ptr [feeds + edi + Feed.counter]
    mov word ptr [edx + Instance.counter], ax
    and byte ptr [edx + Instance.format], 0xFB
restored:
    inc ebx
    cmp ebx, 32
    jb restore_next
    ret

; Feeds the instance numbered ebx, if it is shown and its frame is a packed one. Keeps ebx and ebp.
feed:
    mov edx, dword ptr [instances + 4 * ebx]
    cmp edx, 0x10000
    jb fed
    cmp dword ptr [edx + Instance.id], -1
    je fed
    test byte ptr [edx + Instance.state], 1     ; hidden
    jnz fed
    test byte ptr [edx + Instance.format], 4    ; raw
    jnz fed
    mov esi, dword ptr [edx + Instance.clip]
    test esi, esi
    jz fed
    movzx ecx, word ptr [edx + Instance.bones]
    dec ecx
    cmp ecx, (Feed - Feed.frame - 8) / 8
    jae fed
    movzx eax, word ptr [edx + Instance.counter]
    cmp ax, word ptr [edx + Instance.length]
    jae fed

    imul edi, ebx, Feed
    add edi, feeds
    mov dword ptr [edi + Feed.clip], esi
    mov word ptr [edi + Feed.counter], ax
    add edi, Feed.frame
    mov dword ptr [edx + Instance.clip], edi
    mov word ptr [edx + Instance.counter], 0
    or byte ptr [edx + Instance.format], 4
    shr eax, 4
    lea ecx, [4 * ecx + 8]
    imul eax, ecx
    add esi, eax

    mov eax, dword ptr [rootCount]
    inc dword ptr [rootCount]
    mov dword ptr [roots + 8 * eax + Part.values], edi
    mov dword ptr [roots + 8 * eax + Part.id], ebx
    movsd
    movsd

    xor ecx, ecx
next_bone:
    call is_skipped
    jz unpack
    movsd                                       ; a skipped bone takes four bytes, even in a raw frame
    jmp bone_done
unpack:
    mov eax, dword ptr [boneCount]
    inc dword ptr [boneCount]
    mov dword ptr [bones + 8 * eax + Part.values], edi
    mov byte ptr [bones + 8 * eax + Part.id], bl
    mov byte ptr [bones + 8 * eax + Part.id + 1], cl
    push ecx
    xor ecx, ecx
next_axis:                                      ; three low bytes, and then a byte with the top two bits of each
    mov al, byte ptr [esi + ecx]
    mov ah, byte ptr [esi + 3]
    shr ah, cl
    shr ah, cl
    and eax, 0x3FF
    shl eax, 2
    stosw
    inc ecx
    cmp ecx, 3
    jb next_axis
    pop ecx
    xor eax, eax
    stosw
    add esi, 4
bone_done:
    inc ecx
    cmp cx, word ptr [edx + Instance.bones]
    jb next_bone
fed:
    ret

; Clears the zero flag if the decoder skips bone ecx of the instance at edx. Changes eax.
is_skipped:
    xor eax, eax
    cmp cl, byte ptr [edx + Instance.held_by_2]
    jne not_by_2
    or al, 2
not_by_2:
    cmp cl, byte ptr [edx + Instance.held_by_4]
    jne not_by_4
    or al, 4
not_by_4:
    cmp cl, byte ptr [edx + Instance.held_by_32]
    jne not_by_32
    or al, 32
not_by_32:
    test al, byte ptr [edx + Instance.state]
    jnz tested
    imul eax, ecx, BoneRecord
    add eax, dword ptr [edx + Instance.records]
    test byte ptr [eax + BoneRecord + BoneRecord.flags], 1  ; the root's record comes first
tested:
    ret
