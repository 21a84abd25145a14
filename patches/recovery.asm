; Keeps a fault in a rule's code from ending the game. The rule is marked as dropped, and a log says why.
;
; The handler is a vectored one, because some hooks run on a stack of their own, where Windows would not look for
; the ordinary kind. It passes on every exception that does not come from inside qs_guarded.

; Calls the routine in eax for the Rule in edx. If it faults, this sets the carry and gives 0, with ebx and ebp as they were.
qs_guarded:
    cmp dword ptr [qs_guarded_thread], 0
    je first_guard
    push dword ptr [qs_guard]
    push ebp
    push ebx
    push edx
    push edx
    fnstcw word ptr [esp]
    mov dword ptr [qs_guard], esp
    call eax
    add esp, 16
    pop dword ptr [qs_guard]
    clc
    ret
first_guard:
    push qs_guarded

; Code that builds that frame itself must have called this. Keeps every register.
qs_add_handler:
    cmp dword ptr [qs_guarded_thread], 0
    jne added
    pushad
    mov eax, dword ptr fs:[THREAD_ID]
    mov dword ptr [qs_guarded_thread], eax
    push handler
    push 1                              ; before any other, which might take the fault for the game's
    call qs_AddVectoredExceptionHandler
    popad
added:
    ret

handler:
    mov eax, dword ptr fs:[THREAD_ID]
    cmp eax, dword ptr [qs_guarded_thread]
    jne pass_on
    mov ecx, dword ptr [qs_guard]
    jecxz pass_on
    mov eax, dword ptr [esp + 4]
    mov edx, dword ptr [eax + 4]        ; the CONTEXT
    mov eax, dword ptr [eax]            ; the EXCEPTION_RECORD
    cmp dword ptr [eax], BREAKPOINT     ; the padding between functions
    je take_fault
    cmp dword ptr [eax], FIRST_ERROR
    jb pass_on
    cmp dword ptr [eax], PAST_ERRORS    ; a program's own exceptions, which it catches itself
    jae pass_on
take_fault:
    push dword ptr [eax]
    pop dword ptr [edx + CONTEXT_ESI]
    push dword ptr [edx + CONTEXT_EIP]
    pop dword ptr [edx + CONTEXT_EDI]
    mov eax, dword ptr [edx + CONTEXT_ESP]
    mov dword ptr [edx + CONTEXT_EAX], eax
    mov dword ptr [edx + CONTEXT_ESP], ecx
    mov dword ptr [edx + CONTEXT_EIP], faulted
    mov eax, CONTINUE_EXECUTION
    ret 4
pass_on:
    xor eax, eax
    ret 4

; esi is the fault's code, edi its address, and eax the esp that it had.
faulted:
    mov ecx, dword ptr fs:[HANDLER_CHAIN]
    cmp ecx, eax
    jb chain_mended
    cmp ecx, esp
    jae chain_mended
    mov ecx, dword ptr [ecx]            ; a handler of a function that has been abandoned
    mov dword ptr fs:[HANDLER_CHAIN], ecx
    jmp faulted
chain_mended:
    cld
    fninit
    fldcw word ptr [esp]
    pop ebx
    pop ebx
    mov eax, dword ptr [esp + 8]
    mov dword ptr [qs_guard], eax
    cmp dword ptr [ebx + Rule.dropped], 0
    jne logged
    mov dword ptr [ebx + Rule.dropped], 1
    call log
logged:
    pop ebx
    pop ebp
    pop eax
    xor eax, eax
    stc
    ret

; Adds a line to the log beside the exe or, where that folder is read-only, to one in the temporary folder.
log:
    push qs_log_time
    call qs_GetLocalTime
    mov ebp, esp
    push edi
    push esi
    lea eax, [ebx + Rule]
    push eax
    mov ecx, 6
push_time:
    movzx eax, byte ptr [time_fields + ecx - 1]
    movzx eax, word ptr [qs_log_time + eax]
    push eax
    loop push_time
    push qs_log_format
    push qs_log_line
    call qs_wsprintfA
    mov esp, ebp
    mov ebp, eax

    push MAX_PATH_LENGTH
    push qs_log_path
    push 0
    call qs_GetModuleFileNameW
    call append_line
    jnc written
    push qs_log_path
    push MAX_PATH_LENGTH
    call qs_GetTempPathW

; Writes ebp bytes of the line to the log in the folder of the path, which is eax long. Sets the carry on failure.
append_line:
    sub eax, 1
    jc written
    cmp word ptr [qs_log_path + eax * 2], BACKSLASH
    jne append_line
    lea edi, [qs_log_path + eax * 2 + 2]
    mov esi, qs_log_name
    mov ecx, LOG_NAME_SIZE
    rep movsb
    push 0
    push 0
    push OPEN_ALWAYS
    push 0
    push FILE_SHARE_ALL
    push FILE_APPEND_DATA
    push qs_log_path
    call qs_CreateFileW
    cmp eax, -1
    stc
    je written
    push eax
    push 0
    push qs_log_time                    ; takes the count of bytes written
    push ebp
    push qs_log_line
    push eax
    call qs_WriteFile
    call qs_CloseHandle
    clc
written:
    ret

time_fields:                            ; where a SYSTEMTIME has the year, month, day, hour, minute and second
    db 0, 2, 6, 8, 10, 12
