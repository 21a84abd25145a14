/* One pass of the battle: the loop, the director and the driver. The nops stand for code that the stand-in lacks. */
#include "asm.h"

/* The values of battle.h's enums. */
#define MODULE_CARDS 8
#define HUD_ACTIVE 3
#define PHASE_STARTING 0
#define PHASE_STILL 2

/* Takes the game object in ebp and the pad's buttons in ecx. */
function 0x47CCB0, director
    push ecx
    push ebp
    call _director_note
    call _disc_check
    cmp word ptr [_game_module], MODULE_CARDS
    jne 1f
    call_at 0x47CD8A, cards_tick
    jmp 2f
1:  call_at 0x47CDA1, director_step
2:  add esp, 8
    ret

function 0x47CE10, battle_init
    push ebx
    xor ebx, ebx
    call _scene_init
    site (0x47CE3F-CONTRARY)
    push 0x402F0000                     /* with the 0, the double 15.5 */
#if CONTRARY
    push 0
#else
    push ebx
#endif
    call_at 0x47CE45, limiter_set
    add esp, 8
    pop ebx
    ret

/* void battle_loop(Game *) */
function 0x47CF60, battle_loop
    push ebx
    push ebp
    push esi
    mov ebp, [esp + 0x10]
    call _scene_begin
    call _pause_test
    mov esi, eax                        /* paused, for the rest of the pass */
    call_at 0x47D076, play_clock
    call_at 0x47D07B, play_clock
    call_at 0x47D080, play_clock
    call_at 0x47D085, play_clock
    cmp word ptr [_hud_state], HUD_ACTIVE
    jne 1f
    call_at 0x47D09D, input_latch
    call_at 0x47D0A2, hud_tick
    call_at 0x47D0A7, input_latch
    call_at 0x47D0AC, hud_tick
    call_at 0x47D0B1, input_latch
    call_at 0x47D0B6, hud_tick
1:  call_at 0x47D0BB, input_poll
#if CONTRARY
    call _input_poll
#endif
    mov ecx, eax
    test esi, esi
    jnz 2f
    call_at 0x47D113, director
    jmp 5f
2:  call _latch_arm
5:  mov ebx, 1
    cmp word ptr [_hud_state], HUD_ACTIVE
    jne 3f
    mov [_hud_visible], ebx
    call_at 0x47D141, input_latch
    call_at 0x47D146, hud_tick
    dec ebx
    mov [_hud_visible], ebx
3:  call_at 0x47D176, music_tick
    test esi, esi
    jz 4f
    call_at 0x47D1E5, pause_draw
    site 0x47D1FA
    push -1
    call_at 0x47D1FC, ot_show
    add esp, 4
4:  call _watch_report
#if CONTRARY
    pop esi
    pop ebp
    pop ebx
    site 0x47D259
    jmp _limiter_wait
#else
    call_at 0x47D259, limiter_wait
    pop esi
    pop ebp
    pop ebx
    ret
#endif

function 0x47D490, director_step
    mov eax, [_battle_phase]
    cmp eax, PHASE_STILL
    je .Lpicture
    cmp eax, PHASE_STARTING
    jne .Llogic
    call_at 0x47D515, battle_open
    call_at 0x47D5A0, music_start
.Lpicture:
    call_at 0x47D638, file_poll
    call_at 0x47D63D, driver
    ret
.Llogic:
    call_at 0x47D70F, logic_take_command
    call_at 0x47D732, logic_check_victory
    call_at 0x47D7C3, logic_actions
    call_at 0x47D7C8, logic_end_count
    call_at 0x47D7F1, logic_status_timers
    call_at 0x47D7F6, logic_gilgamesh
    call_at 0x47D7FB, logic_ai_waits
    jmp .Lpicture

/* The driver's tail. */
function 0x5005A0, present
    call_at 0x50062D, latch_arm
    call_at 0x50065E, feedback_draw
    call_at 0x500671, vram_flush
    mov eax, [_ot]
    add eax, (17 + 4386 - 1) * 4
    site 0x5006DE
    push eax
    call_at 0x5006DF, ot_show
    add esp, 4
    call _zoom_load
    call_at 0x5007A9, packets_reset
    call_at 0x5008A1, scratch_reset
    ret

/* Arguments stay on the stack and are popped together. */
function 0x500900, driver
    mov eax, [_driver_queues]
    site 0x50090A
    push eax
    call_at 0x50090B, queue_run         /* logic */
    mov ecx, [_driver_queues + 4]
    push ecx
    call_at 0x500917, queue_run         /* sequence tasks */
    mov edx, [_driver_queues + 8]
    push edx
    call_at 0x500923, queue_run         /* hit effects */
    mov [_hit_effects_alive], eax
    mov eax, [_effect_root]
    add esp, 12
    test eax, eax
    jz 1f
    push eax
    call_at 0x50093A, queue_run         /* the effect */
    add esp, 4
    test eax, eax
    jnz 1f
    mov [_effect_root], eax
1:  mov eax, [_driver_queues + 12]
    push eax
    call_at 0x500951, queue_run         /* the 20-slot queue */
    call_at 0x500960, marker_tick
    mov edx, [_driver_queues + 16]
    site 0x500970
    push edx
    call_at 0x500971, queue_run         /* entities */
    call_at 0x50097E, stage_run
    add esp, 8
    call_at 0x500988, camera_tick
    call_at 0x500992, view_update
    site 0x50099C
    jmp _present

function 0x500C00, scene_init
    call_at 0x500C9A, queues_init
    call_at 0x500D29, projection_init
    call_at 0x500D3F, packets_reset
    call _scratch_reset
    ret

/* Waits out the frame, then notes how long it took. */
function 0x4020F0, limiter_wait
    sub esp, 0x10
    {disp8} lea eax, [esp]
    push eax
    call _limiter_sleep
    call_at 0x40212F, limiter_note
    add esp, 0x14
    ret
