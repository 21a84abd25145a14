/* Starts COMMAND as a mod manager would: the DLLs in LIBRARIES are loaded before its own code runs.
 *
 * OCCUPY  takes the DLLs' preferred base first.   POKE  inverts the byte at this hex address first.
 * UNLOAD  frees each DLL again.                   Where each was loaded is written to bases.txt.
 * HEXT    is a hex address and bytes, which are written once the DLLs are loaded.
 */
#define API __declspec(dllimport) __stdcall
typedef void *Handle;
typedef struct { Handle process, thread; unsigned ids[2]; } Process;
typedef struct { unsigned size, unused[10], flags, more[2]; Handle input, output, errors; } Startup;

int API CreateProcessA(void *, char *, void *, void *, int, unsigned, void *, void *, Startup *, Process *);
Handle API CreateRemoteThread(Handle, void *, unsigned, void *, void *, unsigned, void *);
int API GetExitCodeProcess(Handle, unsigned *);
int API GetExitCodeThread(Handle, void **);
Handle API GetModuleHandleA(const char *);
void *API GetProcAddress(Handle, const char *);
Handle API GetStdHandle(int);
int API ReadProcessMemory(Handle, void *, void *, unsigned, void *);
int API ResumeThread(Handle);
void *API VirtualAllocEx(Handle, void *, unsigned, unsigned, unsigned);
int API VirtualProtectEx(Handle, void *, unsigned, unsigned, unsigned *);
int API WaitForSingleObject(Handle, int);
int API WriteProcessMemory(Handle, void *, const void *, unsigned, void *);
char *getenv(const char *), *strtok(char *, const char *);
unsigned long strtoul(const char *, char **, int);
unsigned strlen(const char *);
void *fopen(const char *, const char *);
int fprintf(void *, const char *, ...);

enum { SUSPENDED = 4, USE_HANDLES = 0x100, RESERVE = 0x2000, COMMIT = 0x3000, READ_WRITE = 4, FOREVER = -1 };

static Process game;
static Startup startup = {sizeof startup, .flags = USE_HANDLES};

static void *call_in_game(const char *function, void *argument) {
    void *result, *address = GetProcAddress(GetModuleHandleA("kernel32.dll"), function);
    Handle thread = CreateRemoteThread(game.process, 0, 0, address, argument, 0, 0);
    WaitForSingleObject(thread, FOREVER);
    GetExitCodeThread(thread, &result);
    return result;
}

int main(void) {
    startup.output = GetStdHandle(-11);
    startup.errors = GetStdHandle(-12);
    if (!CreateProcessA(0, getenv("COMMAND"), 0, 0, 1, SUSPENDED, 0, 0, &startup, &game)) return 100;
    if (getenv("OCCUPY")) VirtualAllocEx(game.process, (void *)0x10000000, 0x10000, RESERVE, READ_WRITE);
    if (getenv("POKE")) {
        char byte, *address = (char *)strtoul(getenv("POKE"), 0, 16);
        unsigned protection;
        VirtualProtectEx(game.process, address, 1, READ_WRITE, &protection);
        ReadProcessMemory(game.process, address, &byte, 1, 0);
        byte = ~byte;
        WriteProcessMemory(game.process, address, &byte, 1, 0);
        VirtualProtectEx(game.process, address, 1, protection, &protection);
    }
    void *bases = fopen("bases.txt", "wb");
    for (char *path = strtok(getenv("LIBRARIES"), ";"); path; path = strtok(0, ";")) {
        void *copy = VirtualAllocEx(game.process, 0, 0x1000, COMMIT, READ_WRITE);
        WriteProcessMemory(game.process, copy, path, strlen(path) + 1, 0);
        void *base = call_in_game("LoadLibraryA", copy);
        if (!base) {
            fprintf(bases, "failed\n");
        } else {
            fprintf(bases, "%X\n", base);
            if (getenv("UNLOAD")) call_in_game("FreeLibrary", base);
        }
    }
    if (getenv("HEXT")) {
        char *rest, *address = (char *)strtoul(getenv("HEXT"), &rest, 16);
        for (unsigned protection; *rest; address++) {
            char byte = strtoul(rest, &rest, 16);
            VirtualProtectEx(game.process, address, 1, READ_WRITE, &protection);
            WriteProcessMemory(game.process, address, &byte, 1, 0);
            VirtualProtectEx(game.process, address, 1, protection, &protection);
        }
    }
    unsigned status;
    ResumeThread(game.thread);
    WaitForSingleObject(game.process, FOREVER);
    GetExitCodeProcess(game.process, &status);
    return status;
}
