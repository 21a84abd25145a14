; Notes in the journal a store of SIZE bytes to the address in eax, and keeps every register and flag.
; OLD is the part of edx that has that size.

qs_note_SIZE:
    push ecx
    push edx
    mov OLD, [eax]
    mov [eax], OLD                      ; memory that could not be put back faults now, before it is noted
    mov ecx, dword ptr [qs_journal_room]
    mov dword ptr [qs_journal + ecx * 8], eax
    mov dword ptr [qs_journal + ecx * 8 + 4], edx
    mov byte ptr [qs_journal_sizes + ecx], SIZE
    loop noted
    jmp qs_abandon
noted:
    mov dword ptr [qs_journal_room], ecx
    movzx ecx, ax
    lea edx, [eax + SIZE - 1]
    not edx
    mov dword ptr [qs_noted + ecx * 4], edx
    pop edx
    pop ecx
    ret
