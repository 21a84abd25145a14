; Notes what memory holds, so that it can be put back.
;
; A journal starts with the number of bytes in it, which its owner sets to 0. Each entry is the memory's bytes,
; padded to a dword, and then its address and size. These routines keep ebx, ebp and edx.

; Adds ecx bytes at eax to the journal at edx, unless eax is 0.
qs_keep:
    test eax, eax
    jz done
    or byte ptr [eax], 0                ; memory that could not be put back faults now, before it is in the journal
    or byte ptr [eax + ecx - 1], 0
    mov esi, eax
    mov edi, dword ptr [edx]
    lea edi, [edx + edi + 4]
    push ecx
    call qs_copy
    sub edi, edx
    add edi, 7
    and edi, -4
    mov dword ptr [edx + edi - 4], eax
    pop dword ptr [edx + edi]
    mov dword ptr [edx], edi
done:
    ret

; Puts back all that is in the journal at edx, the newest first. The journal stays as it is.
qs_put_back:
    mov eax, dword ptr [edx]
    jmp any_left
put_entry:
    mov ecx, dword ptr [edx + eax]
    mov edi, dword ptr [edx + eax - 4]
    sub eax, ecx
    sub eax, 8
    and eax, -4
    lea esi, [edx + eax + 4]
    call qs_copy
any_left:
    test eax, eax
    jnz put_entry
    ret

; Copies ecx bytes from esi to edi, and leaves both past them.
qs_copy:
    push ecx
    shr ecx, 2
    rep movsd
    pop ecx
    and ecx, 3
    rep movsb
qs_nothing:
    ret
