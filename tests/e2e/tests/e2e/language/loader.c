// Runs a memory image under an emulator, with no C library: reads SIZE bytes from stdin to BASE, makes the calls
// that they start with, and writes them to stdout.

typedef unsigned long word;

struct call {
    void (*entry)(word launch, word arguments, word scratch, word first, word end);
    word launch, arguments, scratch, units;
};

#if defined __x86_64__
enum { READ = 0, WRITE = 1, MAP = 9, EXIT = 60 };
#define REGISTERS(X) X(a, "rdi") X(b, "rsi") X(c, "rdx") X(d, "r10") X(e, "r8") X(f, "r9") X(number, "rax")
#define TRAP "syscall"
#define RESULT number_
#define CLOBBERS "memory", "rcx", "r11"
#else
enum { READ = 63, WRITE = 64, MAP = 222, EXIT = 93 };
#define RESULT a_
#define CLOBBERS "memory"
#ifdef __aarch64__
#define REGISTERS(X) X(a, "x0") X(b, "x1") X(c, "x2") X(d, "x3") X(e, "x4") X(f, "x5") X(number, "x8")
#define TRAP "svc 0"
#else
#define REGISTERS(X) X(a, "a0") X(b, "a1") X(c, "a2") X(d, "a3") X(e, "a4") X(f, "a5") X(number, "a7")
#define TRAP "ecall"
#endif
#endif

static long system_call(word number, word a, word b, word c, word d, word e, word f)
{
#define PLACE(value, name) register word value##_ __asm__(name) = value;
    REGISTERS(PLACE)
    __asm__ volatile(TRAP : "+r"(number_), "+r"(a_) : "r"(b_), "r"(c_), "r"(d_), "r"(e_), "r"(f_) : CLOBBERS);
    return RESULT;
}

static void transfer(word direction, word descriptor)
{
    for (word done = 0; done < SIZE;) {
        long count = system_call(direction, descriptor, BASE + done, SIZE - done, 0, 0, 0);
        if (count <= 0)
            system_call(EXIT, 1, 0, 0, 0, 0, 0);
        done += count;
    }
}

void _start(void)
{
    enum { ANY_ACCESS = 7, PRIVATE_FIXED_ANONYMOUS = 0x32 };
    system_call(MAP, BASE, SIZE, ANY_ACCESS, PRIVATE_FIXED_ANONYMOUS, -1, 0);
    transfer(READ, 0);
    for (struct call *call = (struct call *)BASE; call->entry; call++)
        call->entry(call->launch, call->arguments, call->scratch, 0, call->units);
    transfer(WRITE, 1);
    system_call(EXIT, 0, 0, 0, 0, 0, 0);
}
