; The entry point of a package's DLL. It checks the running game, and then installs every hook or none.
;
; The tables that it walks are described in src/package/dll/tables.rs; each runs from NAME to NAME_end.
; Their addresses are the plan's. Two shifts turn those into real ones: the game's, which is zero unless
; Windows moved it, and that of the memory allocated for the new code and data. That memory is not a part
; of this DLL, so the hooks outlive it if it is unloaded.

qs_dll_main:
    cmp dword ptr [esp + 8], DLL_PROCESS_ATTACH
    jne loaded
    pushad
    ; Atoms belong to the process, so one tells a second copy of this DLL that the first has done the work.
    push fingerprint
    call qs_FindAtomA
    test ax, ax
    jnz already_installed
    call install
    call log
already_installed:
    popad
loaded:
    ; A refusal is not a failure to load, which would make a mod manager give up on every mod.
    mov eax, 1
    ret 12

; Each step returns with the carry set on failure, esi at a message, and ebx an address for the log or zero.
install:
    call check_game
    jc finished
    call allocate
    jc finished
    call fill_memory
    call bind_imports
    jc discard
    call seal_code
    jc discard
    call unlock_pages
    jc discard

    ; Nothing can fail from here on.
    mov ebp, edits
    mov ebx, edits_end
    mov eax, dword ptr [qs_game_shift]
    mov edx, dword ptr [qs_new_shift]
    call copy
    call plant_recheck
    call finish_writing
    push fingerprint
    call qs_AddAtomA
    mov esi, text_installed
    xor ebx, ebx
finished:
    ret
discard:
    push MEM_RELEASE
    push 0
    push dword ptr [qs_memory]
    call qs_VirtualFree
    ret

check_game:
    push 0
    call qs_GetModuleHandleA
    mov ecx, dword ptr [eax + NT_HEADERS_POINTER]
    mov ecx, dword ptr [eax + ecx + SIZE_OF_IMAGE]
    add ecx, dword ptr [game_base]
    mov dword ptr [qs_game_end], ecx
    sub eax, dword ptr [game_base]
    mov dword ptr [qs_game_shift], eax
    mov ebp, checks
next_check:
    cmp ebp, checks_end
    jae succeed
    mov ebx, dword ptr [ebp + 12]
    mov esi, dword ptr [ebp]
    mov edi, dword ptr [ebp + 4]
    and edi, 0x7FFFFFFF
    ; In another program the bytes may not be there at all.
    lea eax, [esi + edi]
    cmp eax, dword ptr [qs_game_end]
    ja differs
    add esi, dword ptr [qs_game_shift]
    push edi
    push esi
    call qs_IsBadReadPtr
    test eax, eax
    jnz differs
    cmp edi, dword ptr [ebp + 4]
    je hash_bytes
    ; The size's top bit marks an address that Windows relocates.
    mov eax, dword ptr [esi]
    sub eax, dword ptr [qs_game_shift]
    jmp compare
hash_bytes:
    mov eax, dword ptr [hash_seed]
next_byte:
    xor al, byte ptr [esi]
    imul eax, eax, HASH_PRIME
    inc esi
    dec edi
    jnz next_byte
compare:
    cmp eax, dword ptr [ebp + 8]
    jne differs
    add ebp, 16
    jmp next_check
differs:
    mov esi, text_differs
    stc
    ret
succeed:
    clc
    ret

allocate:
    push PAGE_READWRITE
    push MEM_COMMIT_AND_RESERVE
    push dword ptr [new_size]
    push 0
    call qs_VirtualAlloc
    test eax, eax
    jz no_memory
    mov dword ptr [qs_memory], eax
    sub eax, dword ptr [new_start]
    mov dword ptr [qs_new_shift], eax
    clc
    ret
no_memory:
    mov esi, text_no_memory
    xor ebx, ebx
    stc
    ret

; Imports are looked up here, and not by Windows, which would fail the whole load for want of one.
bind_imports:
    mov ebp, imports
next_import:
    cmp ebp, imports_end
    jae succeed
    mov eax, dword ptr [ebp + 4]
    add eax, strings
    push eax
    call qs_LoadLibraryA
    test eax, eax
    jz no_import
    mov ecx, dword ptr [ebp + 8]
    btr ecx, 31
    jc by_ordinal
    add ecx, strings
by_ordinal:
    push ecx
    push eax
    call qs_GetProcAddress
    test eax, eax
    jz no_import
    mov edi, dword ptr [ebp]
    add edi, dword ptr [qs_new_shift]
    mov dword ptr [edi], eax
    add ebp, 16
    jmp next_import
no_import:
    mov esi, dword ptr [ebp + 12]
    add esi, strings
    xor ebx, ebx
    stc
    ret

; Builds the new code, the new data and the edits in the new memory.
fill_memory:
    mov ebp, literals
    mov ebx, literals_end
    mov eax, dword ptr [qs_new_shift]
    mov edx, payload
    call copy
    ; The package holds none of the game's instructions; those that hooks displace come from the game itself.
    mov ebp, game_runs
    mov ebx, game_runs_end
    mov edx, dword ptr [qs_game_shift]
    call copy
    mov ebp, fixups
next_fixup:
    cmp ebp, fixups_end
    jae finished
    mov ecx, dword ptr [ebp + 8]
    imul ecx, edx
    mov ebx, dword ptr [ebp + 12]
    imul ebx, eax
    add ecx, ebx
    add ecx, dword ptr [ebp + 4]
    mov edi, dword ptr [ebp]
    mov dword ptr [edi + eax], ecx
    add ebp, 16
    jmp next_fixup

; Makes the copies listed from ebp to ebx. It shifts their destinations by eax and their sources by edx, and keeps both.
copy:
    cmp ebp, ebx
    jae finished
    mov edi, dword ptr [ebp]
    add edi, eax
    mov esi, dword ptr [ebp + 4]
    add esi, edx
    mov ecx, dword ptr [ebp + 8]
    rep movsb
    add ebp, 12
    jmp copy

seal_code:
    cmp dword ptr [code_size], 0
    je succeed
    push qs_unused
    push PAGE_EXECUTE_READ
    push dword ptr [code_size]
    push dword ptr [qs_memory]
    call qs_VirtualProtect
    test eax, eax
    jz no_memory
    clc
    ret

unlock_pages:
    mov ebp, pages
next_page:
    cmp ebp, pages_end
    jae succeed
    mov eax, PAGE_EXECUTE_READWRITE
    call protect_page
    test eax, eax
    jz locked
    add ebp, 4
    jmp next_page
locked:
    mov ebx, dword ptr [ebp]
    call relock_pages
    mov esi, text_locked
    stc
    ret

finish_writing:
    mov ebp, pages_end
    call relock_pages
    push 0
    push 0
    push -1                     ; this process
    call qs_FlushInstructionCache
    ret

; Gives the pages listed before ebp the protection that they had.
relock_pages:
    cmp ebp, pages
    jbe finished
    sub ebp, 4
    mov eax, ebp
    sub eax, pages
    mov eax, dword ptr [qs_protections + eax]
    call protect_page
    jmp relock_pages

; Gives the page listed at ebp the protection in eax, and keeps its old one in qs_protections. Gives zero on failure.
protect_page:
    mov ecx, ebp
    sub ecx, pages
    add ecx, qs_protections
    push ecx
    push eax
    push 1
    mov eax, dword ptr [ebp]
    add eax, dword ptr [qs_game_shift]
    push eax
    call qs_VirtualProtect
    ret

