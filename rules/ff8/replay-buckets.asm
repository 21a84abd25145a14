; Finds in the ordering table the links that replay.asm keeps, and takes links out of it again.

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
    call qs_span_offsets
    jae done
    call qs_replay_turn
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

; Takes the links from esi on out of the picture again. Their packets may be half written.
qs_replay_drop:
    mov edi, dword ptr [linkCursor]
    mov dword ptr [linkCursor], esi
    call qs_span_offsets
    jae done
    push drop_chains
    jmp search_buckets
drop_chains:
    bsf edi, ecx
    jz done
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

; What lies between two commands that set the drawing area is drawn into video memory. This walks the links from ebx up
; to ebp in the order of drawing, and chains them in that order. edi is the last one that set the area, or -1.
qs_mark_enclosed:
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

align 16
unknown_note:
    dd -1, 0, 0, 0
