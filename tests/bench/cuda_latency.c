// What a launch costs on the bare CUDA driver API.
//
//   cuda_latency probes.ptx empty|bump|spin RUNS WARMUP ITERATIONS
//
// An iteration launches the kernel RUNS times on a stream and waits. Prints the median seconds per iteration: between
// two CUDA events for `spin`, and otherwise on the host's clock.
#include <cuda.h>
#include <string.h>

#include "latency.h"

int main(int argc, char **argv) {
    if (argc != 6 || atoi(argv[5]) < 1) {
        fputs("usage: cuda_latency probes.ptx empty|bump|spin RUNS WARMUP ITERATIONS\n", stderr);
        return 2;
    }
    int bump = strcmp(argv[2], "bump") == 0, by_events = strcmp(argv[2], "spin") == 0;
    int runs = atoi(argv[3]), warmup = atoi(argv[4]), iterations = atoi(argv[5]);

    CUcontext context;
    CUmodule module;
    CUfunction function;
    CUstream stream;
    CUevent before, after;
    CUdeviceptr counters;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoad(&module, argv[1]));
    CHECK(cuModuleGetFunction(&function, module, argv[2]));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuEventCreate(&before, 0));
    CHECK(cuEventCreate(&after, 0));
    CHECK(cuMemAlloc(&counters, COUNTERS * sizeof(float)));

    void *arguments[] = {&counters};
    double *samples = calloc(warmup + iterations, sizeof *samples);
    for (int i = 0; i < warmup + iterations; i++) {
        double start = now();
        if (by_events)
            CHECK(cuEventRecord(before, stream));
        for (int run = 0; run < runs; run++)
            CHECK(cuLaunchKernel(function, bump ? COUNTERS / GROUP : 1, 1, 1, bump ? GROUP : 1, 1, 1, 0, stream,
                                 arguments, NULL));
        if (by_events)
            CHECK(cuEventRecord(after, stream));
        CHECK(cuStreamSynchronize(stream));
        samples[i] = now() - start;
        if (by_events) {
            float milliseconds;
            CHECK(cuEventElapsedTime(&milliseconds, before, after));
            samples[i] = milliseconds / 1e3;
        }
    }
    print_median(samples + warmup, iterations);
    free(samples);
    return 0;
}
