/* Preloaded into the kernel compiler, it makes any use of a deleted instruction, function or block fault at once.
 * Each gets a page that is taken away when it is deleted. Otherwise such a use mostly works, and crashes by chance. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA_BYTES (1ull << 38)
#define ARENA_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
/* Each may cost two mappings, and Linux gives a process 65,530. */
#define MOST_GUARDED 30000

/* The forms of llvm::User::operator new, which makes instructions, functions and globals. */
static struct { const char *symbol; uintptr_t start, size; } makers[] = {
    {.symbol = "_ZN4llvm4UsernwEmNS0_26HungOffOperandsAllocMarkerE"},
    {.symbol = "_ZN4llvm4UsernwEmNS0_28IntrusiveOperandsAllocMarkerE"},
    {.symbol = "_ZN4llvm4UsernwEmNS0_41IntrusiveOperandsAndDescriptorAllocMarkerE"},
};
#define MAKERS (sizeof makers / sizeof *makers)

static char *arena;
static size_t page, block_size;
static atomic_size_t used, guarded;
static _Thread_local size_t last_size;

__attribute__((constructor)) static void start(void) {
    unsetenv("LD_PRELOAD"); /* Not for clang or the linker. */
    page = getpagesize();
    arena = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, ARENA_FLAGS, -1, 0);
    if (arena == MAP_FAILED) abort();
    madvise(arena, ARENA_BYTES, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < MAKERS; at++) {
        void *maker = dlsym(RTLD_NEXT, makers[at].symbol);
        Dl_info unused;
        ElfW(Sym) *entry;
        if (!dladdr1(maker, &unused, (void **)&entry, RTLD_DL_SYMENT)) abort();
        makers[at].start = (uintptr_t)maker, makers[at].size = entry->st_size;
    }
}

/* Blocks have no allocator of their own, so they are known by their size. */
void *LLVMContextCreate(void) {
    void *(*create_context)(void) = dlsym(RTLD_NEXT, "LLVMContextCreate");
    void *(*create_block)(void *, const char *) = dlsym(RTLD_NEXT, "LLVMCreateBasicBlockInContext");
    void *context = create_context();
    create_block(context, "");
    block_size = last_size;
    return context;
}

static bool is_maker(uintptr_t caller) {
    for (size_t at = 0; at < MAKERS; at++)
        if (caller - makers[at].start < makers[at].size) return true;
    return false;
}

void *cxx_new(size_t size) __asm__("_Znwm");
void *cxx_new(size_t size) {
    last_size = size;
    bool is_handle = is_maker((uintptr_t)__builtin_return_address(0)) || size == block_size;
    if (!is_handle || size >= page || guarded >= MOST_GUARDED || used >= ARENA_BYTES / 2) return malloc(size);
    guarded++;
    return arena + atomic_fetch_add(&used, page);
}

void cxx_delete(void *object) __asm__("_ZdlPv");
void cxx_delete(void *object) {
    if ((uintptr_t)object - (uintptr_t)arena >= used) {
        free(object);
    } else if (mmap(object, page, PROT_NONE, ARENA_FLAGS | MAP_FIXED, -1, 0) != MAP_FAILED) {
        guarded--;
    }
}

void cxx_delete_sized(void *object, size_t size) __asm__("_ZdlPvm");
void cxx_delete_sized(void *object, size_t size) { cxx_delete(object); }
