; Divides a step, and keeps the remainder for the next time that the same code steps the same field.
;
; The game's structs have no room for a remainder, so it lives in a hash table. Nothing says when an object dies:
; a full bucket gives up the record that has gone unused for longest.
;
; A record:  +0 the field's address
;            +4 the caller's return address
;            +8 the remainder
;           +12 the clock when it was last used

; eax is the step, ecx the divisor and esi the field's address. Gives the quotient in eax; changes ecx and edx.
qs_carry:
    push ebx
    push ebp
    push edi
    push ecx
    push eax
    mov ebp, [esp + 20]
    lea edi, [esi + ebp]
    imul edi, edi, -0x61C8864F          ; the golden ratio spreads an array's entries evenly
    shr edi, 32 - hash_bits
    imul edi, edi, bucket_size
    add edi, qs_carry_table
    lea ebx, [edi + bucket_size]
    mov ecx, edi                        ; the oldest record so far
    inc dword [qs_carry_clock]
look:
    cmp [edi], esi
    jne other
    cmp [edi + 4], ebp
    je found
other:
    mov eax, [qs_carry_clock]           ; ages stay in order when the clock wraps
    mov edx, eax
    sub eax, [edi + 12]
    sub edx, [ecx + 12]
    cmp eax, edx
    jbe next
    mov ecx, edi
next:
    add edi, 16
    cmp edi, ebx
    jb look
    mov edi, ecx
    mov [edi], esi
    mov [edi + 4], ebp
    mov dword [edi + 8], 0
found:
    mov eax, [qs_carry_clock]
    mov [edi + 12], eax
    pop eax
    pop ecx
    add eax, [edi + 8]
    cdq
    idiv ecx
    mov [edi + 8], edx
    pop edi
    pop ebp
    pop ebx
    ret
