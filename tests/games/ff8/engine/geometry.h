/* Fixed-point math, and the emulated PlayStation geometry engine (GTE). */
#pragma once
#include "base.h"

enum { ONE = 4096 };

/* Callers often leave `pad` unset. It reaches GTE registers and scratch, never a packet. */
typedef struct {
    s16 x, y, z, pad;
} Vec;
typedef struct {
    s32 x, y, z;
} Vec32;
typedef struct {
    s16 m[3][3], pad;
    Vec32 t;
} Matrix;
SIZE_IS(Matrix, 32);

INLINE void vec_set(Vec *v, s32 x, s32 y, s32 z) { v->x = x, v->y = y, v->z = z; }
INLINE void matrix_move_to(Matrix *m, const Vec *pos) { m->t = (Vec32){pos->x, pos->y, pos->z}; }

/* Geometry picks its own x87 precision, so that its results do not depend on who started the thread. */
INLINE u16 x87_enter(void) {
    u16 old, extended = 0x37F;
    __asm__ volatile("fnstcw %0; fldcw %1" : "=m"(old) : "m"(extended) : "memory");
    return old;
}
INLINE void x87_leave(u16 old) { __asm__ volatile("fldcw %0" : : "m"(old) : "memory"); }

/* math.c */
extern const Matrix identity;
s32 sine(s32 angle);
s32 cosine(s32 angle);
s32 isqrt(s32 value);
void normalise(const Vec32 *in, Vec32 *out);
void normalise_short(const Vec *in, Vec *out);
void cross(const Vec32 *a, const Vec32 *b, Vec32 *out);
s32 angle_between(const Vec32 *a, const Vec32 *b, Vec32 *axis);
void matrix_xyz(const Vec *angles, Matrix *out);
void matrix_zyx(const Vec *angles, Matrix *out);
void matrix_about_x(s32 angle, Matrix *out);
void matrix_about_axis(s32 angle, Matrix *out, const Vec32 *axis);
void matrix_scale(Matrix *m, const Vec32 *scale);
void matrix_compose(const Matrix *a, const Matrix *b, Matrix *out);
void matrix_rotate(const Matrix *m, const Vec *in, Vec *out);
void matrix_apply(const Matrix *m, const Vec *in, Vec *out);

/* gte.c */
typedef struct {
    Vec in[3];
    u32 colour, order;
    s32 ir[4];
    u32 screen[4]; /* the last three points, oldest first: s16 x, y in eighths of a pixel */
    s32 depth[4];  /* the last four depths, oldest first */
    u32 rest[4];
    s32 area; /* of the last three points, doubled; positive if they face the camera */
    u32 unused[11];
} GteData;
typedef struct {
    float light[8], rotation[3][3], translation[3], rest[7];
    s32 control[33];
} GteControl;
extern GteData gte;
extern GteControl gte_control;
enum { GTE_CENTRE_X = 24, GTE_CENTRE_Y, GTE_ZOOM, GTE_THIRD = 29, GTE_QUARTER, GTE_FLAG };

void gte_set(s32 value, s32 reg);
void gte_rotation(const Matrix *m);
void gte_translation(const Matrix *m);
void gte_load(const Vec *v);
void gte_load_three(const Vec *a, const Vec *b, const Vec *c);
void gte_project(void);
void gte_project_three(void);
s32 gte_triangle(const Vec *a, const Vec *b, const Vec *c);
void gte_winding(void);
s32 gte_faces_front(void);
s32 gte_order_three(void);
s32 gte_order_four(void);
void billboard(const Vec *pos, s32 scale, s32 offset);

INLINE s32 gte_overflowed(void) { return gte_control.control[GTE_FLAG] & 0x60000; }
INLINE void gte_matrix(const Matrix *m) {
    gte_rotation(m);
    gte_translation(m);
}
