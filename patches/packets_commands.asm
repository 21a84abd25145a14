; Reads a packet as a stream of commands. A Layout says how long a command is, and has the code that reads and writes it.

; Called by the profile's replay code with each copy that it keeps, in the order that they were drawn.
;   esi  the first command          ecx  the bytes of commands
;   ebx  the drawing position that the packet was drawn at
;   edx  its four depths, as dwords that the blender may change
;   eax  its scale: its corners are shifted left by this to give the usual units
; Gives the ONCE and AREA bits of its commands in eax. Keeps ebx and ebp.
qs_packet_add:
    movzx edi, byte ptr [esi + 3]
    mov edi, dword ptr [qs_layouts + edi * 4]
    cmp ecx, dword ptr [edi + Layout.plain_size]
    jne pass_idle
    jmp dword ptr [qs_shape_reader]     ; most packets are one command that draws
pass_idle:                              ; or that after some that only set modes
    mov edi, dword ptr [edi + Layout.idle_size]
    add esi, edi
    sub ecx, edi
    ja qs_packet_add
    jb read_stream
nothing_left:
    xor eax, eax
    ret
read_stream:
    sub esi, edi
    add ecx, edi
    jz nothing_left
    movzx edi, byte ptr [esi + 3]
    mov edi, dword ptr [qs_layouts + edi * 4]
    sub ecx, dword ptr [edi + Layout.size]
    jb cut_short                        ; or unknown: the rest stays as it is
    push edi
    test dword ptr [edi + Layout.flags], DRAWS
    jz read_rest
    pushad
    call dword ptr [qs_shape_reader]
    popad
    mov edx, qs_no_depths               ; the depths belong to the first shape
read_rest:
    add esi, dword ptr [edi + Layout.size]
    jecxz read_all
    call qs_packet_add
    mov ecx, eax
read_all:
    pop edi
    mov eax, ecx
add_flags:
    or eax, dword ptr [edi + Layout.flags]
    and eax, ONCE | AREA
    ret
cut_short:
    xor eax, eax
    jmp add_flags
