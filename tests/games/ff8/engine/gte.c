/* The geometry engine. Projection reads the float mirror of the matrix, not its registers. */
#include "engine.h"

AT(0x1CA8A10) GteData gte;
AT(0x1CA9210) GteControl gte_control;
AT(0x21DFED0) Matrix billboard_matrix;
SIZE_IS(GteData, 0x90);
OFFSET_IS(GteData, depth, 0x40);
SIZE_IS(GteControl, 0xF0);
OFFSET_IS(GteControl, control[GTE_THIRD], 0xE0);

enum { DIVIDE_OVERFLOW = 0x20000, DEPTH_SATURATED = 0x40000 };

/* Registers 0..4 hold the rotation, two elements each, and 5..7 the translation. */
FUNCTION(0x45D7F0) void gte_set(s32 value, s32 reg) {
    float *rotation = gte_control.rotation[0];
    gte_control.control[reg] = value;
    if (reg < 5) rotation[2 * reg] = (s16)value;
    if (reg < 4) rotation[2 * reg + 1] = value >> 16;
    if (reg >= 5 && reg < 8) gte_control.translation[reg - 5] = value;
}

FUNCTION(0x56BAE0) void gte_rotation(const Matrix *m) {
    for (s32 reg = 0; reg < 5; reg++) gte_set(((const s32 *)m)[reg], reg);
}

FUNCTION(0x56BB30) void gte_translation(const Matrix *m) {
    gte_set(m->t.x, 5);
    gte_set(m->t.y, 6);
    gte_set(m->t.z, 7);
}

FUNCTION(0x45DF80) void gte_load(const Vec *v) { gte.in[0] = *v; }

FUNCTION(0x45DFE0) void gte_load_three(const Vec *a, const Vec *b, const Vec *c) { gte.in[0] = *a, gte.in[1] = *b, gte.in[2] = *c; }

static u16 to_screen(long double offset, s32 centre) {
    s32 bounded = offset > 0x3FFF ? 0x3FFF : offset < -0x4000 ? -0x4000 : (s32)offset;
    return clamp(bounded + (centre >> 13), -0x1FF8, 0x1FF8);
}

OUT_OF_LINE void project(const Vec *v) {
    s32 *control = gte_control.control;
    long double p[3];
    for (s32 i = 0; i < 3; i++) {
        const float *row = gte_control.rotation[i];
        p[i] = ((long double)row[0] * v->x + (long double)row[1] * v->y + (long double)row[2] * v->z) / ONE +
               gte_control.translation[i];
    }
    s32 depth = p[2], nearest = control[GTE_ZOOM] / 2 + 1;
    if (depth < 0 || depth > 0xFFFF) control[GTE_FLAG] |= DEPTH_SATURATED;
    if (depth < nearest) control[GTE_FLAG] |= DIVIDE_OVERFLOW;
    long double factor = control[GTE_ZOOM] * 8 / (depth < nearest ? nearest : p[2]);

    for (s32 i = 0; i < 3; i++) gte.depth[i] = gte.depth[i + 1];
    gte.depth[3] = clamp(depth, 0, 0xFFFF);
    gte.screen[0] = gte.screen[1];
    gte.screen[1] = gte.screen[2];
    gte.screen[2] = to_screen(p[0] * factor, control[GTE_CENTRE_X]) |
                    (u32)to_screen(p[1] * factor, control[GTE_CENTRE_Y]) << 16;
}

static void project_inputs(s32 count) {
    u16 mode = x87_enter();
    gte_control.control[GTE_FLAG] = 0;
    for (s32 i = 0; i < count; i++) project(&gte.in[i]);
    x87_leave(mode);
}

FUNCTION(0x45FAA0) void gte_project(void) { project_inputs(1); }
FUNCTION(0x45FE10) void gte_project_three(void) { project_inputs(3); }

/* Returns 0 if the triangle has to be dropped. */
s32 gte_triangle(const Vec *a, const Vec *b, const Vec *c) {
    gte_load_three(a, b, c);
    gte_project_three();
    return !gte_overflowed();
}

FUNCTION(0x45EE10) void gte_winding(void) {
    const s16 *p = (const s16 *)gte.screen;
    gte.area = (p[2] - p[0]) * (p[5] - p[1]) - (p[4] - p[0]) * (p[3] - p[1]);
}

s32 gte_faces_front(void) {
    gte_winding();
    return gte.area > 0;
}

s32 gte_order_three(void) {
    return gte.order = (s16)gte_control.control[GTE_THIRD] * (gte.depth[1] + gte.depth[2] + gte.depth[3]) >> 12;
}

s32 gte_order_four(void) {
    s32 sum = gte.depth[0] + gte.depth[1] + gte.depth[2] + gte.depth[3];
    return gte.order = (s16)gte_control.control[GTE_QUARTER] * sum >> 12;
}

/* Loads a transform that faces the camera; `offset` moves it in depth. */
FUNCTION(0x571BC0) void billboard(const Vec *pos, s32 scale, s32 offset) {
    Matrix *m = &billboard_matrix;
    Vec seen;
    matrix_apply(&view, pos, &seen);
    memset(m, 0, sizeof *m);
    m->m[0][0] = m->m[1][1] = m->m[2][2] = scale;
    m->t = (Vec32){seen.x, seen.y, seen.z + (s16)offset};
    gte_matrix(m);
}
