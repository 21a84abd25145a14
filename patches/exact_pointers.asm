; Tables that a node points to. The game may free or reuse them later in the frame, so redraws use copies.
;
; A copy is at edi, with its number of entries in the dword before it. An entry has ecx bytes.
; edx is the offset of the link in each entry of a list, or -1 for an array.

; Copies at most eax entries from esi.
qs_gather:
    push ebp
    lea ebp, [edi - 4]
    mov dword ptr [ebp], 0
gather_entry:
    test esi, esi
    jz gathered
    cmp dword ptr [ebp], eax
    jge gathered
    inc dword ptr [ebp]
    push ecx
    call qs_copy
    pop ecx
    test edx, edx
    js gather_entry
    sub esi, ecx
    mov esi, dword ptr [esi + edx]
    jmp gather_entry
gathered:
    pop ebp
    ret

; A task would run off the end of an array's copy that has room for ecx of its eax entries, so it is not redrawn.
qs_check_length:
    cmp eax, ecx
    jle length_fits
    mov dword ptr [ebx + Record.withheld], eax
    xor eax, eax
length_fits:
    ret

; Makes the pointer at esi, and each link after it, lead through the copy.
qs_relink:
    cmp dword ptr [esi], 0
    je relinked
    mov dword ptr [esi], edi
    test edx, edx
    js relinked
    mov eax, dword ptr [edi - 4]
relink_entry:
    lea esi, [edi + edx]
    add edi, ecx
    mov dword ptr [esi], edi
    dec eax
    jnz relink_entry
    mov dword ptr [esi], eax
relinked:
    ret
