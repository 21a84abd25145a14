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
    push 0x18
    call _scratch_alloc
    push eax
    push [esp + 0x1C]
    call _number_tick_body
    mov esi, eax
    push 0x18
    call _scratch_free
    add esp, 0x10
    mov eax, esi
    pop edi
    pop esi
    pop ebp
    pop ebx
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

/* Draws an entity, then animates it unless under draw-only. */
function 0x502AB0, entity_tick
    push esi
    mov esi, [esp + 8]
    mov esi, [esi + 0xC]
    push esi
    call _entity_draw
    site 0x502B5C
    push esi
    call_at 0x502B5D, status_visuals
    site 0x502B73
    push esi
    call_at 0x502B74, entity_fade_tick
    test dword ptr [_battle_flags], 0x201
    jnz 1f
    push esi
    call _entity_animate
    add esp, 4
1:  add esp, 12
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
    mov eax, [_paused]
    test eax, eax
    jnz 1f
    call _hud_blink
    call _menu_tick
    call _duel_tick
    call _renzokuken_tick
    call _boost_tick
1:  call_at 0x4A87BB, hud_draw
    cmp dword ptr [_paused], 0
    jne 2f
    call_at 0x4A87D6, atb_tick
2:  ret
