/* What these spells share. The game compiles such code into each effect, so all of it is in line.
   Each file defines CODE, DATA and STATE as its own stretches of the exe. */
#pragma once
#include "effects/effect.h"
#include "effects/shapes.h"
#include "engine/model.h"
#include "engine/oracle.h"
#include "engine/tracks.h"

/* The node of family A's tasks, and the record of its shared arrays. An owner of 0 marks a free record. */
typedef struct { Task task; s16 c, index; Vec pos; s16 angle, spin, scale, step, extra[2]; } Node;
typedef struct { u16 owner; s16 colour, age, size; Vec pos, v; } Mote;
SIZE_IS(Node, 0x24);
SIZE_IS(Mote, 0x18);
enum { MOTES = 100 };

/* The root of family B. */
typedef struct { Task task; s16 c; u8 action, started; u32 odd; } Master;

INLINE s32 magnitude(s32 v) { return v < 0 ? -v : v; }
INLINE s32 mix(s32 a, s32 b, s32 t) { return a + ((b - a) * t >> 12); }
INLINE s32 either_way(s32 n) { return roll(2 * n) - n; }
INLINE void vec_add(Vec *a, const Vec *b) { a->x += b->x, a->y += b->y, a->z += b->z; }
INLINE void vec_mix(Vec *out, const Vec *a, const Vec *b, s32 t) { vec_set(out, mix(a->x, b->x, t), mix(a->y, b->y, t), mix(a->z, b->z, t)); }
INLINE void vec_drag(Vec *v, s32 shift) { v->x -= v->x >> shift, v->y -= v->y >> shift, v->z -= v->z >> shift; }
INLINE u32 dimmed(u32 colour, s32 fade) { return fade_colour(colour, (const u8[3]){0}, fade); }
INLINE Entity *target_of(const Cast *cast, s32 action) { return &entities[first_target(cast, action)->slot]; }

INLINE void *spawn(Queue *queue, void *tick) {
    Task *task = queue_add(queue, tick);
    if (task) memset(task + 1, 0, queue->node_size - sizeof *task);
    return task;
}

INLINE Mote *mote_take(Mote *motes, s32 owner) {
    for (Mote *m = motes; m < motes + MOTES; m++)
        if (!m->owner) return *m = (Mote){owner}, oracle_birth(m), m;
    return NULL;
}

/* Returns the depth, or -1 if the point cannot be drawn. */
INLINE s32 project_point(const Vec *point, u32 *screen) {
    gte_load(point), gte_project();
    *screen = gte.screen[2];
    return gte_overflowed() ? -1 : gte.depth[3];
}

INLINE void load_seen(Matrix *m, const Vec *pos) {
    matrix_move_to(m, pos), matrix_compose(&view, m, m), gte_matrix(m);
}

/* A rotation whose z axis runs from one point to the other. Returns their distance. */
INLINE s32 aim(const Vec *from, const Vec *to, Matrix *m) {
    Vec32 x, y, z = {to->x - from->x, to->y - from->y, to->z - from->z};
    s32 length = isqrt(z.x * z.x + z.y * z.y + z.z * z.z);
    normalise(&z, &z), normalise(&(Vec32){z.z, 0, -z.x}, &x), cross(&z, &x, &y);
    *m = (Matrix){{{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}, 0, {from->x, from->y, from->z}};
    return length;
}

INLINE void flipbook(const Sequence *sequence, s32 frame, const Vec *pos, s32 size, u32 **cursor) {
    billboard(pos, size, -(size >> 4));
    sprite_end(sprite_begin(sequence, frame, 0), cursor);
}

INLINE void mesh_with_fade(const void *mesh, s32 fade, u32 **cursor) {
    MeshHeader *header = mesh_begin(mesh, 0x33);
    if (fade > 0) mesh_fade_to_black(header, min(fade, ONE));
    mesh_end(header, cursor);
}

/* The body of a keyframe callback. `frame` already has the camera in it. */
enum { UNTURNED = 0x200 };
INLINE void element_draw(const ElementPose *pose, const Matrix *frame, const void *mesh, u32 **cursor) {
    if (pose->fade >= ONE || !(pose->scale.x | pose->scale.y | pose->scale.z)) return;
    Matrix m;
    matrix_zyx(&pose->turn, &m), matrix_move_to(&m, &pose->pos);
    if (pose->flags & UNTURNED) m.t.x += frame->t.x, m.t.y += frame->t.y, m.t.z += frame->t.z;
    else matrix_compose(frame, &m, &m);
    matrix_scale(&m, &(Vec32){pose->scale.x, pose->scale.y, pose->scale.z});
    gte_matrix(&m);
    mesh_with_fade(mesh, pose->fade, cursor);
}

/* The stand-in's combatants have a tetrahedron on each of their first bones. */
INLINE void body_vertex(const Entity *entity, s32 bone, s32 corner, Vec *out) {
    static const Vec corners[4] = {{-90, 60, 0}, {90, 60, 0}, {0, -100, 0}, {0, 0, 260}};
    matrix_apply(&entity->anim.model->skeleton->bones[bone].matrix, &corners[corner], out);
    matrix_apply(&entity->matrix, out, out);
}

/* Draws one limb from its four vertices, in the world's space, into the frame's packets. Faces that touch a marked vertex
   take another texture. */
INLINE void limb_draw(const Entity *entity, s32 bone, const Vec *vertices, u32 marked) {
    static const u8 faces[LIMB_FACES][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    u32 screen[4];
    s32 depth[4];
    for (s32 i = 0; i < 4; i++) depth[i] = project_point(&vertices[i], &screen[i]);
    oracle_object(entity, bone);
    for (s32 f = 0; f < LIMB_FACES; f++) {
        s32 a = faces[f][0], b = faces[f][1], c = faces[f][2], other = (marked >> a | marked >> b | marked >> c) & 1;
        if ((depth[a] | depth[b] | depth[c]) < 0) continue;
        gte.screen[0] = screen[a], gte.screen[1] = screen[b], gte.screen[2] = screen[c];
        if (!gte_faces_front() || polygon_is_off_screen(gte.screen, 3)) continue;
        u32 *p = frame_cursor, uv = 16 * f | 32 * bone << 8;
        p[1] = 0x24000000 | (entity->colour & 0xFFFFFF), p[2] = screen[a], p[4] = screen[b], p[6] = screen[c];
        p[3] = uv | (other ? 0x3D40 : 0x3C00) << 16, p[5] = (uv + 15) | (other ? 0x17 : 0x0A) << 16, p[7] = uv + 0x1F00;
        oracle_face(faces, f);
        link_with_depths(bucket_at(depth_buckets(), (depth[a] + depth[b] + depth[c]) / 12, 2), p, depth[a], depth[b], depth[c], 0);
        frame_cursor = packet_end(p, 7);
    }
    oracle_face(NULL, 0), oracle_object(NULL, 0);
}
