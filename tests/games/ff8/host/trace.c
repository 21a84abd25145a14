/* Everything the program prints. README.md gives the formats. */
#include "battle/battle.h"
#include "host.h"
#include "windows.h"

typedef struct {
    u32 size;
    char bytes[0x4000];
} Text;

enum TraceMode trace_mode;
static Text output, screen;
static s32 frames;

/* What the effect did in this pass. */
static struct {
    const Link *first;
    s32 root_ran, links;
    u32 crc;
} pass;

void trace_flush(void) {
    u32 written;
    if (output.size) kernel32.WriteFile(kernel32.GetStdHandle(STD_OUTPUT), output.bytes, output.size, &written, NULL);
    output.size = 0;
}

static void put(Text *text, char c) {
    if (text->size < sizeof text->bytes - 1) text->bytes[text->size++] = c;
}

static void put_decimal(Text *text, u32 value) {
    if (value >= 10) put_decimal(text, value / 10);
    put(text, '0' + value % 10);
}

static void put_format(Text *text, const char *format, __builtin_va_list arguments) {
    for (; *format; format++) {
        if (*format != '%') {
            put(text, *format);
        } else if (*++format == 's') {
            for (const char *s = __builtin_va_arg(arguments, const char *); *s; s++) put(text, *s);
        } else if (*format == 'x') {
            u32 value = __builtin_va_arg(arguments, u32);
            for (s32 shift = 28; shift >= 0; shift -= 4) put(text, "0123456789ABCDEF"[value >> shift & 15]);
        } else {
            s32 value = __builtin_va_arg(arguments, s32);
            if (value < 0) put(text, '-');
            put_decimal(text, value < 0 ? -value : value);
        }
    }
}

#define PUT_ARGUMENTS(text, format)            \
    do {                                       \
        __builtin_va_list arguments;           \
        __builtin_va_start(arguments, format); \
        put_format(text, format, arguments);   \
        __builtin_va_end(arguments);           \
    } while (0)

void print(const char *format, ...) { PUT_ARGUMENTS(&output, format); }

void trace_event(const char *format, ...) {
    if (trace_mode == TRACE_OFF) return;
    if (trace_mode == TRACE_BATTLE) print("%d ", clock_ms());
    PUT_ARGUMENTS(&output, format);
    put(&output, '\n');
}

void trace_timeline(const char *format, ...) {
    if (trace_mode != TRACE_BATTLE) return;
    print("%d ", clock_ms());
    PUT_ARGUMENTS(&output, format);
    put(&output, '\n');
}

void trace_screen(const char *format, ...) {
    if (trace_mode != TRACE_BATTLE || !options.ticks) return;
    put(&screen, ' ');
    PUT_ARGUMENTS(&screen, format);
}

static u32 crc_of_packets(const Link *link, const Link *end) {
    static u32 table[256];
    if (!table[1]) {
        for (u32 byte = 0; byte < 256; byte++) {
            table[byte] = byte;
            for (s32 bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xEDB88320 : 0);
        }
    }
    u32 crc = ~0u;
    for (; link < end; link++) {
        const u8 *bytes = (const u8 *)(link->packet + 1);
        for (u32 left = (*link->packet >> 24) * 4; left; left--) crc = crc >> 8 ^ table[(crc ^ *bytes++) & 0xFF];
    }
    return ~crc;
}

/* The driver runs the effect between the hit queue and the slot queue, whose tasks link nothing. */
void trace_queue_ran(const Queue *queue, s32 had_tasks) {
    if (trace_mode == TRACE_OFF) return;
    if (queue == &hit_queue) {
        pass.first = link_cursor;
        packets_skip();
    } else if (queue == effect_root) {
        pass.root_ran |= had_tasks;
    } else if (queue == &slot_queue && pass.first) {
        packets_print();
        pass.links = link_cursor - pass.first;
        if (trace_mode == TRACE_CAST || options.ticks) pass.crc = crc_of_packets(pass.first, link_cursor);
    }
}

void trace_pass_ended(void) {
    if (trace_mode == TRACE_BATTLE) {
        if (pass.links) trace_screen("effect=%d,%x", pass.links, pass.crc);
        screen.bytes[screen.size] = 0;
        if (options.ticks) trace_timeline("screen%s", screen.bytes);
        screen.size = 0;
    } else if (pass.root_ran) {
        print("frame %d rand=%x links=%d packets=%x\n", frames++, thread_data()->seed, pass.links, pass.crc);
    } else if (options.ticks) {
        print("tick links=%d packets=%x\n", pass.links, pass.crc);
    }
    memset(&pass, 0, sizeof pass);
    trace_flush();
}
