; Copies what the game has drawn, and draws the copies again.
;
; Each packet that is drawn gets a Link in an arena, at the head of one bucket's chain, so what a call draws lies between
; the arena's cursor before and after it. qs_kept_links and qs_notes mirror the arena: one offset finds a link, its copy
; and its Note. Each packet is copied twice, and the blender moves the first copy.

qs_replay_begin:
    call turn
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
turn:
    mov eax, dword ptr [qs_frame]
    inc eax
    cmp eax, dword ptr [qs_kept_mark]
    je done
    mov dword ptr [qs_kept_mark], eax
    mov dword ptr [qs_kept_end], qs_kept_packets
    mov dword ptr [qs_awaited_end], 0
    ret

; Finds the bucket of each link from esi up to edi. One that no bucket reaches was not going to be shown. Gives 1 in eax if
; there is none such, and else 0.
qs_replay_survey:
    mov dword ptr [qs_unfound], 0
    call survey
    xor eax, eax
    cmp dword ptr [qs_unfound], eax
    sete al
    ret
survey:
    mov dword ptr [qs_has_areas], 0
    call span_offsets
    jae done
    call turn
    cmp dword ptr [qs_awaited_end], 0
    jne forget
    mov dword ptr [qs_awaited_start], ebx
    mov dword ptr [qs_awaited_end], ebp
    mov dword ptr [qs_stretch], qs_stretches
    mov dword ptr [qs_stretch_shift], 0
forget:
    movdqa xmm0, [unknown_note]
    mov eax, ebx
forget_links:                           ; qs_notes has room to run over its end
    movdqu [qs_notes + eax], xmm0
    movdqu [qs_notes + eax + Link], xmm0
    movdqu [qs_notes + eax + 2 * Link], xmm0
    movdqu [qs_notes + eax + 3 * Link], xmm0
    add eax, 4 * Link
    cmp eax, ebp
    jb forget_links

    push walk_chains

; Gives the buckets that hold the links from the offset ebx up to ebp to the routine on the stack, as buckets_between does.
; A picture keeps to much the same depths, so the search starts a little beyond the last one's farthest link, and only then
; turns to the buckets behind that.
search_buckets:
    mov eax, ebp
    sub eax, ebx
    mov dword ptr [qs_unfound], eax
    xor ecx, ecx
    xchg ecx, dword ptr [qs_farthest]
    add ecx, Margin
    xor edx, edx
    cmp ecx, OrderingTable - 64
    jae search_rest
    mov eax, dword ptr [esp]
    push ecx
    call buckets_between
    pop edx
    cmp dword ptr [qs_unfound], 0
    jne search_rest
    pop eax
    ret
search_rest:
    pop eax
    mov ecx, OrderingTable - 64
    jmp buckets_between

; Follows each chain for as long as it stays in the span.
walk_chains:
    push edi
walk_chain:
    bsf edi, ecx
    jz walked
    btr ecx, edi
    mov eax, dword ptr [esi + edi * 4]
    shl edi, 2
    add edi, dword ptr [esp]
    sub eax, linkArena
walk_link:
    cmp dword ptr [qs_notes + eax + Note.bucket], -1
    jne walk_chain
    mov dword ptr [qs_notes + eax + Note.bucket], edi
    sub dword ptr [qs_unfound], Link
    mov edx, dword ptr [linkArena + eax + Link.packet]
    mov al, byte ptr [linkArena + eax + Link.next_top]
    mov edx, dword ptr [edx]
    shl edx, 8
    shld eax, edx, 24
    sub eax, linkArena
    cmp eax, ebp
    jae walk_chain
    cmp eax, ebx
    jae walk_link
    jmp walk_chain
walked:
    pop edi
done:
    ret

; Gives in eax the address that follows the link at offset eax, and moves that offset to edx.
next_link:
    mov edx, eax
    mov eax, dword ptr [linkArena + edx + Link.packet]
    mov eax, dword ptr [eax]
    shl eax, 8
    mov al, byte ptr [linkArena + edx + Link.next_top]
    ror eax, 8
    ret

