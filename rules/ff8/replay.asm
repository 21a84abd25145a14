; Copies what the game has drawn, and draws the copies again.
;
; Each packet that is drawn gets a Link in an arena, at the head of one bucket's chain, so what a call draws lies between
; the arena's cursor before and after it. qs_kept_links and qs_notes mirror the arena: one offset finds a link, its copy
; and its Note. Each packet is copied twice, and the blender moves the second copy.

qs_replay_begin:
    mov dword ptr [qs_cleared_count], 0
    mov dword ptr [qs_awaited_end], 0
    ret

; Finds the bucket of each link from esi up to edi. One that no bucket reaches was not going to be shown.
qs_replay_survey:
    mov dword ptr [qs_has_areas], 0
    call span_offsets
    jae done
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [qs_kept_mark]
    je forget
    mov dword ptr [qs_kept_mark], eax
    mov dword ptr [qs_kept_size], 0
    mov dword ptr [qs_awaited_start], ebx
    mov dword ptr [qs_awaited_end], ebp
forget:
    mov eax, ebx
forget_link:
    mov dword ptr [qs_notes + eax + Note.bucket], -1
    mov dword ptr [qs_notes + eax + Note.original], 0
    add eax, Link
    cmp eax, ebp
    jb forget_link

    mov edx, ebp
    sub edx, ebx
    add ebx, linkArena
    mov esi, dword ptr [orderingTable]
    mov ecx, OrderingTable / 4
scan_bucket:
    lodsd
    sub eax, ebx
    cmp eax, edx
    jb walk_chain
bucket_done:
    loop scan_bucket
done:
    ret
walk_chain:
    lea edi, [esi - 4]
    sub edi, dword ptr [orderingTable]
walk_link:
    lea ebp, [ebx + eax]
    sub ebp, linkArena
    cmp dword ptr [qs_notes + ebp + Note.bucket], -1
    jne bucket_done
    mov dword ptr [qs_notes + ebp + Note.bucket], edi
    mov eax, dword ptr [linkArena + ebp + Link.packet]
    mov eax, dword ptr [eax]
    shl eax, 8
    mov al, byte ptr [linkArena + ebp + Link.next_top]
    ror eax, 8
    mov dword ptr [qs_notes + ebp + Note.next], eax
    sub eax, ebx
    cmp eax, edx
    jb walk_link
    jmp bucket_done

; Copies the links from esi up to edi, and their packets: the game reuses both.
qs_replay_keep:
    call span_offsets
    jae done
    add ebx, linkArena
    add ebp, linkArena
keep_link:
    mov edx, ebx
    sub edx, linkArena
    cmp dword ptr [qs_notes + edx + Note.bucket], -1
    je keep_next
    movdqu xmm0, [ebx + Link.depths]
    movdqu [qs_kept_links + edx + Link.depths], xmm0
    mov eax, dword ptr [ebx + Link.mode]
    mov dword ptr [qs_kept_links + edx + Link.mode], eax
    mov esi, dword ptr [ebx + Link.packet]
    call copy_packet
    jc no_room
    push edx
    lea edx, [qs_kept_links + edx + Link.depths]
    xor eax, eax
    cmp word ptr [ebx + Link.mode], 1   ; whole pixels, and not eighths
    sete al
    lea eax, [eax + eax * 2]
    call qs_packet_add
    pop edx
    mov dword ptr [qs_notes + edx + Note.flags], eax
    or dword ptr [qs_has_areas], eax
keep_next:
    add ebx, Link
    cmp ebx, ebp
    jb keep_link
    ret
no_room:
    mov dword ptr [qs_notes + edx + Note.flags], ONCE
    or dword ptr [qs_has_areas], ONCE
    jmp keep_next

