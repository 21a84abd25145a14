// Numbers, vectors and the heap. The arena uses no C or C++ runtime.
#pragma once

using u8 = unsigned char;
using u32 = unsigned int;

void *operator new(u32 size);
void operator delete(void *block) noexcept;
void operator delete(void *block, u32 size) noexcept;

constexpr float PI = 3.14159265f;

float sine(float angle);
float cosine(float angle);
// The same direction, from -PI to PI.
float wrapAngle(float angle);

struct Vec3 {
    float x, y, z;

    Vec3 operator+(const Vec3 &other) const { return {x + other.x, y + other.y, z + other.z}; }
    Vec3 operator-(const Vec3 &other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vec3 operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
    void operator+=(const Vec3 &other) { *this = *this + other; }
};

// A level vector. Y is up.
Vec3 heading(float angle, float length);

struct Colour {
    u8 red, green, blue, alpha;
};
