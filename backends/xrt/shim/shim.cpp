// A C interface to XRT's C++ one. XRT reports errors by exception, which Rust cannot catch, and its
// own C interface has no contexts, ELFs or runlists. src/driver/ffi.rs declares these functions.
//
// Every function returns a Status. After a failure, kmx_xrt_failure describes it on the same thread.
// A function that makes an object stores it in `*out`, for kmx_xrt_release to free.
#include "xrt_calls.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace {

using namespace kernmux::xrt_calls;

enum Status : int { OK, FAILED, NOT_FOUND, TOO_OLD };

struct TooOld : std::runtime_error {
    using runtime_error::runtime_error;
};

struct NotFound : std::runtime_error {
    using runtime_error::runtime_error;
};

// A function that this XRT may lack. Calling a missing one says which release has it.
template <typename Type> struct Optional {
    const char *feature, *release;
    Type *address;

    explicit operator bool() const { return address != nullptr; }

    template <typename... Arguments> decltype(auto) operator()(Arguments &&...arguments) const
    {
        if (!address)
            throw TooOld(Text(feature) + ", which XRT " + release + " has");
        return address(std::forward<Arguments>(arguments)...);
    }
};

template <typename Type> using Required = Type *;

struct {
#define DECLARE(name, type, symbol) Required<type> name = nullptr;
    KMX_REQUIRED_CALLS(DECLARE)
#undef DECLARE
#define DECLARE(name, type, symbol, feature, release) Optional<type> name{feature, release, nullptr};
    KMX_OPTIONAL_CALLS(DECLARE)
#undef DECLARE
} xrt;

thread_local Text failure_text;
thread_local int failure_errno;

int fail(Status status, const char *text, int number = 0) noexcept
{
    try {
        failure_text = text;
    } catch (const std::bad_alloc &) {
        failure_text.clear();
    }
    failure_errno = number < 0 ? -number : number;
    return status;
}

template <typename Body> int guarded(Body body) noexcept
{
    try {
        body();
        return OK;
    } catch (const TooOld &error) {
        return fail(TOO_OLD, error.what());
    } catch (const NotFound &error) {
        return fail(NOT_FOUND, error.what());
    } catch (const std::system_error &error) {
        return fail(FAILED, error.what(), error.code().value());
    } catch (const std::bad_alloc &error) {
        return fail(FAILED, error.what(), ENOMEM);
    } catch (const std::exception &error) {
        return fail(FAILED, error.what());
    } catch (...) {
        return fail(FAILED, "an exception of unknown type");
    }
}

// Runs one of XRT's constructors. If it throws there is no object, so the storage starts raw.
template <typename Constructor, typename... Arguments> Object construct(Constructor &constructor, Arguments &&...arguments)
{
    alignas(Object) unsigned char storage[sizeof(Object)];
    Object *made = reinterpret_cast<Object *>(storage);
    constructor(made, std::forward<Arguments>(arguments)...);
    Object result = std::move(*made);
    made->~Object();
    return result;
}

template <typename Maker> int make(Object **out, Maker maker) noexcept
{
    return guarded([&] { *out = new Object(maker()); });
}

struct Setting {
    const char *key;
    std::uint32_t value;
};

Qos to_qos(const Setting *settings, std::size_t count)
{
    Qos qos;
    for (std::size_t i = 0; i < count; i++)
        qos[settings[i].key] = settings[i].value;
    return qos;
}

// XRT 2.16 reads an ELF only from a path.
Object elf_through_memfd(const char *bytes, std::size_t size)
{
    struct File {
        int fd = memfd_create("kernmux-elf", MFD_CLOEXEC);
        ~File() { close(fd); }
    } file;
    if (file.fd < 0 || write(file.fd, bytes, size) != static_cast<ssize_t>(size))
        throw std::system_error(errno, std::generic_category(), "cannot copy the ELF for XRT");
    return construct(xrt.elf_from_path, "/proc/self/fd/" + std::to_string(file.fd));
}