; Copies the packet at esi for the link at offset edx. Leaves the copy's commands at esi and their size in ecx, or sets
; the carry if there is no room.
copy_packet:
    movzx ecx, byte ptr [esi + Packet.words]
    mov edi, dword ptr [qs_kept_size]
    lea eax, [edi + ecx * 8 + 4]
    cmp eax, KeptPackets
    ja full
    mov dword ptr [qs_kept_size], eax
    add edi, qs_kept_packets
    mov dword ptr [qs_notes + edx + Note.original], esi
    mov dword ptr [qs_notes + edx + Note.unmoved], edi
    mov eax, ecx
    add esi, 4
    rep movsd
    mov dword ptr [qs_kept_links + edx + Link.packet], edi
    lea ecx, [eax + 1]
    mov esi, dword ptr [qs_notes + edx + Note.original]
    rep movsd
    lea ecx, [eax * 4]
    mov esi, edi
    sub esi, ecx
    ret
full:
    stc
    ret

; Leaves out of the other ticks what must happen once. If eax is not 0, the frame is blended: the links from esi up to
; edi then show the copies, and what is drawn into video memory happens once too.
qs_replay_settle:
    push eax
    call span_offsets
    jae settled
    test dword ptr [qs_has_areas], AREA
    jz areas_marked
    cmp dword ptr [esp], 0
    je areas_marked
    call mark_enclosed
areas_marked:
    mov eax, dword ptr [qs_has_areas]
    or eax, dword ptr [esp]
    jz settled
settle_link:
    cmp dword ptr [qs_notes + ebx + Note.original], 0
    je leave_out
    test dword ptr [qs_notes + ebx + Note.flags], ONCE
    jnz leave_out
    cmp dword ptr [esp], 0
    je settle_next
    mov eax, dword ptr [qs_kept_links + ebx + Link.packet]
    mov dword ptr [linkArena + ebx + Link.packet], eax
    movdqu xmm0, [qs_kept_links + ebx + Link.depths]
    movdqu [linkArena + ebx + Link.depths], xmm0
settle_next:
    add ebx, Link
    cmp ebx, ebp
    jb settle_link
settled:
    pop eax
    ret
leave_out:
    mov dword ptr [qs_notes + ebx + Note.bucket], -1
    mov dword ptr [qs_notes + ebx + Note.original], 0
    jmp settle_next

; What lies between two commands that set the drawing area is drawn into video memory. This walks the links from ebx up
; to ebp in the order of drawing, and chains them in that order. edi is the last one that set the area, or -1.
mark_enclosed:
    push 0                              ; whether edi opened an area
    push -1                             ; the link before
    or edi, -1
    mov ecx, OrderingTable - 4
enclose_bucket:
    mov eax, dword ptr [orderingTable]
    mov eax, dword ptr [eax + ecx]
enclose_link:
    sub eax, linkArena
    cmp eax, ebx
    jb enclosed_bucket
    cmp eax, ebp
    jae enclosed_bucket
    cmp ecx, dword ptr [qs_notes + eax + Note.bucket]
    jne enclosed_bucket
    mov edx, dword ptr [esp]
    mov dword ptr [esp], eax
    test edx, edx
    js chained
    mov dword ptr [qs_notes + edx + Note.later], eax
chained:
    cmp dword ptr [qs_notes + eax + Note.original], 0
    je enclose_next
    test dword ptr [qs_notes + eax + Note.flags], AREA
    jz enclose_next
    or dword ptr [qs_notes + eax + Note.flags], ONCE
    xor dword ptr [esp + 4], 1
    jz enclose
    test edi, edi
    js area_noted
    cmp ecx, dword ptr [qs_notes + edi + Note.bucket]
    jne area_noted
    mov dword ptr [esp + 4], 0
enclose:
    or dword ptr [qs_notes + edi + Note.flags], ONCE
    mov edi, dword ptr [qs_notes + edi + Note.later]
    cmp edi, eax
    jne enclose
area_noted:
    mov edi, eax
enclose_next:
    mov edx, dword ptr [qs_notes + eax + Note.next]
    add eax, linkArena
    cmp edx, eax                        ; each link leads to an earlier one, unless a packet was linked twice
    mov eax, edx
    jb enclose_link
enclosed_bucket:
    sub ecx, 4
    jns enclose_bucket
    add esp, 8
    ret

