; A part of a package's DLL: the second check. Other mods may write to the game after the hooks are installed, and a
; half-overwritten jump leads anywhere. So the first time that the game reaches the profile's `recheck_at`, the edits
; are compared with what was written. If one differs, all are undone.

; Makes that site jump to `recheck`. Its page must be unlocked.
plant_recheck:
    mov ebp, recheck_edit
    cmp ebp, recheck_edit_end
    jae finished
    ; The jump leads into this DLL, which must then stay loaded.
    push qs_unused
    push recheck
    push PIN_BY_ADDRESS
    call qs_GetModuleHandleExA
    test eax, eax
    jz finished
    call locate_edit
    mov eax, recheck
    sub eax, edi
    sub eax, JUMP_SIZE
    mov byte ptr [edi], JUMP
    mov dword ptr [edi + 1], eax
    ret

; For the row at ebp, gives the edit's place in the game in edi, its staged bytes in esi, and its size in ecx.
locate_edit:
    mov edi, dword ptr [ebp]
    add edi, dword ptr [qs_game_shift]
    mov esi, dword ptr [ebp + 4]
    add esi, dword ptr [qs_new_shift]
    mov ecx, dword ptr [ebp + 8]
    ret

; Runs once, and goes on at the site with every register as it was.
recheck:
    push eax                    ; becomes the address to go on at
    pushfd
    pushad
    cld
    call unlock_pages
    mov ebp, recheck_edit
    jc go_on_unchecked
    call locate_edit
    mov dword ptr [esp + 36], edi
    mov ecx, JUMP_SIZE
    rep movsb
    call find_overwritten_edit
    jz rechecked
    call undo_edits
    mov esi, text_overwritten
    call log
rechecked:
    call finish_writing
go_on:
    popad
    popfd
    ret
go_on_unchecked:
    ; The site cannot be put back, so this follows the jump that it had.
    call locate_edit
    add edi, dword ptr [esi + 1]
    add edi, JUMP_SIZE
    mov dword ptr [esp + 36], edi
    jmp go_on

; Gives the address of an edit that is not as it was written in ebx, or sets the zero flag.
find_overwritten_edit:
    mov ebp, code_edits
next_comparison:
    cmp ebp, code_edits_end
    je finished
    mov ebx, dword ptr [ebp]
    call locate_edit
    add ebp, 12
    repe cmpsb
    je next_comparison
    ret

; Puts back each byte that is still ours. The other mod's stay, among the bytes that it was written for.
undo_edits:
    mov ebp, edits
next_undo:
    cmp ebp, edits_end
    jae finished
    call locate_edit
    call skip_foreign_jump
    mov edx, dword ptr [staged_size]
    add ebp, 12
undo_byte:
    jecxz next_undo
    mov al, byte ptr [esi]
    cmp al, byte ptr [edi]
    jne byte_undone
    mov al, byte ptr [esi + edx]
    mov byte ptr [edi], al
byte_undone:
    inc esi
    inc edi
    dec ecx
    jmp undo_byte

; Another mod's jump starts with the same byte as ours. It is told from a changed operand by leading to distant code
; that is not ours. If one is at edi, this moves edi, esi and ecx past it.
skip_foreign_jump:
    cmp ecx, JUMP_SIZE
    jb finished
    cmp byte ptr [edi], JUMP
    jne finished
    mov eax, dword ptr [edi + 1]
    cmp eax, dword ptr [esi + 1]
    je finished
    lea edx, [eax + MIN_JUMP_DISTANCE]
    cmp edx, 2 * MIN_JUMP_DISTANCE
    jb finished
    lea eax, [edi + eax + JUMP_SIZE]
    mov edx, eax
    sub edx, dword ptr [qs_memory]
    cmp edx, dword ptr [new_size]
    jb finished
    push ecx
    push MEMORY_INFO_SIZE
    push qs_memory_info
    push eax
    call qs_VirtualQuery
    pop ecx
    test eax, eax
    jz finished
    test dword ptr [qs_memory_info + MEMORY_INFO_PROTECTION], PAGE_EXECUTE_ANY
    jz finished
    add edi, JUMP_SIZE
    add esi, JUMP_SIZE
    sub ecx, JUMP_SIZE
    ret