; Finds the buckets whose head is a link from the offset ebx up to ebp, perhaps more than once. 16 are tested at a time, from
; the offset ecx down to edx, or until qs_unfound is 0. The routine in eax gets the first of the 16 in esi, its offset in
; edi, and a bit of ecx for each that was found. It keeps ebx, ebp and esi.
buckets_between:
    add edx, dword ptr [orderingTable]
    push edx
    push eax
    mov eax, 0x80000000
    sub eax, ebx
    lea edx, [eax + ebp - 1]
    sub eax, linkArena
    movd xmm4, eax
    pshufd xmm4, xmm4, 0                ; makes the span's first link the lowest signed number
    movd xmm5, edx
    pshufd xmm5, xmm5, 0
    mov esi, dword ptr [orderingTable]
    add esi, ecx
test_buckets:
    movdqu xmm0, [esi]
    movdqu xmm1, [esi + 16]
    movdqu xmm2, [esi + 32]
    movdqu xmm3, [esi + 48]
    paddd xmm0, xmm4
    paddd xmm1, xmm4
    paddd xmm2, xmm4
    paddd xmm3, xmm4
    pcmpgtd xmm0, xmm5
    pcmpgtd xmm1, xmm5
    pcmpgtd xmm2, xmm5
    pcmpgtd xmm3, xmm5
    packssdw xmm0, xmm1
    packssdw xmm2, xmm3
    packsswb xmm0, xmm2
    pmovmskb ecx, xmm0
    xor ecx, 0xFFFF
    jnz visit_buckets
tested_buckets:
    sub esi, 64
    cmp esi, dword ptr [esp + 4]
    jae test_buckets
    add esi, 64
    cmp esi, dword ptr [esp + 4]
    mov esi, dword ptr [esp + 4]
    jne test_buckets
all_visited:
    add esp, 8
    ret
visit_buckets:
    mov edi, esi
    sub edi, dword ptr [orderingTable]
    cmp edi, dword ptr [qs_farthest]
    jbe visit
    mov dword ptr [qs_farthest], edi
visit:
    call dword ptr [esp]
    cmp dword ptr [qs_unfound], 0
    jne tested_buckets
    jmp all_visited

; Copies the links from esi up to edi, and their packets: the game reuses both.
qs_replay_keep:
    call span_offsets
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
keep_packet:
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
    call span_offsets
    jae settled
    cmp dword ptr [qs_has_areas], 0
    je left_out
    test dword ptr [qs_has_areas], AREA
    jz areas_marked
    call mark_enclosed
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

; What lies between two commands that set the drawing area is drawn into video memory. This walks the links from ebx up
; to ebp in the order of drawing, and chains them in that order. edi is the last one that set the area, or -1.
mark_enclosed:
    xor ecx, ecx                        ; the farthest bucket that sets it
    mov esi, OrderingTable              ; and the nearest
    mov eax, ebx
find_area:
    test dword ptr [qs_notes + eax + Note.flags], AREA
    jz next_area
    cmp ecx, dword ptr [qs_notes + eax + Note.bucket]
    cmovl ecx, dword ptr [qs_notes + eax + Note.bucket]
    cmp esi, dword ptr [qs_notes + eax + Note.bucket]
    cmova esi, dword ptr [qs_notes + eax + Note.bucket]
next_area:
    add eax, Link
    cmp eax, ebp
    jb find_area
    push 0                              ; whether edi opened an area
    push -1                             ; the link before
    or edi, -1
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
    call next_link
    add edx, linkArena
    cmp eax, edx                        ; each link leads to an earlier one, unless a packet was linked twice
    jb enclose_link
enclosed_bucket:
    sub ecx, 4
    cmp ecx, esi
    jge enclose_bucket
    add esp, 8
    ret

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
    jmp keep_packet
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

; Takes the links from esi on out of the picture again. Their packets may be half written.
qs_replay_drop:
    mov edi, dword ptr [linkCursor]
    mov dword ptr [linkCursor], esi
    call span_offsets
    jae drawn
    push drop_chains
    jmp search_buckets
drop_chains:
    bsf edi, ecx
    jz drawn
    btr ecx, edi
    mov eax, dword ptr [esi + edi * 4]
    sub eax, linkArena
drop_link:
    sub dword ptr [qs_unfound], Link
    call next_link
    mov dword ptr [esi + edi * 4], eax
    sub eax, linkArena
    cmp eax, ebx
    jb drop_chains
    cmp eax, edx                        ; each link leads to an earlier one, unless a packet was linked twice
    jb drop_link
    jmp drop_chains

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

align 16
unknown_note:
    dd -1, 0, 0, 0
