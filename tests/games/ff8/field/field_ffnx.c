/* `--ffnx`: what FFNx does to the field's code when it loads. It follows calls to find functions, leads some of those
   calls through wrappers of its own, and replaces the limiter. */
#include "field.h"
#include "host/windows.h"

enum { CALL = 0xE8, JUMP = 0xE9, WRAPPER_SIZE = 16, PAGE_EXECUTE_READWRITE = 0x40, LIMITER_CALL = 0x470141 };

static const u32 followed[] = {0x46FF19, 0x470028, 0x47007E, 0x47016C, 0x4721AA, 0x4721E6,
                               0x47246E, 0x476906, 0x472E8D, 0x530A8B, 0x533F5E};
static const u32 overwritten[] = {0x47004C, 0x47717C, 0x4772F6, 0x46FFF9, 0x46FFFE, 0x47000C, 0x470011, 0x4768FE,
                                  0x476BBF, 0x476BF6, 0x476C00, 0x476C0D, 0x476C79, 0x476CA0, 0x4770D0};

AT(0x1B00000) u8 ffnx_wrappers[COUNT(overwritten)][WRAPPER_SIZE];

/* FFNx adds fixed offsets to what it finds, so anything but the game's own function is fatal. */
OUT_OF_LINE u32 follow(u32 site) {
    u32 callee = site + 5 + *(u32 *)(site + 1);
    if (*(u8 *)site != CALL || callee >= 0xB69000) __builtin_trap();
    return callee;
}

OUT_OF_LINE void branch(u32 at, u8 opcode, u32 target) {
    u32 protection;
    kernel32.VirtualProtect((void *)at, 5, PAGE_EXECUTE_READWRITE, &protection);
    *(u8 *)at = opcode;
    *(u32 *)(at + 1) = target - at - 5;
}

/* It ignores the rate that the game sets. */
static void limiter(void) {
    static s64 deadline;
    s64 now, hz;
    kernel32.QueryPerformanceFrequency(&hz);
    kernel32.QueryPerformanceCounter(&now);
    deadline += (u32)hz / (game_module == MODULE_BATTLE || movie_frames ? 15 : 30);
    if (now > deadline) deadline = now;
    kernel32.Sleep((u32)(deadline - now) / ((u32)hz / 1000));
    while (now < deadline) kernel32.QueryPerformanceCounter(&now);
}

void ffnx_load(void) {
    for (s32 i = 0; i < COUNT(followed); i++) follow(followed[i]);
    for (s32 i = 0; i < COUNT(overwritten); i++) {
        branch((u32)ffnx_wrappers[i], JUMP, follow(overwritten[i]));
        branch(overwritten[i], CALL, (u32)ffnx_wrappers[i]);
    }
    branch(follow(LIMITER_CALL), JUMP, (u32)limiter);
}
