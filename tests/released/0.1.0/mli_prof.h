/* MLI profiling for any kernmux device. Link with -lmli_prof.
 *
 * The functions read one device: the one last selected, else the one that KERNMUX_PROF_DEVICE names, else the CPU.
 * Any thread may call them. Returned strings last as long as the process. */
#ifndef MLI_PROF_H
#define MLI_PROF_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    MLI_PROF_METRIC_CYCLES,       /* cycles of one core; on the CPU, compare only the readings of one thread */
    MLI_PROF_METRIC_DATA_INBOUND, /* bytes that this process has moved into the device's own memory */
    MLI_PROF_METRIC_DATA_OUTBOUND /* bytes that it has moved out */
} mli_prof_metric;

/* Stands for a figure that the device cannot measure. */
#define MLI_PROF_UNMEASURED UINT64_MAX

/* A moment on the device's profiling clock. Only mli_prof_time_interval_usec knows its unit. */
typedef struct mli_prof_time {
    uint64_t ticks;
} mli_prof_time;

/* A running total at one moment. Subtract two to measure what lies between them. */
typedef struct __mli_prof_measurement {
    mli_prof_time timestamp;
    uint64_t measurement;
} mli_prof_measurement;

/* The caller's own number for a kernel, such as its run's index. */
typedef uint32_t mli_prof_kernel_id;

typedef struct __mli_prof_identifier {
    mli_prof_kernel_id kernel;
    mli_prof_metric metric;
} mli_prof_identifier;

/* A measurement and what it pertains to. The caller fills it in. */
typedef struct __mli_prof_datapoint {
    mli_prof_identifier identifier;
    mli_prof_measurement measurement;
} mli_prof_datapoint;

/* Reads a metric. Its value is MLI_PROF_UNMEASURED if the device has no source for it. */
void mli_prof_get_metric(mli_prof_metric metric, mli_prof_measurement *measurement);

/* Reads the clock. */
void mli_prof_get_time(mli_prof_time *time);

/* The whole microseconds from start to end: 0 if end is the earlier, and MLI_PROF_UNMEASURED with no device. */
uint64_t mli_prof_time_interval_usec(mli_prof_time *start, mli_prof_time *end);

/* ---- kernmux's additions ---- */

/* Selects a device, such as "cpu" or "cuda:1"; null selects the default. Returns null on success. Otherwise it returns
 * the cause, and the selection stays as it was. */
const char *mli_prof_select_device(const char *device);

/* The counter behind a metric, for people to read, or null if there is none. */
const char *mli_prof_get_metric_source(mli_prof_metric metric);

/* The same for the clock. */
const char *mli_prof_get_time_source(void);

#ifdef __cplusplus
}
#endif

#endif
