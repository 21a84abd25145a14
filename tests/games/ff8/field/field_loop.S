/* One pass of the field: the loop, the director and the updater. The nops stand for code that the stand-in lacks. */
#include "asm.h"

/* The values of field.h's enums. */
#define FLOW_RUNNING 4

function 0x46FD70, field_init
    site 0x46FDA9
    push 0x403E8000                     /* with the 0, the double 30.5 */
    push 0
    call _limiter_set
    add esp, 8
    ret

function 0x46FEE0, field_loop
    push ebx
    push esi
    xor ebx, ebx
    call_at 0x46FF19, input_poll
    call _pad_ring_advance
    call_at 0x46FFF9, play_clock
    call_at 0x46FFFE, play_clock
    cmp [_movie_frames], ebx
    je 1f
    call_at 0x47000C, play_clock
    call_at 0x470011, play_clock
1:  call_at 0x470028, field_director
    call_at 0x47004C, field_present
    cmp word ptr [_hud_state], 1
    jne 2f
    call_at 0x47007E, exit_fade
    call_at 0x470083, exit_fade
    cmp [_movie_frames], ebx
    je 2f
    call_at 0x470091, exit_fade
    call_at 0x470096, exit_fade
2:
#if CONTRARY
    /* Two short branches and a short instruction lead to the limiter. */
    site 0x47012E
    mov esi, [_movie_frames]
    cmp esi, ebx
    je 3f
    cmp [_field_flow], ebx
    je 3f
    inc esi
#else
    call_at 0x47013C, field_idle
#endif
3:  call_at 0x470141, limiter_wait
    site 0x47015F
    inc dword ptr [_music_frames]
    call_at 0x47016C, field_idle
    pop esi
    pop ebx
    ret

function 0x471F70, field_director
    mov eax, [_field_flow]
    cmp eax, FLOW_RUNNING
    je 1f
    call_at 0x4721AA, field_wait
    call_at 0x4721E6, field_idle
    ret
1:  call_at 0x47246E, field_update
    ret

/* void models_draw(Character *, u8 *buffer) */
function 0x472B30, models_draw
    push esi
    mov esi, [esp + 8]
    push esi
    call _models_place
    call_at 0x472E8D, skeletons_draw
    add esp, 4
    pop esi
    ret

/* Arguments stay on the stack and are popped together. */
function 0x4767B0, field_update
    push ebp
    push esi
    push ebx
    mov ebp, esp
    call _buffer_swap
    mov esi, eax
    mov eax, [_field_keys]              /* in line, so that no hook can skip it */
    mov [_field_keys + 4], eax
    xor ebx, ebx
    push ebx                            /* (port, age) for each of the four reads, the last one's first */
    push 1
    push ebx
    push 1
    push ebx
    push ebx
    push ebx
    push ebx
    call_at 0x476841, pad_held
    pop ecx
    pop ecx
    mov [_field_keys], eax
    call_at 0x47684D, pad_pressed
    pop ecx
    pop ecx
    mov [_field_keys + 8], eax
    call_at 0x476859, pad_held
    pop ecx
    pop ecx
    mov [_field_keys + 16], eax
    call_at 0x476865, pad_pressed
    mov [_field_keys + 24], eax
    call _menu_key_test
    push esi
    call_at 0x4768FE, scripts_run
    call_at 0x476906, field_idle
    push offset _field_keys
    push [_characters]
    call_at 0x476BBF, characters_move
    push [_characters]
    push [_characters]
    call_at 0x476BE7, characters_push
    call_at 0x476BEC, characters_talk
    push offset _shakes
    call_at 0x476BF6, shake_step
    push offset _shakes + 14
    call_at 0x476C00, shake_step
    call_at 0x476C08, layers_step
    call_at 0x476C0D, scrolls_step
    movzx eax, byte ptr [_camera_number]
    push eax
    push ebx
    push esi
    call_at 0x476C37, offset_draw
    push esi
    push [_characters]
    call_at 0x476C79, models_draw
    push [_characters]
    sub esp, 16
    call_at 0x476CA0, shadows_draw
    call_at 0x476CC0, ribbons_run
    call_at 0x476CFE, tiles_draw
    call_at 0x476D82, emitters_step
    call _particles_draw
    cmp [_movie_frames], ebx
    setne bl
    lea eax, [ebx + ebx + 2]
    push eax
    call_at 0x476FC1, windows_step
    call _windows_draw
    push 0
    push [_characters]
    call_at 0x4770C5, exits_test
    push esi
    call_at 0x4770D0, field_fade_draw
    call_at 0x47717C, field_idle
    call_at 0x4772F6, field_idle
    mov esp, ebp
    pop ebx
    pop esi
    pop ebp
    ret

/* void windows_step(s32 steps) */
function 0x49A970, windows_step
    push [esp + 4]
    push 0
    push 0
    call_at 0x49AA66, pad_pressed
    mov [esp + 4], eax
    pop eax
    call _windows_advance
    add esp, 8
    ret

function 0x530810, skeletons_draw
    push ebx
    xor ebx, ebx
1:  push ebx
    call_at 0x530840, eyes_blink
    pop eax
    inc ebx
    cmp bl, [_character_count]
    jb 1b
    push 7
    push 5
    call_at 0x530A8B, poses_draw
    add esp, 8
    pop ebx
    ret

function 0x533CD0, poses_draw
    sub esp, 0x10
    push [esp + 0x18]
    push [esp + 0x18]
    call_at 0x533F5E, poses_decode
    add esp, 0x18
    ret
