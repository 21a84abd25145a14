/* Input and the HUD. The HUD ticks four times a frame, but the latch is fresh on only one of them. */
#include "battle.h"

typedef struct {
    u32 buttons, pressed;
    s32 age; /* latch calls since it was fresh */
    u8 unused_0C[0x15], fresh, unused_22[0xA], blink, unused_2D[3];
} HudContext;
OFFSET_IS(HudContext, fresh, 0x21);
OFFSET_IS(HudContext, blink, 0x2C);

static HudContext context;
AT(0xB8A3E4) s32 hud_ticks_per_frame = 4;
AT(0x1D6D490) HudContext *hud;
AT(0x1D6D494) s32 latch_armed;
AT(0x1D6D620) s32 latch_divisor;
AT(0x209CEFD) u8 boost_budget;
s32 hud_visible;

static u32 pad;
static struct {
    u32 held, pressed, repeated;
    s32 held_for;
} ring;
static struct {
    s32 atb[PARTY], slide, held, escape, duel; /* in sixtieths of a second */
    s32 boost, renzokuken;                     /* in frames */
    s32 boost_presses;
} state;

static const s32 atb_full[PARTY] = {160, 240, 320};

void hud_start(void) {
    memset(&state, 0, sizeof state);
    hud = memset(&context, 0, sizeof context);
    watch_counter((const s16 *)&hud->blink, 32, "blink");
}

u32 (*pad_source)(void);
FUNCTION(0x45B2E0) u32 input_poll(void) { return pad = pad_source ? pad_source() : script_pad(); }
u32 pad_buttons(void) { return pad; }

FUNCTION(0x49EC90) u32 pad_repeat(u32 held) {
    ring.held_for = held & PAD_DOWN ? ring.held_for + 1 : 0;
    return ring.held_for && ring.held_for % 8 == 0 ? PAD_DOWN : 0;
}

/* Every HUD tick finds the presses since the last one, whether or not the latch is fresh. */
FUNCTION(0x49E9C0) void pad_ring_advance(void) {
    ring.pressed = pad & ~ring.held;
    ring.held = pad;
    ring.repeated = pad_repeat(pad);
}

/* The second pad has the top half of each word. A press is there for one advance of the ring. */
FUNCTION(0x49ED30) u32 pad_held(s32 port, s32 age) { return ring.held >> 16 * port & 0xFFFF; }
FUNCTION(0x49EDE0) u32 pad_pressed(s32 port, s32 age) { return ring.pressed >> 16 * port & 0xFFFF; }

FUNCTION(0x4A9220) void latch_arm(void) {
    latch_armed = 1;
    latch_divisor = hud_ticks_per_frame;
}

void input_latch_body(u32 buttons) {
    hud->fresh = latch_armed;
    hud->age++;
    hud->pressed = 0;
    if (!latch_armed) return;
    latch_armed = hud->age = 0;
    hud->pressed = buttons & ~hud->buttons;
    hud->buttons = buttons;
}

void hud_blink(void) { hud->blink += hud->fresh; }

void menu_tick_body(void) {
    if (state.atb[0] < atb_full[0]) state.slide = 0;
    else if (++state.slide == 4) trace_timeline("menu-open");

    /* The cursor repeats every 12 sixtieths; a fresh latch stands for `latch_divisor` of them. */
    if (!(hud->buttons & PAD_DOWN)) state.held = 0;
    else if (hud->fresh) state.held += latch_divisor;
    if (state.held >= 12) {
        state.held -= 12;
        trace_timeline("menu-cursor");
    }

    if (ring.repeated) trace_timeline("list-scroll");
    if (!(hud->buttons & PAD_ESCAPE)) state.escape = 0;
    else if (++state.escape == 61) trace_timeline("escape-ready");
    if (hud->pressed & PAD_TRIGGER) trace_timeline("trigger");
}

void duel_start(void) { state.duel = 121; }
void boost_start(void) { state.boost = 60, script_mash(); }
void renzokuken_start(void) { state.renzokuken = 20; }
s32 boost_is_running(void) { return state.boost; }

void duel_tick(void) {
    if (state.duel && !--state.duel) trace_timeline("duel-end");
}

FUNCTION(0x4BA6C0) void renzokuken_tick(void) {
    if (state.renzokuken && hud_visible) trace_screen("renzokuken=%d", state.renzokuken);
    if (state.renzokuken && hud->fresh && !--state.renzokuken) trace_timeline("renzokuken-end");
}

/* A fresh latch gives a budget of four HUD ticks, and the fourth ignores presses. */
FUNCTION(0x56DD70) void boost_tick(void) {
    if (!state.boost) return;
    if (hud_visible) trace_screen("boost=%d", state.boost);
    if (hud->fresh) boost_budget = 4;
    if (boost_budget && --boost_budget && ring.pressed & PAD_BOOST) trace_timeline("boost-press %d", ++state.boost_presses);
    if (hud->fresh && !--state.boost) trace_timeline("boost-end");
}

FUNCTION(0x4842B0) void atb_tick(void) {
    for (s32 slot = 0; slot < PARTY; slot++)
        if (state.atb[slot] < atb_full[slot] && ++state.atb[slot] == atb_full[slot]) trace_timeline("atb-full %d", slot);
}

/* Empties the gauge if it is full. */
s32 atb_take(s32 slot) {
    if (state.atb[slot] < atb_full[slot]) return 0;
    state.atb[slot] = 0;
    return 1;
}

/* The HUD bypasses the link arena, and vanishes if the latch has been starved. */
void hud_draw(void) {
    if (hud_visible && hud->age < latch_divisor) trace_screen("hud=%d", hud->blink);
}
