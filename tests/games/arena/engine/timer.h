#pragma once
#include "base.h"

// The performance counter, or a pretended one that moves only when it is read or slept on.
class Timer {
  public:
    void start(bool pretend);
    // Counts since the start.
    u32 now();
    void sleep(u32 milliseconds);

    u32 frequency = 0;

  private:
    bool pretending = false;
    u32 origin = 0;
    u32 pretended = 0;
};

class Limiter {
  public:
    // Returns when the next frame is due.
    void wait();

  private:
    u32 due = 0;
};

extern Timer timer;
