; Some summons' packets change between the effect's tick and the screen. Those are copied again, and hold.

qs_replay_refresh:
    mov ebp, dword ptr [qs_awaited_start]
    mov ebx, dword ptr [qs_awaited_end]
    mov dword ptr [qs_awaited_end], 0
    call compare_stretches
    je done
refresh_link:
    mov esi, dword ptr [qs_notes + ebp + Note.original]
    test esi, esi
    jz refresh_next
    mov edi, dword ptr [qs_kept_links + ebp + Link.packet]
    add edi, KeptPackets / 2
    movzx ecx, byte ptr [edi + Packet.words]
    inc ecx
    repe cmpsd
    jne changed
refresh_next:
    add ebp, Link
    cmp ebp, ebx
    jb refresh_link
done:
    ret
changed:
    mov esi, dword ptr [qs_notes + ebp + Note.original]
    mov eax, dword ptr [qs_kept_links + ebp + Link.packet]
    cmp eax, dword ptr [linkArena + ebp + Link.packet]
    jne copy_again
    mov dword ptr [linkArena + ebp + Link.packet], esi
copy_again:
    pushad
    push copied_again
    push 0                              ; ends the loop over the links
    jmp qs_keep_packet
copied_again:
    popad
    test dword ptr [qs_notes + ebp + Note.flags], ONCE
    jz refresh_next
    mov dword ptr [qs_notes + ebp + Note.bucket], -1
    jmp refresh_next

; Sets the zero flag if no packet has changed. A stretch is packets that lie end to end, as their copies do.
compare_stretches:
    mov edx, dword ptr [qs_stretch]
    cmp edx, qs_stretches + Stretches - Stretch
    jae differ
    mov eax, dword ptr [qs_kept_end]
    mov dword ptr [edx + Stretch.copy], eax
    pxor xmm2, xmm2
next_stretch:
    cmp edx, qs_stretches
    je compared
    mov ecx, dword ptr [edx + Stretch.copy]
    sub edx, Stretch
    mov edi, dword ptr [edx + Stretch.copy]
    mov esi, dword ptr [edx + Stretch.shift]
    add esi, edi
    sub ecx, edi
    add edi, KeptPackets / 2
    cmp ecx, 80
    jb compare_rest
    movdqu xmm0, [esi + ecx - 16]
    movdqu xmm1, [edi + ecx - 16]
    pxor xmm0, xmm1
    por xmm2, xmm0
    add ecx, edi
    and ecx, -16
    sub ecx, edi
    sub ecx, 64
compare_block:
    movdqu xmm0, [esi + ecx]
    pxor xmm0, [edi + ecx]
    por xmm2, xmm0
    movdqu xmm0, [esi + ecx + 16]
    pxor xmm0, [edi + ecx + 16]
    por xmm2, xmm0
    movdqu xmm0, [esi + ecx + 32]
    pxor xmm0, [edi + ecx + 32]
    por xmm2, xmm0
    movdqu xmm0, [esi + ecx + 48]
    pxor xmm0, [edi + ecx + 48]
    por xmm2, xmm0
    sub ecx, 64
    jae compare_block
    add ecx, 64
compare_rest:
    shr ecx, 2
    cmp eax, eax
    repe cmpsd
    je next_stretch
differ:
    test esp, esp
    ret
compared:
    pxor xmm0, xmm0
    pcmpeqb xmm0, xmm2
    pmovmskb eax, xmm0
    cmp eax, 0xFFFF
    ret
