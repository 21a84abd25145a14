; Copies what the game has drawn, and draws the copies again.
;
; Each packet that is drawn gets a Link in an arena, at the head of one bucket's chain, so what a call draws lies between
; the arena's cursor before and after it. qs_kept_links and qs_notes mirror the arena: one offset finds a link, its copy
; and its Note. Each packet is copied twice, and the blender moves the first copy.

qs_replay_begin:
    call qs_replay_turn
    mov eax, dword ptr [qs_kept_end]
    mov dword ptr [qs_kept_floor], eax
    mov dword ptr [qs_cleared_count], 0
    mov dword ptr [qs_awaited_end], 0
    ret

; Frees the room of the copies that have been kept since qs_replay_begin. They can be drawn until more are.
qs_replay_forget:
    mov eax, dword ptr [qs_kept_floor]
    mov dword ptr [qs_kept_end], eax
    mov dword ptr [qs_awaited_end], 0
    ret

; A new frame frees all of the room.
qs_replay_turn:
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [qs_kept_mark]
    je done
    mov dword ptr [qs_kept_mark], eax
    mov dword ptr [qs_kept_end], qs_kept_packets
    mov dword ptr [qs_awaited_end], 0
done:
    ret

; Copies the links from esi up to edi, and their packets: the game reuses both.
qs_replay_keep:
    call qs_span_offsets
    jae done
    mov eax, linkArena
    mov edx, qs_kept_links
    call copy_links
    push ebp
    mov ebp, ebx
keep_link:
    cmp dword ptr [qs_notes + ebp + Note.bucket], -1
    je keep_next
    mov esi, dword ptr [linkArena + ebp + Link.packet]

    ; The copy that does not move lies in the second half of qs_kept_packets. Most packets take three moves that overlap, so
    ; that nothing past them is read. There is room for as many of those as there can be links.
qs_keep_packet:
    mov edi, dword ptr [qs_kept_end]
    movzx ecx, byte ptr [esi + Packet.words]
    lea eax, [ecx - 3]
    cmp eax, 8
    ja other_length
    movdqu xmm0, [esi + eax * 4]
    movdqu [edi + eax * 4], xmm0
    movdqu [edi + eax * 4 + KeptPackets / 2], xmm0
    movdqu xmm0, [esi + eax * 2]
    movdqu [edi + eax * 2], xmm0
    movdqu [edi + eax * 2 + KeptPackets / 2], xmm0
copy_first:
    movdqu xmm0, [esi]
    movdqu [edi], xmm0
    movdqu [edi + KeptPackets / 2], xmm0
copied:
    mov dword ptr [qs_notes + ebp + Note.original], esi
    sub esi, edi
    cmp esi, dword ptr [qs_stretch_shift]
    jne start_stretch
in_stretch:
    mov dword ptr [qs_kept_links + ebp + Link.packet], edi
    lea esi, [edi + 4]
    shl ecx, 2
    lea eax, [esi + ecx]
    mov dword ptr [qs_kept_end], eax
    lea ebx, [linkArena + ebp]
    lea edx, [qs_kept_links + ebp + Link.depths]
    xor eax, eax
    cmp word ptr [ebx + Link.mode], 1
    je whole_pixels
read_packet:
    call qs_packet_add
    test eax, eax
    jnz flagged
keep_next:
    add ebp, Link
    cmp ebp, dword ptr [esp]
    jb keep_link
    pop ebp
    ret
start_stretch:
    mov dword ptr [qs_stretch_shift], esi
    mov eax, dword ptr [qs_stretch]
    cmp eax, qs_stretches + Stretches - Stretch
    jae in_stretch
    add dword ptr [qs_stretch], Stretch
    mov dword ptr [eax + Stretch.copy], edi
    mov dword ptr [eax + Stretch.shift], esi
    jmp in_stretch
whole_pixels:
    mov eax, 3                          ; and not eighths
    jmp read_packet
full:
    mov eax, ONCE
flagged:
    mov dword ptr [qs_notes + ebp + Note.flags], eax
    or dword ptr [qs_has_areas], eax
    jmp keep_next

other_length:
    cmp edi, qs_kept_packets + KeptPackets / 4
    ja full
    shl eax, 2
    js copy_words
copy_block:
    movdqu xmm0, [esi + eax]
    movdqu [edi + eax], xmm0
    movdqu [edi + eax + KeptPackets / 2], xmm0
    sub eax, 16
    ja copy_block
    jmp copy_first
copy_words:
    mov edx, dword ptr [esi + eax + 12]
    mov dword ptr [edi + eax + 12], edx
    mov dword ptr [edi + eax + 12 + KeptPackets / 2], edx
    sub eax, 4
    cmp eax, -12
    jge copy_words
    jmp copied

; Copies the links from the offset ebx up to ebp, from the array at eax to that at edx.
copy_links:
    add eax, ebp
    add edx, ebp
    mov ecx, ebx
    sub ecx, ebp
    jmp any_four_left
copy_four:
    movdqu xmm0, [eax + ecx - 96]
    movdqu [edx + ecx - 96], xmm0
    movdqu xmm0, [eax + ecx - 80]
    movdqu [edx + ecx - 80], xmm0
    movdqu xmm0, [eax + ecx - 64]
    movdqu [edx + ecx - 64], xmm0
    movdqu xmm0, [eax + ecx - 48]
    movdqu [edx + ecx - 48], xmm0
    movdqu xmm0, [eax + ecx - 32]
    movdqu [edx + ecx - 32], xmm0
    movdqu xmm0, [eax + ecx - 16]
    movdqu [edx + ecx - 16], xmm0
any_four_left:
    add ecx, 96
    jle copy_four
    sub ecx, 96
    jz done
copy_rest:
    movq xmm0, qword ptr [eax + ecx]
    movq qword ptr [edx + ecx], xmm0
    add ecx, 8
    jl copy_rest
    ret

; Leaves out of the other ticks what must happen once. If eax is not 0, the frame is blended, and the links from esi up
; to edi then show the copies.
qs_replay_settle:
    push eax
    call qs_span_offsets
    jae settled
    cmp dword ptr [qs_has_areas], 0
    je left_out
    test dword ptr [qs_has_areas], AREA
    jz areas_marked
    call qs_mark_enclosed
areas_marked:
    mov eax, ebx
test_once:
    test dword ptr [qs_notes + eax + Note.flags], ONCE
    jz next_once
    mov dword ptr [qs_notes + eax + Note.bucket], -1
    mov dword ptr [qs_notes + eax + Note.original], 0
    movdqu xmm0, [linkArena + eax]      ; its link stays as the game made it
    movdqu [qs_kept_links + eax], xmm0
    movdqu xmm0, [linkArena + eax + Link - 16]
    movdqu [qs_kept_links + eax + Link - 16], xmm0
next_once:
    add eax, Link
    cmp eax, ebp
    jb test_once
left_out:
    cmp dword ptr [esp], 0
    je settled
    mov eax, qs_kept_links
    mov edx, linkArena
    call copy_links
settled:
    pop eax
    ret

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
    call qs_span_offsets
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
    mov edx, dword ptr [qs_kept_links + ebx + Link.packet]
    movdqu xmm0, [qs_kept_links + ebx]
    movq xmm1, qword ptr [qs_kept_links + ebx + 16]
    movdqu [edi], xmm0
    movq qword ptr [edi + 16], xmm1
    add edi, Link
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

; Turns the links in esi and edi into offsets in ebx and ebp, within the arena, and compares them.
qs_span_offsets:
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
