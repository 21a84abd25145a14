; Says which moment the scene shows on this tick, so that it keeps in step with blended packets.
;
; With no lag, tick j of a frame shows the scene j ticks past that frame. Blended packets reach their frame only on its
; last tick. Going into that lag takes one slow frame and coming out one fast frame, so the scene neither stops nor jumps.

; Notes that this frame has blended packets. Changes eax.
qs_lag_note:
    mov eax, dword ptr [qs_frame]
    inc eax
    xchg eax, dword ptr [qs_lag_mark]
    cmp eax, dword ptr [qs_lag_mark]
    je done
    mov dword ptr [qs_earlier_lag_mark], eax
done:
    ret

; Gives in eax the row of qs_moments for this tick. There are rows for no lag, going in, coming out and lagging.
qs_lag_moment:
    push ecx
    mov eax, dword ptr [qs_frame]
    lea ecx, [eax + 1]
    cmp ecx, dword ptr [qs_lag_mark]
    mov ecx, dword ptr [qs_lag_mark]
    push 0
    jne test_earlier
    mov dword ptr [esp], RATIO
    mov ecx, dword ptr [qs_earlier_lag_mark]
test_earlier:
    jecxz find_row
    cmp eax, ecx
    jne find_row
    inc eax
    cmp eax, dword ptr [qs_cut_mark]    ; after a cut there is nothing to lag towards
    je find_row
    add dword ptr [esp], 2 * RATIO
find_row:
    pop eax
    add eax, dword ptr [qs_phase]
    sub eax, dword ptr [qs_drawing_again]
    lea eax, [qs_moments + eax * 8]
    pop ecx
    ret

; Gives in eax the weight for values that already move on every tick. A call whose packets are being noted must see the
; game's own values.
qs_lag_share:
    call qs_lag_moment
    cmp dword ptr [qs_tagging], 0
    mov eax, dword ptr [eax + 4]
    je done
    mov eax, WHOLE_WAY
    ret
