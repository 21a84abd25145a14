/* Cure's overlay: draws the target in the engine's place, with a lit copy of the faces near the ring. */
#include "actor.h"
#include "engine/oracle.h"
#include "host/host.h"

AT(0x2783E28) u32 overlay_vertices[0x6400 / 4];

FUNCTION(0x8D8280) void overlay_setup(Overlay *overlay, s32 slot, u32 **cursor) {
    overlay->target = &entities[slot];
    overlay->cursor = cursor;
    overlay->animate = slot;
}

FUNCTION(0x8D7050)
void overlay_aim(Overlay *overlay, const Vec *pos, s32 reach, s32 falloff, s32 page_x, s32 page_y, s32 width, s32 depth) {
    overlay->light = *pos;
    overlay->reach = reach, overlay->falloff = falloff;
    overlay->page_x = page_x, overlay->page_y = page_y;
    overlay->width = width, overlay->depth = depth;
}

FUNCTION(0x8D7430) void overlay_draw_model(Overlay *overlay, const Model *model) {
    static const Face skin = {0, {0}, {0x0000, 0x003F, 0x3F00}, 0x3C00, 0x0A};
    u32 *vertex = overlay_vertices;
    for (s32 i = 0; i < min(model->skeleton->count, DRAWN_BONES); i++) {
        const Bone *bone = &model->skeleton->bones[i];
        Vec middle;
        bone_point(overlay->target, bone, ONE / 2, &middle);
        s32 u = (middle.x - overlay->light.x) * 32 / overlay->reach + overlay->width / 2;
        s32 v = (middle.y - overlay->height) * 64 / overlay->falloff + overlay->depth / 2;
        s32 lit = u >= 0 && u < overlay->width && v >= 0 && v < overlay->depth;
        Face light = {0, {0}, {u | v << 8, (u + 8) | v << 8, u | (v + 8) << 8}, overlay->page_y << 6, overlay->page_x >> 6};

        matrix_compose(&overlay->world, &bone->matrix, &overlay->limb);
        gte_matrix(&overlay->limb);
        for (s32 face = 0; face < LIMB_FACES; face++) {
            if (!limb_project(bone, face)) continue;
            for (s32 corner = 0; corner < 3; corner++) *vertex++ = gte.screen[corner];
            u32 *bucket = bucket_at(depth_buckets(), gte_order_three(), 2);
            oracle_face(&bone->matrix, face);
            if (lit) *overlay->cursor = emit_triangle(&light, 0x26000000 | grey(128), bucket, *overlay->cursor);
            oracle_face(bone, face);
            frame_cursor = emit_triangle(&skin, 0x24000000 | overlay->target->colour, bucket, frame_cursor);
        }
    }
    oracle_face(NULL, 0);
}

FUNCTION(0x8D7110) void overlay_draw(Overlay *overlay) {
    Entity *target = overlay->target;
    if (overlay->animate == 0xFF) animation_step(&target->anim, &target->anim_state);
    bones_build(&target->anim);
    if (!(target->flags & ENTITY_NO_SHADOW)) frame_cursor = draw_shadow(target, depth_buckets(), 2, frame_cursor);
    matrix_compose(&actor_camera, &target->matrix, &overlay->world);
    overlay_draw_model(overlay, target->anim.model);
    if (target->weapon) overlay_draw_model(overlay, target->weapon->anim.model);
    trace_screen("overlay=%d", target - entities);
}
