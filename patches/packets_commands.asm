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
    xor eax, eax
    ret
read_stream:
    sub esi, edi
    add ecx, edi
    push eax
    add ecx, esi
    push ecx
    push 0
    jmp any_command_left
read_command:
    movzx edi, byte ptr [esi + 3]
    mov edi, dword ptr [qs_layouts + edi * 4]
    mov eax, dword ptr [edi + Layout.flags]
    or dword ptr [esp], eax
    mov ecx, dword ptr [edi + Layout.size]
    add ecx, esi
    cmp ecx, dword ptr [esp + 4]
    ja read_all                         ; an unknown command, or one that is cut short: the rest stays as it is
    test eax, DRAWS
    jz next_command
    mov eax, dword ptr [esp + 8]
    push ecx
    call dword ptr [qs_shape_reader]
    pop ecx
    mov edx, qs_no_depths               ; the depths belong to the first shape
next_command:
    mov esi, ecx
any_command_left:
    cmp esi, dword ptr [esp + 4]
    jb read_command
read_all:
    pop eax
    and eax, ONCE | AREA
    add esp, 8
    ret