; Some summons' packets change between the effect's tick and the screen. Those are copied again, and hold.
qs_replay_refresh:
    mov edx, dword ptr [qs_awaited_start]
    mov ebp, dword ptr [qs_awaited_end]
    mov dword ptr [qs_awaited_end], 0
refresh_link:
    mov esi, dword ptr [qs_notes + edx + Note.original]
    test esi, esi
    jz refresh_next
    mov ebx, dword ptr [qs_kept_links + edx + Link.packet]
    movzx ecx, byte ptr [ebx + Packet.words]
    mov edi, dword ptr [qs_notes + edx + Note.unmoved]
    cmp cl, byte ptr [esi + Packet.words]
    jne changed
    lodsd
    repe cmpsd
    jne changed
refresh_next:
    add edx, Link
    cmp edx, ebp
    jb refresh_link
    ret
changed:
    mov esi, dword ptr [qs_notes + edx + Note.original]
    cmp ebx, dword ptr [linkArena + edx + Link.packet]
    jne copy_again
    mov dword ptr [linkArena + edx + Link.packet], esi
copy_again:
    call copy_packet
    jc refresh_next
    push edx
    call qs_packet_add
    pop edx
    test eax, ONCE
    jz refresh_next
    mov dword ptr [qs_notes + edx + Note.bucket], -1
    jmp refresh_next

; A cinematic effect hides the scene by clearing the ordering table, and must do so on every tick.
qs_replay_start:
    cmp dword ptr [qs_cleared_count], 0
    je nothing_cleared
    push dword ptr [qs_cleared_count]
    mov eax, dword ptr [orderingTable]
    add eax, dword ptr [qs_cleared_offset]
    push eax
    call ClearTable
    add esp, 8
nothing_cleared:
    ret

; Inserts the copies of the links from esi up to edi, as the game's own inserters do.
qs_replay_draw:
    call span_offsets
    jae drawn
    mov edi, dword ptr [linkCursor]
draw_link:
    mov edx, dword ptr [qs_notes + ebx + Note.bucket]
    cmp edx, -1
    je draw_next
    cmp edi, linkArena + LinkArena - Link
    ja arena_full
    add edx, dword ptr [orderingTable]
    mov eax, dword ptr [edx]
    mov dword ptr [edx], edi
    lea esi, [qs_kept_links + ebx]
    mov edx, dword ptr [esi + Link.packet]
    mov ecx, Link / 4
    rep movsd
    mov word ptr [edx], ax
    shr eax, 16
    mov byte ptr [edx + 2], al
    mov byte ptr [edi - Link + Link.next_top], ah
draw_next:
    add ebx, Link
    cmp ebx, ebp
    jb draw_link
arena_full:
    mov dword ptr [linkCursor], edi
drawn:
    ret

; Takes the links from esi on out of the picture again. Their packets may be half written.
qs_replay_drop:
    mov edx, dword ptr [linkCursor]
    mov dword ptr [linkCursor], esi
    sub edx, esi
    mov edi, dword ptr [orderingTable]
    mov ecx, OrderingTable / 4
drop_head:
    mov ebx, dword ptr [edi]
    mov eax, ebx
    sub eax, esi
    cmp eax, edx
    jae drop_next
    mov eax, dword ptr [ebx + Link.packet]
    mov eax, dword ptr [eax]
    mov dword ptr [edi], eax
    mov al, byte ptr [ebx + Link.next_top]
    mov byte ptr [edi + 3], al
    cmp dword ptr [edi], ebx            ; each link leads to an earlier one, unless a packet was linked twice
    jb drop_head
drop_next:
    add edi, 4
    loop drop_head
    ret

; Turns the links in esi and edi into offsets in ebx and ebp, within the arena, and compares them.
span_offsets:
    mov ebx, esi
    sub ebx, linkArena
    mov ebp, edi
    sub ebp, linkArena
    cmp ebp, LinkArena
    jbe within_arena
    xor ebp, ebp
within_arena:
    cmp ebx, ebp
    ret
