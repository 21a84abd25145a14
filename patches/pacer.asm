; Runs a game's loop at FPS passes a second, and tells the other hooks which tick a pass is.

; The entry of a function that makes many passes. Each time that it is called, a scene starts.
qs_passes:
    cmp dword ptr [qs_loop_return], 0
    jne qs_game_loop
    call qs_reset

; The loop's entry. The phase is 0 outside this call, so code that other scenes share runs as it always did.
; Borrowing the return address leaves the arguments where they were.
qs_loop:
    cmp dword ptr [qs_loop_return], 0
    jne qs_game_loop
    pop dword ptr [qs_loop_return]
    call begin_pass
    call qs_game_loop
    call end_pass
    push dword ptr [qs_loop_return]
    mov dword ptr [qs_loop_return], 0
    ret

; Called in place of the limiter in a function that makes many passes.
qs_next_pass:
    cmp dword ptr [qs_loop_return], 0   ; the limiter's caller may serve other scenes too
    je qs_game_limiter
    cmp dword ptr [qs_aside], 0
    jne aside_next
    call wait_for_tick
    call change_pass
    jmp not_late
aside_next:
    call change_pass
    jmp qs_game_limiter

change_pass:
    call end_pass
begin_pass:
    pushad
    call qs_is_paced
    mov dword ptr [qs_active], eax
    xor eax, 1
    mov dword ptr [qs_aside], eax
    jz paced
    call qs_reset
    jmp resume

    ; Fast-forward makes a pass a whole frame, with every hook but the limiter standing aside. It waits for a frame's end.
paced:
    cmp dword ptr [qs_next_phase], 0
    jne resume
    call qs_is_key_held
    test eax, eax
    jz resume
    mov dword ptr [qs_rushing], eax
    mov dword ptr [qs_active], 0
    call qs_forget
resume:
    mov dword ptr [qs_idle], CAN_PAUSE
    mov eax, dword ptr [qs_next_phase]
    mov dword ptr [qs_phase], eax
    popad
    ret

end_pass:
    pushad
    call qs_end_pass
    xor eax, eax
    mov dword ptr [qs_active], eax
    mov dword ptr [qs_aside], eax
    mov dword ptr [qs_idle], eax
    xchg eax, dword ptr [qs_phase]
    mov dword ptr [qs_next_phase], eax
    shr dword ptr [qs_rushing], 1
    popad
    jc qs_forget
    ret

; Starts a scene. Keeps the registers and the flags.
qs_reset:
    mov dword ptr [qs_on_schedule], 0
qs_forget:
    pushfd
    mov dword ptr [qs_phase], 0
    mov dword ptr [qs_next_phase], 0
    mov dword ptr [qs_beat], 0
    add dword ptr [qs_frame], 3         ; past the frames before and after this one, which hooks also keep things for
    popfd
    ret

; The pass is not paused. The beat ran on through any pause, and falls in with the phase again.
qs_resume:
    pushfd
    cmp dword ptr [qs_idle], 0          ; it is 0 outside a pass too, where the phase means nothing
    je resumed
    mov dword ptr [qs_idle], 0
    push dword ptr [qs_phase]
    pop dword ptr [qs_beat]
resumed:
    popfd
    ret

; Called in place of the game's limiter.
qs_limiter:
    cmp dword ptr [qs_aside], 0
    jne qs_game_limiter
    call wait_for_tick
not_late:
    xor eax, eax                        ; a limiter may say that the pass was late, which games skip drawing for
    ret LIMITER_POPS

wait_for_tick:
    pushad
    cmp dword ptr [qs_on_schedule], 0
    jne next_deadline
    call start_schedule

    ; Each deadline follows from the last, remainder included, so sleeping too long never adds up.
next_deadline:
    mov eax, dword ptr [qs_frequency]
    mov edx, dword ptr [qs_frequency + 4]
    add eax, dword ptr [qs_remainder]
    adc edx, 0
    cmp dword ptr [qs_rushing], 0
    je one_tick
    mov ebx, RUSHED_FPS
    div ebx
    jmp divided
one_tick:
    mov ecx, FPS
    div ecx
divided:
    mov dword ptr [qs_remainder], edx
    add dword ptr [qs_deadline], eax
    adc dword ptr [qs_deadline + 4], 0

read_clock:
    push qs_now
    call qs_QueryPerformanceCounter
    mov esi, qs_deadline
    mov edi, qs_now
    call milliseconds_between
    push eax
    fistp dword ptr [esp]
    pop eax
    cmp eax, LONGEST_WAIT
    jg start_afresh                     ; the counter has jumped back
    cmp eax, -LONGEST_CATCH_UP
    jl start_afresh                     ; a stall, which is not made up for
    test eax, eax
    jle waited
    push eax
    call qs_Sleep
    jmp read_clock
start_afresh:
    mov edi, qs_deadline
    call copy_now

waited:
    mov esi, qs_now
    mov edi, qs_last_pass
    call milliseconds_between
    cmp dword ptr [qs_rushing], 0
    je store
    push RUSHED_SPEED                   ; what goes by the time that has passed is sped up too
    fimul dword ptr [esp]
    pop eax
store:
    call qs_store_elapsed
    call copy_now

    ; The beat goes on through a pause. The phase waits, so that each of a frame's ticks is drawn once.
    inc dword ptr [qs_beat]
    cmp dword ptr [qs_beat], RATIO
    jb counted
    mov dword ptr [qs_beat], 0
counted:
    mov eax, dword ptr [qs_idle]
    or eax, dword ptr [qs_rushing]
    jnz paused
    call qs_advance
paused:
    popad
    ret

start_schedule:
    mov eax, dword ptr [qs_frequency]
    or eax, dword ptr [qs_frequency + 4]
    jnz timer_is_set
    push 1                              ; Windows otherwise sleeps in steps of 15.6 ms
    call qs_timeBeginPeriod
    push qs_frequency
    call qs_QueryPerformanceFrequency
timer_is_set:
    mov dword ptr [qs_on_schedule], 1
    push qs_now
    call qs_QueryPerformanceCounter
    mov edi, qs_last_pass
    call copy_now
    mov edi, qs_deadline
copy_now:
    mov eax, dword ptr [qs_now]
    mov dword ptr [edi], eax
    mov eax, dword ptr [qs_now + 4]
    mov dword ptr [edi + 4], eax
    ret

; Pushes the time from the count at edi to the count at esi on the x87 stack. They are subtracted as
; integers, because Direct3D leaves the x87 with 24 bits of precision.
milliseconds_between:
    mov eax, dword ptr [esi]
    mov edx, dword ptr [esi + 4]
    sub eax, dword ptr [edi]
    sbb edx, dword ptr [edi + 4]
    push edx
    push eax
    fild qword ptr [esp]
    mov dword ptr [esp], 1000
    fimul dword ptr [esp]
    fild qword ptr [qs_frequency]
    fdivp st(1), st(0)
    add esp, 8
    ret
