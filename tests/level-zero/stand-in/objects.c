// Handles and their lifetimes.
#include "stand_in.h"

#include <stdarg.h>

void misuse(const char *function, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "Level Zero stand-in: %s: ", function);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

long setting(const char *name, long fallback) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 0) : fallback;
}

void *new_object(size_t size, const char *kind, void *parent) {
    Object *object = calloc(1, size);
    object->kind = kind;
    object->parent = parent;
    if (parent)
        object->parent->children++;
    return object;
}

void *live_object(const char *function, void *handle, const char *kind) {
    Object *object = handle;
    if (!object)
        misuse(function, "the %s is null", kind);
    if (strcmp(object->kind, kind) != 0)
        misuse(function, "got a %s for a %s", object->kind, kind);
    if (object->destroyed)
        misuse(function, "the %s was destroyed", kind);
    return object;
}

void destroy_object(const char *function, Object *object) {
    if (object->children)
        misuse(function, "%d objects made from the %s are still alive", object->children, object->kind);
    if (object->in_flight)
        misuse(function, "the %s is in use by the device", object->kind);
    object->destroyed = true;
    if (object->parent)
        object->parent->children--;
}
