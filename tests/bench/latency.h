// What peer_latency.c and cuda_latency.c share.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNTERS = 256, GROUP = 64 };

#define CHECK(status) check((status), #status, __FILE__, __LINE__)

static void check(int status, const char *what, const char *file, int line) {
    if (status != 0) {
        fprintf(stderr, "%s:%d: %s gave %d\n", file, line, what, status);
        exit(1);
    }
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void print_median(double *samples, int count) {
    qsort(samples, count, sizeof *samples, ascending);
    printf("%.9f\n", samples[count / 2]);
}
