; Shows again whatever an effect drew outside its ruled tasks.
;
; Each packet that is drawn gets a Link in an arena, at the head of one bucket's chain. The links of
; a frame's effect lie between the arena's cursor before and after it. qs_kept_links and
; qs_kept_buckets mirror that stretch, so one offset finds a link, its copy and its bucket.

qs_replay_begin:
    mov eax, dword ptr [linkCursor]
    mov dword ptr [qs_first_link], eax
    mov dword ptr [qs_cleared_count], 0
    mov dword ptr [qs_awaiting_display], 0
    ret

; Finds each link's bucket. One that no bucket reaches was not going to be shown, and is dropped.
qs_replay_survey:
    mov dword ptr [qs_awaiting_display], 1
    mov dword ptr [qs_kept_size], 0
    mov ebx, dword ptr [qs_first_link]
    mov edx, dword ptr [linkCursor]
    sub edx, ebx
    cmp edx, LinkArena
    jbe inside_arena
    xor edx, edx
inside_arena:
    mov dword ptr [qs_links_size], edx
    xor eax, eax
forget_bucket:
    mov dword ptr [qs_kept_buckets + eax], -1
    add eax, Link
    cmp eax, edx
    jb forget_bucket

    mov esi, dword ptr [orderingTable]
    mov ecx, OrderingTable / 4
scan_bucket:
    lodsd
    sub eax, ebx
    cmp eax, edx
    jb walk_chain
bucket_done:
    loop scan_bucket
    ret
walk_chain:
    lea edi, [esi - 4]
    sub edi, dword ptr [orderingTable]
walk_link:
    cmp dword ptr [qs_kept_buckets + eax], -1
    jne bucket_done
    mov dword ptr [qs_kept_buckets + eax], edi
    mov ebp, dword ptr [ebx + eax + Link.packet]
    mov ebp, dword ptr [ebp]
    and ebp, 0xFFFFFF
    movzx eax, byte ptr [ebx + eax + Link.next_top]
    shl eax, 24
    or eax, ebp
    sub eax, ebx
    cmp eax, edx
    jb walk_link
    jmp bucket_done

; Copies the links from esi up to edi, and their packets: the game reuses both.
qs_replay_keep:
    call span_offsets
    jae kept
keep_link:
    cmp dword ptr [qs_kept_buckets + ebx], -1
    je keep_next
    mov esi, dword ptr [qs_first_link]
    add esi, ebx
    lea edi, [qs_kept_links + ebx]
    mov ecx, Link / 4
    rep movsd
    mov esi, dword ptr [qs_kept_links + ebx + Link.packet]
    movzx ecx, byte ptr [esi + Packet.words]
    jecxz harmless
    mov al, byte ptr [esi + Packet.command]
    sub al, 0x80                        ; commands 0x80 to 0xDF move video memory, which must happen once
    cmp al, 0x60
    jb drop_link
harmless:
    inc ecx
    mov edi, dword ptr [qs_kept_size]
    lea eax, [edi + ecx * 4]
    cmp eax, KeptPackets
    ja drop_link
    mov dword ptr [qs_kept_size], eax
    add edi, qs_kept_packets
    mov dword ptr [qs_kept_links + ebx + Link.packet], edi
    rep movsd
    jmp keep_next
drop_link:
    mov dword ptr [qs_kept_buckets + ebx], -1
keep_next:
    add ebx, Link
    cmp ebx, ebp
    jb keep_link
kept:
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
    mov edx, dword ptr [qs_kept_buckets + ebx]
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

; Turns the links in esi and edi into offsets in ebx and ebp, within the survey, and compares them.
span_offsets:
    mov ebx, esi
    sub ebx, dword ptr [qs_first_link]
    mov ebp, edi
    sub ebp, dword ptr [qs_first_link]
    cmp ebp, dword ptr [qs_links_size]
    jbe within_survey
    mov ebp, dword ptr [qs_links_size]
within_survey:
    cmp ebx, ebp
    ret
