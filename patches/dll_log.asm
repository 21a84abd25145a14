; A part of a package's DLL: its log, which holds one dated line.

; Writes the message at esi, and the address in ebx unless it is zero, beside the game's exe or else to %TEMP%.
log:
    push MAX_PATH_LENGTH
    push qs_buffer
    push 0
    call qs_GetModuleFileNameW
    call create_log
    jnz log_created
    push qs_buffer
    push MAX_PATH_LENGTH
    call qs_GetTempPathW
    call create_log
    jz finished
log_created:
    mov ebp, eax
    mov edi, qs_buffer
    call put_time
next_letter:
    lodsb
    stosb
    test al, al
    jnz next_letter
    dec edi
    bsr ecx, ebx
    jz end_line
    and ecx, 0x1C
next_digit:
    mov eax, ebx
    shr eax, cl
    and eax, 0x0F
    mov al, byte ptr [hex_digits + eax]
    stosb
    sub ecx, 4
    jns next_digit
end_line:
    mov ax, 0x0A0D
    stosw
    sub edi, qs_buffer
    push 0
    push qs_unused
    push edi
    push qs_buffer
    push ebp
    call qs_WriteFile
    push ebp
    call qs_CloseHandle
    ret

; Creates the log in the folder of the path in qs_buffer, whose length is eax. Gives its handle, or sets the zero flag.
create_log:
    test eax, eax
    jz finished
    dec eax
    cmp word ptr [qs_buffer + eax * 2], BACKSLASH
    jne create_log
    lea edi, [qs_buffer + eax * 2 + 2]
    push esi
    mov esi, log_name
    mov ecx, log_name_end
    sub ecx, esi
    rep movsb
    pop esi
    push 0
    push 0
    push CREATE_ALWAYS
    push 0
    push FILE_SHARE_READ
    push GENERIC_WRITE
    push qs_buffer
    call qs_CreateFileW
    cmp eax, -1
    ret

; Spells the local time at edi, and moves edi past it.
put_time:
    push esi
    push ebx
    push qs_time
    call qs_GetLocalTime
    mov esi, time_format
    mov ebx, 10
next_time_part:
    movzx eax, byte ptr [esi]
    movzx eax, word ptr [qs_time + eax]
    movzx ecx, byte ptr [esi + 1]
next_time_digit:
    xor edx, edx
    div ebx
    mov dl, byte ptr [hex_digits + edx]
    mov byte ptr [edi + ecx - 1], dl
    loop next_time_digit
    movzx ecx, byte ptr [esi + 1]
    add edi, ecx
    mov al, byte ptr [esi + 2]
    stosb
    add esi, 3
    cmp esi, time_format_end
    jb next_time_part
    pop ebx
    pop esi
    ret
