#include "actors.h"
#include "engine/cues.h"
#include "engine/renderer.h"

Player::Player(float circle, bool armed) : circle(circle), armed(armed) { position = heading(0, circle); }

void Player::draw() const { renderer.model(MODEL_PLAYER, position, bearing + PI / 2, 60, 1); }

void Player::move() {
    bearing += 6 / circle;
    position = heading(bearing, circle);
    if (!armed) return;

    if (swingLeft > 0) {
        Vec3 blade = heading(bearing + 0.25f * swingLeft--, 1);
        Vec3 hand = position + Vec3{0, 70, 0};
        trail.addRow(hand + blade * 30, hand + blade * 160);
    } else if (--restLeft == 0) {
        // Some rests are too short for the trail to fade, and the first swing too short to fill it.
        static const u8 lengths[] = {10, 14, 24, 7, 18}, rests[] = {12, 3, 20, 1, 9, 30, 5};
        swingLeft = lengths[swings % sizeof lengths];
        restLeft = rests[swings % sizeof rests];
        swings++;
        playSound(SOUND_SWING);
    }
}
