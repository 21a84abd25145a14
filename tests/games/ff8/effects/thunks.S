/* Thunder's family enters its inits through thunks. */
#include "asm.h"

function 0x6B0000, dial_entry
    jmp _dial_init

function 0x700C10, thunder_entry
    jmp _thunder_init
