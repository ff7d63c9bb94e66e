// What this machine can do at best, on one thread for each available CPU.
//
//   machine bytes FOOTPRINT              bytes per second, over a working set of FOOTPRINT bytes
//   machine float32|float64|int32        operations per second; a multiply-add counts as two
//
// Build with -O2 -march=native -ffp-contract=fast -pthread.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

// The register width, and enough independent chains to hide latency without spilling.
#if defined(__AVX512F__)
enum { WIDTH = 64, CHAINS = 16 };
#elif defined(__AVX__)
enum { WIDTH = 32, CHAINS = 12 };
#else
enum { WIDTH = 16, CHAINS = 12 };
#endif
enum { ROUNDS = 20, STEPS = 200000, HUGE_PAGE = 2 << 20, MAX_THREADS = 1024 };

typedef float floats __attribute__((vector_size(WIDTH)));
typedef double doubles __attribute__((vector_size(WIDTH)));
typedef uint32_t words __attribute__((vector_size(WIDTH)));

// One thread's share of a round. Returns how many bytes or operations that was.
typedef double probe(words *memory, size_t count);

static volatile uint32_t opaque = 1;

#define ARITHMETIC(name, vector, element, step)                                                   \
    static double name(words *memory, size_t count) {                                             \
        (void)count;                                                                              \
        vector chain[CHAINS], operand = (vector){0} + (element)opaque;                            \
        for (int c = 0; c < CHAINS; c++)                                                          \
            chain[c] = operand + (element)c;                                                      \
        for (int i = 0; i < STEPS; i++) {                                                         \
            _Pragma("GCC unroll 16") for (int c = 0; c < CHAINS; c++) chain[c] = step;            \
        }                                                                                         \
        for (int c = 0; c < CHAINS; c++)                                                          \
            *memory ^= (words)chain[c];                                                           \
        return 2.0 * STEPS * CHAINS * (WIDTH / sizeof(element));                                  \
    }

ARITHMETIC(float32, floats, float, chain[c] * operand + operand)
ARITHMETIC(float64, doubles, double, chain[c] * operand + operand)
ARITHMETIC(int32, words, uint32_t, (chain[c] + operand) ^ operand)

static double read_all(words *memory, size_t count) {
    words sum = {0};
    for (size_t i = 0, part = count / 4; i < part; i++)
        sum += memory[i] + memory[part + i] + memory[2 * part + i] + memory[3 * part + i];
    *memory = sum;
    return count * WIDTH;
}

static double copy_half(words *memory, size_t count) {
    memcpy(memory + count / 2, memory, count / 2 * WIDTH);
    return count * WIDTH;
}

static double update_all(words *memory, size_t count) {
    for (size_t i = 0; i < count; i++)
        memory[i] += 1;
    return 2.0 * count * WIDTH;
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static struct {
    probe *run;
    size_t count;
    int threads;
    atomic_int arrivals;
} team;

// Spins, since a wake-up would be a large part of a round.
static void meet(int *meetings) {
    team.arrivals++;
    for (++*meetings; team.arrivals < *meetings * team.threads;)
        sched_yield();
}

static void *work(void *best_rate) {
    size_t size = (team.count * WIDTH / HUGE_PAGE + 1) * HUGE_PAGE;
    words *memory = aligned_alloc(HUGE_PAGE, size);
    if (!memory)
        abort();
    madvise(memory, size, MADV_HUGEPAGE);
    memset(memory, 1, size);
    for (int round = 0, meetings = 0; round < ROUNDS; round++) {
        meet(&meetings);
        double start = now(), amount = team.run(memory, team.count);
        meet(&meetings);
        double rate = amount * team.threads / (now() - start);
        if (rate > *(double *)best_rate)
            *(double *)best_rate = rate;
    }
    opaque = 1 + ((*memory)[0] == 0xdeadbeef);
    free(memory);
    return NULL;
}

// A thread that started a round late saw a short one, so the slowest thread's best rate is the one to trust.
static double measure(probe *run, size_t footprint) {
    static pthread_t threads[MAX_THREADS];
    double rates[MAX_THREADS] = {0};
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    team.run = run, team.threads = CPU_COUNT(&cpus), team.arrivals = 0;
    team.count = footprint / WIDTH / team.threads;
    for (int t = 0; t < team.threads; t++)
        if (pthread_create(&threads[t], NULL, work, &rates[t]))
            abort();
    double slowest = 1e300;
    for (int t = 0; t < team.threads; t++) {
        pthread_join(threads[t], NULL);
        slowest = rates[t] < slowest ? rates[t] : slowest;
    }
    return slowest;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        probe *run;
    } probes[] = {{"bytes", read_all},  {"bytes", copy_half}, {"bytes", update_all},
                  {"float32", float32}, {"float64", float64}, {"int32", int32}};
    double best = 0;
    for (size_t i = 0; argc > 1 && i < sizeof probes / sizeof *probes; i++) {
        if (strcmp(argv[1], probes[i].name) == 0) {
            double rate = measure(probes[i].run, argc > 2 ? strtoull(argv[2], NULL, 10) : 0);
            best = rate > best ? rate : best;
        }
    }
    if (best == 0) {
        fputs("usage: machine bytes FOOTPRINT | float32 | float64 | int32\n", stderr);
        return 2;
    }
    printf("%.6g\n", best);
    return 0;
}
