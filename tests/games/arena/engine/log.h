#pragma once
#include "base.h"

// One line of standard output, written when it goes out of scope.
class Line {
  public:
    explicit Line(const char *start);
    ~Line();
    Line &text(const char *text);
    Line &number(const char *label, int value);
    Line &hex(const char *label, u32 value);
    // To two places.
    Line &real(const char *label, float value);

  private:
    void digits(u32 value, u32 base, int least);

    char buffer[200];
    u32 length = 0;
};
