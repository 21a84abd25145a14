; Goes before each of the copy's stores of SIZE bytes, whose address is in eax. Keeps every register and flag.

    push ecx
    movzx ecx, ax
    mov ecx, dword ptr [qs_noted + ecx * 4]
    lea ecx, [ecx + eax + SIZE]
    jecxz known
    call qs_note_SIZE
known:
    pop ecx
