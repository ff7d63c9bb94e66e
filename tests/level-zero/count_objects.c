// Stands between the backend and the Level Zero loader, and counts the objects that outlive a context.
// It links to the loader, so the functions that it does not define are found there.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

static atomic_int made, destroyed;

// No function here takes more than seven arguments, and each is an integer or a pointer.
typedef uint32_t Function(void *, void *, void *, void *, void *, void *, void *);

#define COUNT(counter, name, objects)                                                              \
    uint32_t name(void *a, void *b, void *c, void *d, void *e, void *f, void *g) {                 \
        Function *real = (Function *)dlsym(dlopen("libze_loader.so.1", RTLD_NOW), #name);          \
        uint32_t result = real(a, b, c, d, e, f, g);                                               \
        counter += result == 0 ? objects : 0;                                                      \
        return result;                                                                             \
    }
#define PAIR(kind) COUNT(made, ze##kind##Create, 1) COUNT(destroyed, ze##kind##Destroy, 1)

PAIR(CommandQueue) PAIR(CommandList) PAIR(Fence) PAIR(EventPool) PAIR(Event)
PAIR(Kernel) PAIR(Image) PAIR(Sampler)
COUNT(made, zeMemAllocHost, 1) COUNT(made, zeMemAllocDevice, 1) COUNT(made, zeMemAllocShared, 1)
COUNT(destroyed, zeMemFree, 1)
// A module comes with its build log.
COUNT(made, zeModuleCreate, 2) COUNT(destroyed, zeModuleDestroy, 1) COUNT(destroyed, zeModuleBuildLogDestroy, 1)

uint32_t zeContextDestroy(void *context) {
    fprintf(stderr, "Level Zero objects: %d made, %d leaked\n", made, made - destroyed);
    return ((uint32_t(*)(void *))dlsym(dlopen("libze_loader.so.1", RTLD_NOW), __func__))(context);
}
