#include "engine/log.h"
#include "engine/renderer.h"
#include "engine/timer.h"
#include "engine/windows.h"
#include "scene.h"

// The words of the command line after the program's name.
class Arguments {
  public:
    Arguments() : rest(GetCommandLineA()) {
        for (bool quoted = false; *rest && (quoted || *rest != ' '); rest++) quoted ^= *rest == '"';
    }

    bool more() {
        while (*rest == ' ') rest++;
        return *rest;
    }

    bool take(const char *word) {
        more();
        const char *at = rest;
        while (*word && *at == *word) at++, word++;
        if (*word || (*at && *at != ' ')) return false;
        rest = at;
        return true;
    }

    u32 number() {
        if (!more() || !atDigit()) usage();
        u32 value = 0;
        while (atDigit()) value = value * 10 + (*rest++ - '0');
        return value;
    }

    static void usage() {
        Line("usage: arena boss|sword|fireflies [--seed N] [--frames N] [--fast] [--pictures] [--base]");
        ExitProcess(2);
    }

  private:
    bool atDigit() const { return *rest >= '0' && *rest <= '9'; }

    const char *rest;
};

extern "C" char __ImageBase;

extern "C" void start() {
    Arguments arguments;
    Scene::Kind kind = Scene::BOSS;
    if (arguments.take("sword")) kind = Scene::SWORD;
    else if (arguments.take("fireflies")) kind = Scene::FIREFLIES;
    else if (!arguments.take("boss")) Arguments::usage();

    u32 seed = 1, frames = 0;
    bool fast = false;
    while (arguments.more()) {
        if (arguments.take("--seed")) seed = arguments.number();
        else if (arguments.take("--frames")) frames = arguments.number();
        else if (arguments.take("--fast")) fast = true;
        else if (arguments.take("--pictures")) renderer.verbose = true;
        else if (arguments.take("--base")) Line("base").hex(" ", u32(&__ImageBase));
        else Arguments::usage();
    }

    Scene::load(kind, seed);
    if (frames) scene->length = frames;
    Limiter limiter;
    timer.start(fast);
    while (scene->frame < scene->length) {
        runFrame();
        limiter.wait();
    }
    Line("done").number(" pictures=", renderer.presented).number(" ms=", timer.now() / (timer.frequency / 1000));
    ExitProcess(0);
}
