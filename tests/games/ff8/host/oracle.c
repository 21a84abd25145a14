/* The oracle's functions, which an emulator probes, and `--packets`, which prints the same under Wine. */
#include "engine/oracle.h"
#include "host.h"

static const Link *printed = link_arena;

void packets_print(void) {
    for (; options.packets && printed < link_cursor; printed++) {
        print("packet %d", printed->mode);
        for (u32 i = 1; i <= *printed->packet >> 24; i++) print(" %x", printed->packet[i]);
        print("\n");
        trace_flush();
    }
}

void packets_skip(void) { printed = link_cursor; }

OUT_OF_LINE void report(const char *what, const void *address, s32 number) {
    packets_print();
    print("%s %x %d\n", what, address, number);
    trace_flush();
}

FUNCTION(0x40F000) void oracle_birth(const void *object) {
    if (options.packets) report("birth", object, 0);
}

FUNCTION(0x40F040) void oracle_object(const void *object, s32 part) {
    if (options.packets) report("object", object, part);
}

FUNCTION(0x40F080) void oracle_face(const void *source, s32 face) {
    if (options.packets) report("face", source, face);
}
