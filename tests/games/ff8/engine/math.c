/* Angles, vectors and matrices. */
#include "geometry.h"

#define RADIANS_PER_UNIT (3.14159265358979323846L / 2048)

const Matrix identity = {{{ONE, 0, 0}, {0, ONE, 0}, {0, 0, ONE}}};

static s32 nearest(long double value) { return value < 0 ? value - 0.5L : value + 0.5L; }

OUT_OF_LINE s32 x87_sine(s32 angle) {
    long double value = (angle & 0xFFF) * RADIANS_PER_UNIT;
    __asm__ volatile("fsin" : "+t"(value));
    return nearest(value * ONE);
}

OUT_OF_LINE s32 x87_root(s64 square) {
    long double value = square;
    __asm__ volatile("fsqrt" : "+t"(value));
    return value;
}

OUT_OF_LINE s32 x87_angle(s32 y, s32 x) {
    long double angle;
    __asm__ volatile("fpatan" : "=t"(angle) : "0"((long double)x), "u"((long double)y) : "st(1)");
    return nearest(angle / RADIANS_PER_UNIT);
}

OUT_OF_LINE s32 root(s64 square) {
    u16 mode = x87_enter();
    s32 result = x87_root(square);
    x87_leave(mode);
    return result;
}

OUT_OF_LINE s32 length(const Vec32 *v) { return root((s64)v->x * v->x + (s64)v->y * v->y + (s64)v->z * v->z); }

FUNCTION(0x56D130) s32 sine(s32 angle) {
    u16 mode = x87_enter();
    s32 result = x87_sine(angle);
    x87_leave(mode);
    return result;
}

FUNCTION(0x56D100) s32 cosine(s32 angle) { return sine(angle + 1024); }

FUNCTION(0x56BEC0) s32 isqrt(s32 value) { return root(value); }

FUNCTION(0x56BC50) void normalise(const Vec32 *in, Vec32 *out) {
    s32 size = max(length(in), 1);
    *out = (Vec32){in->x * ONE / size, in->y * ONE / size, in->z * ONE / size};
}

FUNCTION(0x56BDE0) void normalise_short(const Vec *in, Vec *out) {
    Vec32 v = {in->x, in->y, in->z};
    normalise(&v, &v);
    vec_set(out, v.x, v.y, v.z);
}

OUT_OF_LINE void cross_into(const Vec32 *a, const Vec32 *b, Vec32 *out) {
    *out = (Vec32){(a->y * b->z - a->z * b->y) >> 12, (a->z * b->x - a->x * b->z) >> 12,
                   (a->x * b->y - a->y * b->x) >> 12};
}

FUNCTION(0x56BBF0) void cross(const Vec32 *a, const Vec32 *b, Vec32 *out) { cross_into(a, b, out); }

OUT_OF_LINE s32 angle_from(const Vec32 *a, const Vec32 *b, const Vec32 *normal) {
    u16 mode = x87_enter();
    s32 angle = x87_angle(length(normal), (a->x * b->x + a->y * b->y + a->z * b->z) >> 12);
    x87_leave(mode);
    return angle;
}

FUNCTION(0x571480) s32 angle_between(const Vec32 *a, const Vec32 *b, Vec32 *axis) {
    cross(a, b, axis);
    s32 angle = angle_from(a, b, axis);
    normalise(axis, axis);
    return angle;
}

/* Rotation only. `out` may be either input. */
OUT_OF_LINE void multiply(const Matrix *a, const Matrix *b, Matrix *out) {
    s16 m[3][3];
    for (s32 i = 0; i < 3; i++)
        for (s32 j = 0; j < 3; j++)
            m[i][j] = (a->m[i][0] * b->m[0][j] + a->m[i][1] * b->m[1][j] + a->m[i][2] * b->m[2][j]) >> 12;
    __builtin_memcpy(out->m, m, sizeof m);
}

/* Multiplies on the right by a turn about axis 0, 1 or 2. */
OUT_OF_LINE void turn(Matrix *m, s32 axis, s32 angle) {
    if (!angle) return;
    s32 u = (axis + 1) % 3, v = (axis + 2) % 3, s = sine(angle), c = cosine(angle);
    for (s32 i = 0; i < 3; i++) {
        s32 a = m->m[i][u], b = m->m[i][v];
        m->m[i][u] = (a * c + b * s) >> 12;
        m->m[i][v] = (b * c - a * s) >> 12;
    }
}

FUNCTION(0x56CD50) void matrix_xyz(const Vec *angles, Matrix *out) {
    __builtin_memcpy(out->m, identity.m, sizeof out->m);
    turn(out, 0, angles->x);
    turn(out, 1, angles->y);
    turn(out, 2, angles->z);
}

FUNCTION(0x56CE30) void matrix_zyx(const Vec *angles, Matrix *out) {
    __builtin_memcpy(out->m, identity.m, sizeof out->m);
    turn(out, 2, angles->z);
    turn(out, 1, angles->y);
    turn(out, 0, angles->x);
}

FUNCTION(0x6D5940) void matrix_about_x(s32 angle, Matrix *out) {
    *out = identity;
    turn(out, 0, angle);
}

FUNCTION(0x5714F0) void matrix_about_axis(s32 angle, Matrix *out, const Vec32 *axis) {
    s32 s = sine(angle), c = cosine(angle), a[3] = {axis->x, axis->y, axis->z};
    for (s32 i = 0; i < 3; i++) {
        for (s32 j = 0; j < 3; j++) {
            s32 skew = i == j ? c : (j == (i + 1) % 3 ? -s : s) * a[3 - i - j] >> 12;
            out->m[i][j] = ((a[i] * a[j] >> 12) * (ONE - c) >> 12) + skew;
        }
    }
}

FUNCTION(0x56BEF0) void matrix_scale(Matrix *m, const Vec32 *scale) {
    for (s32 i = 0; i < 3; i++) {
        m->m[i][0] = m->m[i][0] * scale->x >> 12;
        m->m[i][1] = m->m[i][1] * scale->y >> 12;
        m->m[i][2] = m->m[i][2] * scale->z >> 12;
    }
}

static s32 row_times(const s16 row[3], s32 x, s32 y, s32 z) { return (row[0] * x + row[1] * y + row[2] * z) >> 12; }

FUNCTION(0x56C2F0) void matrix_compose(const Matrix *a, const Matrix *b, Matrix *out) {
    Vec32 t = b->t;
    out->t = (Vec32){a->t.x + row_times(a->m[0], t.x, t.y, t.z), a->t.y + row_times(a->m[1], t.x, t.y, t.z),
                     a->t.z + row_times(a->m[2], t.x, t.y, t.z)};
    multiply(a, b, out);
}

FUNCTION(0x56C600) void matrix_rotate(const Matrix *m, const Vec *in, Vec *out) {
    s32 x = in->x, y = in->y, z = in->z;
    vec_set(out, row_times(m->m[0], x, y, z), row_times(m->m[1], x, y, z), row_times(m->m[2], x, y, z));
}

void matrix_apply(const Matrix *m, const Vec *in, Vec *out) {
    matrix_rotate(m, in, out);
    vec_set(out, out->x + m->t.x, out->y + m->t.y, out->z + m->t.z);
}