using TextSink = void(void *context, const char *text, std::size_t number);

} // namespace

extern "C" {

const char *kmx_xrt_failure(int *number)
{
    *number = failure_errno;
    return failure_text.c_str();
}

// Not thread-safe. A library that is accepted is never unloaded.
int kmx_xrt_load(const char *path)
{
    return guarded([&] {
        void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            throw NotFound(dlerror());
#define RESOLVE(name, type, symbol)                                                                                    \
    if (!(xrt.name = reinterpret_cast<Required<type>>(dlsym(library, symbol))))                                        \
        throw TooOld(symbol);
        KMX_REQUIRED_CALLS(RESOLVE)
#undef RESOLVE
#define RESOLVE(name, type, symbol, feature, release)                                                                  \
    xrt.name.address = reinterpret_cast<Required<type>>(dlsym(library, symbol));
        KMX_OPTIONAL_CALLS(RESOLVE)
#undef RESOLVE
    });
}

void kmx_xrt_release(Object *object) { delete object; }

int kmx_xrt_version(unsigned *major, unsigned *minor)
{
    return guarded([&] { *major = xrt.version_major(), *minor = xrt.version_minor(); });
}

// Works only before XRT has read its settings.
int kmx_xrt_set_verbosity(unsigned level)
{
    return guarded([&] { xrt.set_option("Runtime.verbosity", std::to_string(level)); });
}

// ---- Devices ----

int kmx_xrt_count_devices(unsigned *count)
{
    return guarded([&] { *count = xrt.count_devices(); });
}

int kmx_xrt_open_device(unsigned index, Object **out)
{
    return make(out, [&] { return construct(xrt.open_device, index); });
}

int kmx_xrt_device_text(const Object *device, bool bus_address, TextSink *sink, void *context)
{
    return guarded([&] {
        std::any value = xrt.device_info(device, bus_address ? INFO_BUS_ADDRESS : INFO_NAME, HeaderVersion{});
        sink(context, std::any_cast<const Text &>(value).c_str(), 0);
    });
}

// ---- Programs and contexts ----

int kmx_xrt_read_xclbin(const char *bytes, std::size_t size, Object **out)
{
    return make(out, [&] { return construct(xrt.read_xclbin, std::vector<char>(bytes, bytes + size)); });
}

int kmx_xrt_read_elf(const char *bytes, std::size_t size, Object **out)
{
    return make(out, [&] {
        if (!xrt.elf_from_stream)
            return elf_through_memfd(bytes, size);
        std::istringstream stream(Text(bytes, size));
        return construct(xrt.elf_from_stream, stream);
    });
}

// Gives `sink` each kernel's name and number of arguments.
int kmx_xrt_xclbin_kernels(const Object *xclbin, TextSink *sink, void *context)
{
    return guarded([&] {
        for (const Object &kernel : xrt.xclbin_kernels(xclbin))
            sink(context, xrt.xclbin_kernel_name(&kernel).c_str(), xrt.xclbin_kernel_arguments(&kernel));
    });
}

int kmx_xrt_elf_kernels(const Object *elf, TextSink *sink, void *context)
{
    return guarded([&] {
        for (const Object &kernel : xrt.elf_kernels(elf))
            sink(context, xrt.elf_kernel_name(&kernel).c_str(), xrt.elf_kernel_arguments(&kernel));
    });
}

int kmx_xrt_xclbin_context(Object *device, const Object *xclbin, const Setting *qos, std::size_t count, Object **out)
{
    return make(out, [&] {
        return construct(xrt.xclbin_context, *device, xrt.register_xclbin(device, *xclbin), to_qos(qos, count));
    });
}

int kmx_xrt_elf_context(const Object *device, const Setting *qos, std::size_t count, Object **out)
{
    return make(out, [&] { return construct(xrt.elf_context, *device, to_qos(qos, count), SHARED_CONTEXT); });
}

int kmx_xrt_add_elf(Object *context, const Object *elf)
{
    return guarded([&] { xrt.add_elf(context, *elf); });
}

// ---- Kernels ----

int kmx_xrt_xclbin_kernel(const Object *context, const char *name, Object **out)
{
    return make(out, [&] { return construct(xrt.xclbin_kernel, *context, Text(name)); });
}

int kmx_xrt_elf_kernel(const Object *context, const char *name, Object **out)
{
    return make(out, [&] { return construct(xrt.elf_kernel, *context, Text(name)); });
}

int kmx_xrt_control_code_kernel(const Object *context, const Object *elf, const char *name, Object **out)
{
    return make(out, [&] { return construct(xrt.module_kernel, *context, construct(xrt.make_module, *elf), Text(name)); });
}

// ---- Buffers ----

int kmx_xrt_allocate(const Object *device, std::size_t size, Object **out)
{
    return make(out, [&] { return construct(xrt.allocate, *device, size); });
}

int kmx_xrt_wrap(const Object *device, void *memory, std::size_t size, Object **out)
{
    return make(out, [&] { return construct(xrt.wrap, *device, memory, size); });
}

int kmx_xrt_debug_buffer(const Object *context, std::size_t size, Object **out)
{
    return make(out, [&] { return xrt.debug_buffer(*context, size, DEBUG_BUFFER); });
}

int kmx_xrt_slice(const Object *parent, std::size_t offset, std::size_t size, Object **out)
{
    return make(out, [&] { return construct(xrt.slice, *parent, size, offset); });
}

int kmx_xrt_map(Object *buffer, void **address)
{
    return guarded([&] { *address = xrt.map(buffer); });
}

int kmx_xrt_sync(Object *buffer, bool to_device, std::size_t offset, std::size_t size)
{
    return guarded([&] { xrt.sync(buffer, to_device ? TO_DEVICE : FROM_DEVICE, size, offset); });
}

// ---- Runs. A wait of 0 ms has no limit. ----

int kmx_xrt_make_run(const Object *kernel, Object **out)
{
    return make(out, [&] { return construct(xrt.make_run, *kernel); });
}

int kmx_xrt_set_buffer(Object *run, int index, const Object *buffer)
{
    return guarded([&] { xrt.set_buffer(run, index, *buffer); });
}

int kmx_xrt_set_value(Object *run, int index, const void *bytes, std::size_t size)
{
    return guarded([&] { xrt.set_value(run, index, bytes, size); });
}

int kmx_xrt_set_dtrace(Object *run, const char *path)
{
    return guarded([&] { xrt.set_dtrace(run, Text(path)); });
}

int kmx_xrt_start_run(Object *run)
{
    return guarded([&] { xrt.start_run(run); });
}

int kmx_xrt_run_state(const Object *run, int *state)
{
    return guarded([&] { *state = xrt.run_state(run); });
}

int kmx_xrt_wait_run(const Object *run, std::int64_t milliseconds, bool *finished)
{
    return guarded([&] { *finished = xrt.wait_run(run, Milliseconds(milliseconds)) == 0; });
}

// ---- Runlists ----

int kmx_xrt_make_runlist(const Object *context, Object **out)
{
    return make(out, [&] { return construct(xrt.make_runlist, *context); });
}

int kmx_xrt_add_run(Object *runlist, const Object *run)
{
    return guarded([&] { xrt.add_run(runlist, *run); });
}

int kmx_xrt_start_runlist(Object *runlist)
{
    return guarded([&] { xrt.start_runlist(runlist); });
}

int kmx_xrt_poll_runlist(const Object *runlist, bool *finished)
{
    return guarded([&] { *finished = xrt.poll_runlist(runlist) != 0; });
}

int kmx_xrt_wait_runlist(const Object *runlist, std::int64_t milliseconds, bool *finished)
{
    return guarded([&] { *finished = xrt.wait_runlist(runlist, Milliseconds(milliseconds)) == 0; });
}

} // extern "C"
