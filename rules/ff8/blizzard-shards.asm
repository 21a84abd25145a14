; A flying shard's grey is 128 / steps * step, which is far too dim once `steps` counts ticks: 128 / 68 is 1.
;
; So CrystalRender is shown other values, and the real ones are put back afterwards. In a flight of 128 steps, the
; step is the grey. On its last frame a shard gets the game's own values, which also give it its glint.
;
; shardProgress has 8 bytes a shard: its real step, its real steps, and the step that it was given.

    pushad
    mov esi, [esp + 36]
    mov esi, [esi + CrystalHeader.shards]
    xor edi, edi
disguise:
    movsx ebx, word [esi + Shard.step]
    movsx ebp, word [esi + Shard.steps]
    mov [shardProgress + edi*8], bx
    mov [shardProgress + edi*8 + 2], bp
    cmp ebx, ebp
    jge disguised                       ; it has landed
    test dword [battleFlags], 0x201
    jnz in_frames                       ; under draw-only it is not stepped
    add ebx, ratio                      ; the game draws a shard after stepping it
    cmp ebx, ebp
    jl in_128_steps
    lea ebx, [ebp - 1]
in_frames:
    mov ecx, ratio
    mov eax, ebp
    cdq
    idiv ecx
    mov [esi + Shard.steps], ax
    mov eax, ebx
    cdq
    idiv ecx
    mov [esi + Shard.step], ax
    jmp disguised
in_128_steps:
    mov eax, 128 * ratio
    cdq
    idiv ebp                            ; the grey that a frame adds
    imul ebx
    mov ecx, ratio
    idiv ecx
    dec eax
    mov [esi + Shard.step], ax
    mov word [esi + Shard.steps], 128
disguised:
    mov ax, [esi + Shard.step]
    mov [shardProgress + edi*8 + 4], ax
    add esi, Shard
    inc edi
    cmp edi, 80
    jb disguise

    mov esi, [esp + 36]
    mov esi, [esi + CrystalHeader.shards]
    push dword [esp + 48]
    push dword [esp + 48]
    push dword [esp + 48]
    push dword [esp + 48]
    call original
    add esp, 16
    mov [esp + 28], eax                 ; the new cursor

    xor edi, edi
restore:
    mov ax, [esi + Shard.step]
    sub ax, [shardProgress + edi*8 + 4] ; 1 if the shard was stepped
    add ax, [shardProgress + edi*8]
    mov [esi + Shard.step], ax
    mov ax, [shardProgress + edi*8 + 2]
    mov [esi + Shard.steps], ax
    add esi, Shard
    inc edi
    cmp edi, 80
    jb restore
    popad
    ret
