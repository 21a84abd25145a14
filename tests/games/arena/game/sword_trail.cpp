#include "actors.h"
#include "engine/renderer.h"

void SwordTrail::addRow(const Vec3 &hilt, const Vec3 &tip) {
    rows[head] = {hilt, tip, 6};
    head = (head + 1) % ROWS;
    if (filled < ROWS) filled++;
}

void SwordTrail::draw() const {
    if (filled < ROWS) return;
    for (int i = 0; i < ROWS; i++) {
        const Row &row = rows[(head + i) % ROWS];
        if (row.life > 0) renderer.ribbon(row.hilt, row.tip, row.life < 5 ? row.life * 48 : 240);
    }
}

void SwordTrail::fade() {
    for (Row &row : rows) {
        if (row.life > 0) row.life--;
    }
}
