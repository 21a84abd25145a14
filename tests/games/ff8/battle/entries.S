/* Functions whose first bytes or inner call sites are known. Each hands over to a body in C. */
#include "asm.h"

/* The task's argument is in `register`; `saved` lists the registers to pop. */
.macro finish name, register, saved:vararg
    push \register
    call _\name\()_body
    add esp, 4
    .irp r, \saved
    pop \r
    .endr
    ret
.endm

.macro task_in_esi address, name
function \address, \name
    push esi
    mov esi, [esp + 8]
    finish \name, esi, esi
.endm

.macro task_in_ecx address, name
function \address, \name
    mov ecx, [esp + 4]
    push ebx
    push ebp
    push esi
    finish \name, ecx, esi, ebp, ebx
.endm

/* The task begins by taking `size` bytes of scratch memory, which its body is given too. */
.macro finish_with_scratch name, size, node, saved:vararg
    push \size
    call _scratch_alloc
    push eax
    push [esp + 8 + \node]
    call _\name\()_body
    mov esi, eax
    push \size
    call _scratch_free
    add esp, 0x10
    mov eax, esi
    .irp r, \saved
    pop \r
    .endr
    ret
.endm

/* Visual C++ puts a switch's selector bytes after its function. These end flush with the next one's entry. */
#if CONTRARY
function 0x505790, switch_selectors
    .fill 62, 1, 0
    .byte 0, 5
#endif

task_in_esi 0x501F90, stage_light_tick
task_in_esi 0x5057D0, colour_blink_tick
task_in_esi 0x509930, camera_return_tick
task_in_ecx 0x50F6C0, shake_tick
task_in_ecx 0x50F750, run_up_tick

function 0x501D10, fade_in_tick
    push ebx
    push esi
    push edi
    mov edi, [esp + 0x10]
    finish fade_in_tick, edi, edi, esi, ebx

function 0x501E80, fade_out_tick
    push esi
    push edi
    mov edi, [esp + 0xC]
    finish fade_out_tick, edi, edi, esi

function 0x506F70, caption_tick
    mov eax, [esp + 4]
    push esi
    finish caption_tick, eax, esi

function 0x5069B0, number_tick
    push ebx
    push ebp
    push esi
    push edi
    finish_with_scratch number_tick, 0x18, 0x14, edi, esi, ebp, ebx

function 0x50F0E0, part_hide_tick
    push ebx
    push esi
    push edi
    finish_with_scratch part_hide_tick, 0x4C, 0x10, edi, esi, ebx

function 0x50F2E0, part_fly_tick
    push ebx
    push ebp
    push esi
    push edi
    finish_with_scratch part_fly_tick, 0x4C, 0x14, edi, esi, ebp, ebx

function 0x50F500, drag_tick
    push ebx
    push esi
    push edi
    finish_with_scratch drag_tick, 0x10, 0x10, edi, esi, ebx

function 0x50F830, footsteps_tick
    push ebx
    push esi
    mov esi, [esp + 0xC]
    finish footsteps_tick, esi, esi, ebx

function 0x571300, flash_tick
    push ebx
    mov ebx, [esp + 8]
    push ebp
    push esi
    finish flash_tick, ebx, esi, ebp, ebx

function 0x56FE10, ribbon_tick
    sub esp, 0x14
    push ebx
    push ebp
    push esi
    push edi
    push [esp + 0x28]
    call _ribbon_tick_body
    add esp, 4
    pop edi
    pop esi
    pop ebp
    pop ebx
    add esp, 0x14
    ret

/* (targets, count) */
function 0x506BA0, damage_all
    push edi
    mov edi, [esp + 0xC]
    push edi
    push [esp + 0xC]
    call _damage_all_body
    add esp, 8
    pop edi
    ret

/* (entity) */
function 0x50A0A0, status_visuals
    push edi
    mov edi, [esp + 8]
    finish status_visuals, edi, edi

function 0x4B9C80, windows_tick
    sub esp, 0x10
    mov eax, [_hud]
    call _duel_tick
    add esp, 0x10
    ret

function 0x4BB9E0, menu_tick
    sub esp, 0x14
    push ebx
    push ebp
    call _menu_tick_body
    pop ebp
    pop ebx
    add esp, 0x14
    ret

/* (entity) */
function 0x504290, choreography
    sub esp, 8
    push ebx
    push edi
    mov edi, [esp + 0x14]
    push edi
    call _choreography_body
    add esp, 4
    pop edi
    pop ebx
    add esp, 8
    ret

/* (header, state) */
function 0x508F90, animation_step
    sub esp, 8
    push ebx
    mov ebx, [esp + 0x14]
    push ebx
    push [esp + 0x14]
    call _animation_step_body
    add esp, 8
    pop ebx
    add esp, 8
    ret

/* (rect, animation) */
function 0x50CB20, stage_texture_step
    push ebx
    push ebp
    mov ebp, [esp + 0x10]
    push ebp
    push [esp + 0x10]
    call _stage_texture_step_body
    add esp, 8
    pop ebp
    pop ebx
    ret

/* Colours an entity and draws it, animates it unless under draw-only, and builds its matrix for the next picture. */
function 0x502AB0, entity_tick
    push esi
    mov esi, [esp + 8]
    mov esi, [esi + 0xC]
    site 0x502B5C
    push esi
    call_at 0x502B5D, status_visuals
    site 0x502B73
    push esi
    call_at 0x502B74, entity_fade_tick
    site 0x502B94
    push esi
    call_at 0x502B95, entity_draw
    test dword ptr [_battle_flags], 0x201
    jnz 1f
    push esi
    call _entity_animate
    add esp, 4
1:  push esi
    call _entity_place
    add esp, 16
    xor eax, eax
    pop esi
    ret

function 0x501BA0, fanfare_play
    call_at 0x501BB4, fanfare_announce
    call_at 0x501C13, music_fade_out
    ret

/* Its first five bytes hold a relative call. */
function 0x4A8E30, input_latch
    push esi
    call _pad_buttons
    finish input_latch, eax, esi

function 0x4A84E0, hud_tick
    call_at 0x4A84F8, pad_ring_advance
    mov eax, [_paused]
    test eax, eax
    jnz 1f
    call _hud_blink
    call _menu_tick
    call _windows_tick
    call _renzokuken_tick
    call _boost_tick
1:  call_at 0x4A87BB, hud_draw
    cmp dword ptr [_paused], 0
    jne 2f
    call_at 0x4A87D6, atb_tick
2:  ret
