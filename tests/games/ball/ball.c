/* A game as small as can be, for docs/new-game.md. It runs at 30 fps, and prints where it would draw. */
#include <stdio.h>
#include <windows.h>

struct Ball { float x, y, vx, vy; int glow; } balls[2] = {{0, 100, 2, 0}, {50, 40, -1, 0}};
int frames;

void bounce(struct Ball *ball) { printf("bounce %d\n", ball - balls); }
void sprite(float x, float y, int glows) { printf("%.2f %.2f %d\n", x, y, glows); }

void move(struct Ball *ball) {
    ball->x += ball->vx;
    ball->vy -= 0.5f;
    ball->y += ball->vy;
    if (ball->glow > 0) ball->glow--;
    if (ball->y < 0) ball->y = 0, ball->vy = 10, ball->glow = 6, bounce(ball);
}

void update(void) { for (int i = 0; i < 2; i++) move(&balls[i]); frames++; }
void draw(void) { for (int i = 0; i < 2; i++) sprite(balls[i].x, balls[i].y, balls[i].glow > 0); }

void limit(void) {
    static DWORD due;
    DWORD now = GetTickCount();
    if (due > now) Sleep(due - now);
    due = (due > now ? due : now) + 33;
}

void play(void) { while (frames < 90) update(), draw(), limit(); }

int main(void) { play(); }
