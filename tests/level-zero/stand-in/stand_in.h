// A strict Level Zero driver for tests, which computes on PoCL. ../README.md says what it checks.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <level_zero/ze_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TICKS_PER_SECOND = 12000000,
    MAX_GROUP_SIZE = 512,
    MAX_LOCAL_MEMORY = 65536,
    MAX_FILL_PATTERN = 16,
    MAX_ARGUMENTS = 64,
    MAX_ARGUMENT_SIZE = 1024,
    // Group 0 only copies, so a caller that assumes its ordinal is caught.
    COMPUTE_GROUP = 1,
};

// Ends the process, so that no test can overlook a broken rule.
_Noreturn void misuse(const char *function, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define REQUIRE(condition, ...) ((condition) ? (void)0 : misuse(__func__, __VA_ARGS__))
#define REQUIRE_TYPE(desc, type) REQUIRE((desc) && (desc)->stype == ZE_STRUCTURE_TYPE_##type, "stype is not " #type)
#define REQUIRE_CL(call) do { cl_int code_ = (call); REQUIRE(!code_, "PoCL gave %d for " #call, code_); } while (0)

// The value of a numeric environment variable.
long setting(const char *name, long fallback);

// The first member of every handle. Its memory is never reused, which shows a use after destruction.
typedef struct Object {
    const char *kind;
    struct Object *parent;
    atomic_bool destroyed;
    atomic_int children, in_flight;
} Object;

void *new_object(size_t size, const char *kind, void *parent);
void *live_object(const char *function, void *handle, const char *kind);
void destroy_object(const char *function, Object *object);
#define NEW(Type, parent) ((Type *)new_object(sizeof(Type), #Type, parent))
#define LIVE(Type, handle) ((Type *)live_object(__func__, handle, #Type))
#define DESTROY(Type, handle) destroy_object(__func__, &LIVE(Type, handle)->object)

typedef struct { Object object; } Driver, Device, Context;

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} Pocl;
extern Pocl pocl;
extern atomic_bool device_lost;

typedef struct Allocation {
    Object object;
    // What the caller holds. For device memory it is a range that faults when the host touches it.
    char *address;
    char *storage;
    size_t size;
    struct Allocation *next;
} Allocation;

// The allocation that holds `address`, or null.
Allocation *find_allocation(const void *address);
static inline char *storage_at(const Allocation *a, const void *address) {
    return a->storage + ((const char *)address - a->address);
}

typedef struct {
    Object object;
    cl_mem image;
    ze_image_desc_t desc;
} Image;

typedef struct {
    Object object;
    cl_sampler sampler;
} Sampler;

typedef enum { BY_VALUE, GLOBAL, LOCAL, IMAGE, SAMPLER } ParameterKind;
typedef struct {
    ParameterKind kind;
    // Of a scalar or vector; 0 for a struct.
    size_t size;
    bool written;
} Parameter;

typedef struct {
    const uint32_t *words;
    size_t count;
} Spirv;

// Returns the number of parameters of a kernel, or -1 if the module has none of that name.
int spirv_parameters(Spirv module, const char *kernel, Parameter *parameters);

typedef struct {
    bool set;
    size_t size;
    Object *resource;
    unsigned char bytes[MAX_ARGUMENT_SIZE];
} Argument;

typedef struct {
    size_t group_size[3], offset[3];
    bool indirect;
    Argument arguments[MAX_ARGUMENTS];
} LaunchState;

typedef struct {
    Object object;
    cl_kernel kernel;
    int count;
    Parameter parameters[MAX_ARGUMENTS];
    LaunchState state;
} Kernel;

void launch(const Kernel *kernel, const LaunchState *state, ze_group_count_t groups);

typedef struct {
    Object object;
    atomic_bool signalled;
    bool timed;
    ze_kernel_timestamp_data_t ticks;
} Event;

typedef enum { BARRIER, LAUNCH, COPY, FILL, IMAGE_READ, IMAGE_WRITE } Operation;
typedef struct {
    Operation operation;
    Event *signal;
    // Whatever must outlive an execution of the command.
    Object *uses[MAX_ARGUMENTS + 2];
    int use_count;
    Kernel *kernel;
    LaunchState *state;
    ze_group_count_t groups;
    void *to;
    const void *from;
    size_t size, pattern_size;
    unsigned char pattern[MAX_FILL_PATTERN];
    Image *image;
    size_t origin[3], region[3];
} Command;

typedef struct {
    Object object;
    bool closed;
    Command *commands;
    size_t count;
} List;

// Counts the list, and all that it uses, as in flight (+1) or finished (-1).
void hold_list(List *list, int change);
void execute_list(const List *list);
