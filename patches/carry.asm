; Divides a step, and keeps the remainder for the next time that the same code steps the same field.
;
; The game's structs have no room for a remainder, so it lives in a hash table. Nothing says when an object dies:
; a full bucket gives up the record that has gone unused for longest.
;
; Where a field's own remainder is lost, a random one stands in, so that it still moves at the right speed on average.
; That happens when the table is full, and when several objects take turns in one local variable.
;
; A record:  +0 the field's address
;            +4 the caller's return address
;            +8 the remainder
;           +12 the clock when it was last used
;           +16 the field's low byte then, +17 the step's, and +18 how often the field has changed in some other way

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
    add edi, record_size
    cmp edi, ebx
    jb look
    mov edi, ecx
    mov eax, [edi]
    mov [edi], esi
    mov [edi + 4], ebp
    mov byte [edi + 18], 0
    test eax, eax
    jz divide                           ; a record that was never used holds 0
    jmp guess
found:
    cmp esi, esp
    jb divide
    cmp esi, fs:[4]                     ; the top of this thread's stack
    jae divide
    mov al, [esi]
    sub al, [edi + 16]
    cmp al, [edi + 17]
    je same_object
    add al, [edi + 17]
    jz same_object
    cmp byte [edi + 18], 32
    jae guess
    add byte [edi + 18], 4
    jmp judge
same_object:
    cmp byte [edi + 18], 1
    adc byte [edi + 18], -1
judge:
    cmp byte [edi + 18], 8              ; a limit or a wrap changes one object's field too, but seldom
    jbe divide
guess:
    imul eax, [qs_carry_clock], -0x61C8864F
    mov edx, eax
    shr edx, 15
    xor eax, edx
    imul eax, eax, -0x7A143595
    mul dword [esp + 4]                 ; edx is now from 0 to the divisor less 1
    cmp dword [esp], 0
    jge guessed
    neg edx
guessed:
    mov [edi + 8], edx
divide:
    mov eax, [qs_carry_clock]
    mov [edi + 12], eax
    pop eax
    pop ecx
    add eax, [edi + 8]
    cdq
    idiv ecx
    mov [edi + 8], edx
    mov [edi + 17], al
    cmp esi, esp
    jb done
    cmp esi, fs:[4]
    jae done
    mov dl, [esi]
    mov [edi + 16], dl
done:
    pop edi
    pop ebp
    pop ebx
    ret
