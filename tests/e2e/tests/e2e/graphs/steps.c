// CPU functions for the tests of mixed graphs.

#include <kernmux.h>
#include <string.h>

// out[i] = in[i] + amount, over the length of `out`.
KernmuxStatus add(const KernmuxFunctionArgument *arguments, size_t count, KernmuxSink error) {
    (void)error;
    if (count != 3 || arguments[2].kind != KERNMUX_ARGUMENT_KIND_VALUE || arguments[2].size != sizeof(int32_t))
        return KERNMUX_STATUS_INVALID_VALUE;
    const int32_t *in = (const int32_t *)arguments[0].data;
    int32_t *out = (int32_t *)arguments[1].data;
    for (uint64_t i = 0; i < arguments[1].size / sizeof *out; i++)
        out[i] = in[i] + *(const int32_t *)arguments[2].data;
    return KERNMUX_STATUS_OK;
}

// Fails with its argument as the cause.
KernmuxStatus complain(const KernmuxFunctionArgument *arguments, size_t count, KernmuxSink error) {
    (void)count;
    error.write(error.context, (KernmuxBytes){arguments[0].data, strlen((const char *)arguments[0].data)});
    return KERNMUX_STATUS_FAILED;
}
