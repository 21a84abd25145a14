; Runs code when a function returns, without knowing how many arguments the function removes.
;
; On entry the return address is swapped for qs_after_returned, and kept in a record in a hash table. The key is the
; address of the stack slot that held it, which no other live call shares, in this thread or another.
;
; A record:  +0 the slot's address, or 0 if the record is free
;            +4 the return address
;            +8 the code to run
;           +12 the values for that code

; ebp is the slot's address. The code to run and its values are on the stack. Keeps only ebp.
qs_after_await:
    call find_bucket
    mov edi, esi
check_record:
    cmp [esi], ebp
    jne next_record
    cmp dword [ebp], qs_after_returned
    je shared_slot
    mov dword [esi], 0                  ; left by a call that an exception or longjmp abandoned
    jmp next_record
shared_slot:                            ; another hook, or a tail call: the newer record goes after the older
    lea edi, [esi + record_size]
next_record:
    add esi, record_size
    cmp esi, edx
    jb check_record
claim:
    cmp edi, edx
    jae no_room                         ; the call goes ahead without its hook
    xor eax, eax
    lock cmpxchg [edi], ebp
    lea edi, [edi + record_size]
    jne claim
    sub edi, record_size - 4
    mov eax, [ebp]
    stosd
    lea esi, [esp + 4]
    mov ecx, 1 + values
    rep movsd
    mov dword [ebp], qs_after_returned
no_room:
    ret

; The function has returned here. Its slot is a little below esp, past the arguments that it removed.
qs_after_returned:
    lea esp, [esp - 2048]               ; so that nothing pushed lands on the slot
    pushfd
    pushad
    lea ebx, [esp + 36 + 2048]
    mov ebp, ebx
find_slot:
    sub ebp, 4
    cmp dword [ebp], qs_after_returned
    jne find_slot
take_record:                            ; ebp is the slot's address, and ebx the esp to return with
    call find_bucket
earlier_record:
    sub edx, record_size
    cmp edx, esi
    jb find_slot
    cmp [edx], ebp
    jne earlier_record
    cld                                 ; below the slot go ebx, the values, the code to run and the saved registers
    lea edi, [ebp - 4 * (values + 11)]
    mov esi, esp
    mov ecx, 9
    rep movsd
    lea esi, [edx + 8]
    mov ecx, 1 + values
    rep movsd
    mov [edi], ebx
    mov eax, [edx + 4]
    mov [ebp], eax
    mov dword [edx], 0
    lea esp, [ebp - 4 * (values + 11)]
    popad
    popfd
    ret

; The code has run. Above esp are its values, the esp to return with, and the slot.
qs_after_resume:
    lea esp, [esp - 128]                ; clear of where take_record writes
    pushfd
    pushad
    lea ebp, [esp + 36 + 128 + 4 * values + 4]
    mov ebx, [ebp - 4]
    mov eax, [ebp]
    cmp eax, qs_after_returned
    je take_record
    sub ebx, 4
    mov [ebx], eax
    mov [ebp - 4], ebx
    popad
    popfd
    mov esp, [esp + 128 + 4 * values]
    ret

; Gives the records from esi up to edx, among which is any for the slot at ebp.
find_bucket:
    imul esi, ebp, 0x278DDE6E           ; a quarter of 2^32 over the golden ratio, as slots are 4 apart
    shr esi, 32 - hash_bits
    imul esi, esi, record_size
    add esi, qs_after_records
    lea edx, [esi + bucket_records * record_size]
    ret
