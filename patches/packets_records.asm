; Finds the record that a transform is set for, where no tag names it.
;
; A loop over an array keeps its pointer in a register that calls preserve, or on the stack. A path is one chain of calls
; to the tag, known by its task's function, its depth and its caller. When a path is taken several times running, three
; samples of the registers and the stack are kept. The review looks in them for a value that walks through memory, and
; the tag then reads that place. A coordinate may pass for a pointer, so the value is first on trial: it names nothing until
; anchors have been seen to keep theirs.

; Notes the record of the run at ecx, with the path's number in its SIZE_BITS. It is negative unless it is on trial. ebp
; points at the call's return address. Sets the carry if it wants a sample.
qs_find_record:
    mov edx, dword ptr [ebp]
    add edx, dword ptr [qs_task_function]
    imul edx, edx, HASH
    add edx, ebp
    imul ebx, edx, HASH
    shr ebx, 32 - PATH_BITS
    imul ebx, ebx, Path
    cmp edx, dword ptr [qs_paths + ebx + Path.key]
    jne unknown
    mov eax, dword ptr [qs_paths + ebx + Path.place]
    test eax, eax
    jz unlearnt
    mov eax, dword ptr [eax]
    sub eax, dword ptr [qs_paths + ebx + Path.floor]
    cmp eax, 2 * MAX_ARRAY
    jae no_record                       ; another loop has taken the same path
    shl eax, 9                          ; so that records MIN_RECORD apart differ in their SOURCE_BITS
    and eax, SOURCE_BITS
    xor eax, dword ptr [qs_paths + ebx + Path.stamp]
    mov dword ptr [ecx + Run.record], eax
    jns done
    mov dword ptr [qs_open_tags], SUBFACES | POINTS       ; the record is a better name than any source
    ret
unlearnt:
    cmp dword ptr [qs_paths + ebx + Path.tries], MAX_TRIES
    jae no_record
unknown:
    mov dword ptr [ecx + Run.record], 0
    mov eax, dword ptr [ecx + Run.name]
    add eax, edx
    xchg eax, dword ptr [qs_last_path]
    cmp eax, dword ptr [qs_last_path]
    je repeated
    cmp dword ptr [qs_samples_taken], SAMPLES
    jae done
    mov dword ptr [qs_samples_taken], 0
    clc
    ret
no_record:
    mov dword ptr [ecx + Run.record], 0
done:
    ret
repeated:
    cmp dword ptr [qs_samples_taken], SAMPLES
    ret

; Takes a sample for the path whose key is edx and whose offset is ebx. eax is the address of the last packet.
qs_take_sample:
    cmp dword ptr [qs_samples_taken], 0
    jne take
    mov dword ptr [qs_sampled_path], ebx
    mov dword ptr [qs_sampled_stack], ebp
    inc dword ptr [qs_paths + ebx + Path.tries]
    cmp edx, dword ptr [qs_paths + ebx + Path.key]
    je take
    mov dword ptr [qs_paths + ebx + Path.key], edx
    mov dword ptr [qs_paths + ebx + Path.place], 0
    mov dword ptr [qs_paths + ebx + Path.tries], 1
take:
    mov dword ptr [qs_sampled_output], eax
    imul edi, dword ptr [qs_samples_taken], SAMPLE_SIZE
    add edi, qs_samples
    inc dword ptr [qs_samples_taken]
    mov esi, qs_stack + STACK_SIZE - PUSHED
    mov ecx, KEPT_REGISTERS / 4
    rep movsd
    mov ecx, dword ptr [qs_tick_slot]
    sub ecx, ebp
    mov eax, SAMPLE_SIZE - KEPT_REGISTERS
    jae bounded
    xor ecx, ecx
bounded:
    cmp ecx, eax
    cmova ecx, eax
    mov dword ptr [qs_sampled_size], ecx
    shr ecx, 2
    mov esi, ebp
    rep movsd
    ret

; A value that has risen twice, by no more than a few records, is a pointer to them unless it follows the
; output. Registers are surer than the stack, where the highest is taken: the last record and the tables lie lower.
qs_review_samples:
    mov dword ptr [qs_last_path], 0
    xor eax, eax
    xchg eax, dword ptr [qs_samples_taken]
    cmp eax, SAMPLES
    jb done
    mov eax, dword ptr [qs_sampled_path]
    add dword ptr [qs_paths + eax + Path.tries], SEARCH_TRIES
    xor edi, edi                        ; the best value
    xor esi, esi
test_place:
    mov eax, dword ptr [qs_samples + esi + 2 * SAMPLE_SIZE]
    cmp eax, edi
    jle next_place
    cmp eax, MIN_ADDRESS
    jl next_place
    test eax, 1
    jnz next_place
    mov ecx, eax
    mov edx, dword ptr [qs_samples + esi + SAMPLE_SIZE]
    sub ecx, edx
    sub edx, dword ptr [qs_samples + esi]
    sub ecx, MIN_RECORD
    sub edx, MIN_RECORD
    or ecx, edx
    test ecx, 1 - MAX_STRIDE
    jnz next_place
    mov ecx, dword ptr [qs_sampled_output]
    mov edx, NEAR_OUTPUT
    call is_near
    jb next_place
    mov ecx, dword ptr [POSITION]
    mov edx, NEAR_POSITION
    call is_near
    jb next_place
    mov ecx, dword ptr [qs_sampled_stack]
    call is_near
    jb next_place
    mov ecx, dword ptr [qs_sampled_stack]
    lea ecx, [ecx + esi - KEPT_REGISTERS]
    cmp esi, KEPT_REGISTERS
    jae placed
    lea ecx, [qs_stack + STACK_SIZE - PUSHED + esi]
