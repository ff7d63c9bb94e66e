/* Uses the profiling library as a program written against MLI would. Builds as C and as C++. */
#define _POSIX_C_SOURCE 200809L
#include <mli_prof.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static uint64_t monotonic_usec(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void spin(uint64_t usec)
{
    for (uint64_t start = monotonic_usec(); monotonic_usec() <= start + usec;) {
    }
}

static void check_clock(void)
{
    mli_prof_time start, end;
    uint64_t before = monotonic_usec();
    mli_prof_get_time(&start);
    spin(3000);
    mli_prof_get_time(&end);
    uint64_t interval = mli_prof_time_interval_usec(&start, &end);
    CHECK(interval >= 3000 && interval <= monotonic_usec() - before + 1);
    CHECK(mli_prof_time_interval_usec(&end, &start) == 0);
    CHECK(mli_prof_time_interval_usec(NULL, &end) == MLI_PROF_UNMEASURED);
    printf("time: %s\n", mli_prof_get_time_source());
}

static void check_metric(mli_prof_metric metric, const char *name)
{
    mli_prof_datapoint before = {{7, metric}, {{0}, 0}}, after = before;
    mli_prof_get_metric(metric, &before.measurement);
    spin(100);
    mli_prof_get_metric(metric, &after.measurement);
    mli_prof_get_metric(metric, NULL);

    const char *source = mli_prof_get_metric_source(metric);
    uint64_t first = before.measurement.measurement, second = after.measurement.measurement;
    CHECK((source == NULL) == (second == MLI_PROF_UNMEASURED));
    CHECK(source && metric == MLI_PROF_METRIC_CYCLES ? second > first : second == first);
    CHECK(mli_prof_time_interval_usec(&before.measurement.timestamp, &after.measurement.timestamp) >= 100);
    printf("%s: %s\n", name, source ? source : "unmeasured");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        CHECK(mli_prof_select_device(argv[1]) == NULL);
    if (!mli_prof_get_time_source()) {
        mli_prof_measurement cycles;
        mli_prof_get_metric(MLI_PROF_METRIC_CYCLES, &cycles);
        CHECK(cycles.measurement == MLI_PROF_UNMEASURED);
        puts("no device");
        return 0;
    }
    const char *refusal = mli_prof_select_device("abacus");
    CHECK(refusal && strstr(refusal, "abacus"));

    check_clock();
    check_metric(MLI_PROF_METRIC_CYCLES, "cycles");
    check_metric(MLI_PROF_METRIC_DATA_INBOUND, "inbound");
    check_metric(MLI_PROF_METRIC_DATA_OUTBOUND, "outbound");
    check_metric((mli_prof_metric)3, "unknown");
    return 0;
}
