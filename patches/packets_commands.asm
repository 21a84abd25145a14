; Reads a packet as a stream of commands. A Layout says how long a command is, and where its corners and colours lie.

; Called by the profile's replay code with each copy that it keeps, in the order that they were drawn.
;   esi  the first command          ecx  the bytes of commands
;   ebx  the drawing position that the packet was drawn at
;   edx  its four depths, as dwords that the blender may change
;   eax  its scale: its corners are shifted left by this to give the usual units
; Gives the ONCE and AREA bits of its commands in eax. Keeps ebx and ebp.
qs_packet_add:
    push ebp
    push eax
    add ecx, esi
    push ecx
    push 0
    jmp any_command_left
read_command:
    movzx ebp, byte ptr [esi + 3]
    mov ebp, dword ptr [qs_layouts + ebp * 4]
    mov eax, dword ptr [ebp + Layout.flags]
    or dword ptr [esp], eax
    mov edi, dword ptr [ebp + Layout.size]
    add edi, esi
    cmp edi, dword ptr [esp + 4]
    ja read_all                         ; an unknown command, or one that is cut short: the rest stays as it is
    test eax, dword ptr [qs_shaping]
    jz next_command
    push edi
    mov eax, dword ptr [esp + 12]
    call qs_shape_add
    pop edi
    mov edx, qs_no_depths               ; the depths belong to the first shape
next_command:
    mov esi, edi
any_command_left:
    cmp esi, dword ptr [esp + 4]
    jb read_command
read_all:
    pop eax
    and eax, ONCE | AREA
    add esp, 8
    pop ebp
    ret
