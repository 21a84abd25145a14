#include "log.h"
#include "windows.h"

Line::Line(const char *start) { text(start); }

Line::~Line() {
    u32 written;
    text("\n");
    WriteFile(GetStdHandle(-11), buffer, length, &written, nullptr);
}

Line &Line::text(const char *text) {
    while (*text && length < sizeof buffer) buffer[length++] = *text++;
    return *this;
}

void Line::digits(u32 value, u32 base, int least) {
    if (value >= base || least > 1) digits(value / base, base, least - 1);
    char digit[] = {"0123456789ABCDEF"[value % base], 0};
    text(digit);
}

Line &Line::number(const char *label, int value) {
    text(label).text(value < 0 ? "-" : "").digits(value < 0 ? -value : value, 10, 1);
    return *this;
}

Line &Line::hex(const char *label, u32 value) {
    text(label).digits(value, 16, 8);
    return *this;
}

Line &Line::real(const char *label, float value) {
    int hundredths = int((value < 0 ? -value : value) * 100 + 0.5f);
    text(label).number(value < 0 ? "-" : "", hundredths / 100).text(".").digits(hundredths % 100, 10, 2);
    return *this;
}
