; Tells the pacer whether the player holds the fast-forward key.
;
; user32 is looked up and not imported: a program that has not loaded it has no window, and must not be made to load it.

; Gives 1 in eax if KEY is down while a window of this process has the focus, and otherwise 0. Changes every register.
qs_is_key_held:
    push qs_user32_name
    call qs_GetModuleHandleA
    test eax, eax
    jz done
    mov ebx, eax
    push KEY
    mov eax, qs_GetAsyncKeyState_name
    call look_up
    call eax
    and eax, 0x8000
    jz done
    mov eax, qs_GetForegroundWindow_name
    call look_up
    call eax
    push 0                              ; stays 0 if no window has the focus
    mov ecx, esp
    push ecx
    push eax
    mov eax, qs_GetWindowThreadProcessId_name
    call look_up
    call eax
    pop ecx
    xor eax, eax
    cmp ecx, dword ptr fs:[PROCESS_ID]
    sete al
done:
    ret

look_up:
    push eax
    push ebx
    call qs_GetProcAddress
    ret