placed:
    mov edx, dword ptr [qs_sampled_path]
    cmp ecx, dword ptr [qs_paths + edx + Path.failed]
    je next_place
    mov edi, eax
    mov ebx, ecx
next_place:
    add esi, 4
    cmp esi, KEPT_REGISTERS
    jne any_place_left
    test edi, edi
    jnz learn
any_place_left:
    lea eax, [esi - KEPT_REGISTERS]
    cmp eax, dword ptr [qs_sampled_size]
    jl test_place
    test edi, edi
    jz done
learn:
    mov eax, dword ptr [qs_sampled_path]
    mov dword ptr [qs_paths + eax + Path.place], ebx
    sub edi, MAX_ARRAY
    mov dword ptr [qs_paths + eax + Path.floor], edi
    mov dword ptr [qs_paths + eax + Path.score], 0
    mov ecx, dword ptr [qs_paths + eax + Path.key]
    and ecx, SOURCE_BITS
    mov edx, eax
    shr edx, 5                          ; by the size of a Path
    lea ecx, [ecx + edx + OF_RECORD]
    mov dword ptr [qs_paths + eax + Path.stamp], ecx
    ret

; Scores the path of the anchor at esi, whose record is on trial, by its partner edi.
qs_try_record:
    mov eax, dword ptr [esi + Shape.earlier_record]
    mov ecx, dword ptr [edi + Shape.earlier_record]
    xor ecx, eax
    test ecx, OF_RECORD | SIZE_BITS
    jnz done
    and eax, SIZE_BITS
    imul eax, eax, Path
    add eax, qs_paths
    test ecx, ecx
    jnz differs
    inc dword ptr [eax + Path.score]
    cmp dword ptr [eax + Path.score], TRIAL
    jl done
    or dword ptr [eax + Path.stamp], OF_MODEL
    ret
differs:
    and dword ptr [eax + Path.stamp], OF_MODEL - 1
    sub dword ptr [eax + Path.score], TRIAL / 2
    cmp dword ptr [eax + Path.score], -2 * TRIAL
    jg done
    xor ecx, ecx
    xchg ecx, dword ptr [eax + Path.place]
    jecxz failed
    mov dword ptr [eax + Path.failed], ecx
failed:
    ret

; Names the shape by its record if that has just passed its trial, as the next frame's will be. Keeps eax.
qs_adopt_record:
    test dword ptr [ebp + Group.flags], UNRECORDED
    jnz done
    mov edx, dword ptr [esi + Shape.earlier_record]
    mov ecx, edx
    and ecx, SIZE_BITS
    imul ecx, ecx, Path
    cmp dword ptr [qs_paths + ecx + Path.stamp], 0
    jns done
    mov dword ptr [ebp + Group.record], edx
    or dword ptr [ebp + Group.flags], HAS_RECORDS | HAS_MODEL | SOURCED
    mov ecx, dword ptr [esi + Shape.run_size]
    xor ecx, edx
    and ecx, SIZE_BITS
    xor edx, ecx
    or edx, OF_MODEL
    mov dword ptr [esi + Shape.source], edx
    ret

; Sets the carry if eax is within edx of ecx. Keeps eax and edx.
is_near:
    sub ecx, eax
    add ecx, edx
    shr ecx, 1
    cmp ecx, edx
    ret

; Stops the group in ebp from going by records if they have paired under a quarter of the shapes that they might have.
; Their path is then on trial again.
qs_review_records:
    mov edi, dword ptr [ebp + Group.earlier]
    test edi, edi
    jz done
    mov eax, dword ptr [ebp + Group.flags]
    and eax, dword ptr [edi + Group.flags]
    test eax, HAS_RECORDS
    jz done
    mov ecx, dword ptr [ebp + Group.count]
    cmp ecx, dword ptr [edi + Group.count]
    cmova ecx, dword ptr [edi + Group.count]
    shr ecx, 2
    jz done
    mov esi, dword ptr [ebp + Group.first]
count_pair:
    cmp dword ptr [esi + Shape.partner], 0
    je counted
    dec ecx
    jz done
counted:
    mov esi, dword ptr [esi + Shape.next]
    test esi, esi
    jnz count_pair
    or dword ptr [ebp + Group.flags], UNRECORDED
    mov eax, dword ptr [ebp + Group.record]
    and eax, SIZE_BITS
    imul eax, eax, Path
    and dword ptr [qs_paths + eax + Path.stamp], OF_MODEL - 1
    mov dword ptr [qs_paths + eax + Path.score], 0
    ret

; The earlier group at edi has classed its shapes by record. Undoes that if this one, whose flags are eax, has none.
qs_test_records:
    test eax, HAS_RECORDS
    jnz done
    mov esi, dword ptr [edi + Group.first]
unclass:
    mov ecx, dword ptr [esi + Shape.layout]
    add ecx, dword ptr [esi + Shape.scale]
    mov dword ptr [esi + Shape.earlier_class], ecx
    mov esi, dword ptr [esi + Shape.next]
    cmp esi, qs_last_shape
    jne unclass
    ret
