// Checks what the backend's shim assumes about XRT against XRT's own headers and library.
#include "xrt_calls.h"

#include <xrt/detail/xclbin.h>
#include <xrt/detail/xrt_mem.h>
#include <xrt/experimental/xrt_elf.h>
#include <xrt/experimental/xrt_ext.h>
#include <xrt/experimental/xrt_kernel.h>
#include <xrt/experimental/xrt_module.h>

#include <dlfcn.h>

#include <condition_variable>
#include <cstddef>
#include <cstdio>

namespace ours = kernmux::xrt_calls;

template <typename... Classes>
constexpr bool one_pointer = ((sizeof(Classes) == sizeof(ours::Object) && !std::is_polymorphic_v<Classes>) && ...);

static_assert(one_pointer<xrt::device, xrt::xclbin, xrt::xclbin::kernel, xrt::elf, xrt::elf::kernel, xrt::module,
                          xrt::hw_context, xrt::kernel, xrt::ext::kernel, xrt::bo, xrt::ext::bo, xrt::run, xrt::runlist>);
static_assert(sizeof(xrt::uuid) == sizeof(ours::Uuid) && !std::is_trivially_copy_constructible_v<xrt::uuid>);
static_assert(sizeof(xrt::detail::abi) == sizeof(ours::HeaderVersion));
static_assert(std::is_same_v<xrt::hw_context::qos_type, ours::Qos>);

// A symbol's name does not hold its return type.
template <typename Class> Class &an();
template <typename Expected, typename Actual> constexpr bool is = std::is_same_v<Expected, Actual>;
static_assert(is<xrt::uuid, decltype(an<xrt::device>().register_xclbin(an<xrt::xclbin>()))>);
static_assert(is<std::vector<xrt::xclbin::kernel>, decltype(an<xrt::xclbin>().get_kernels())>);
static_assert(is<std::vector<xrt::elf::kernel>, decltype(an<xrt::elf>().get_kernels())>);
static_assert(is<std::size_t, decltype(an<xrt::xclbin::kernel>().get_num_args())>);
static_assert(is<std::size_t, decltype(an<xrt::elf::kernel>().get_num_args())>);
static_assert(is<std::cv_status, decltype(an<xrt::run>().wait2(ours::Milliseconds()))>);
static_assert(is<std::cv_status, decltype(an<xrt::runlist>().wait(ours::Milliseconds()))>);
static_assert(is<int, decltype(an<xrt::runlist>().poll())>);

static_assert(int(std::cv_status::no_timeout) == 0 && ERT_CMD_STATE_COMPLETED == 4);
static_assert(unsigned(xrt::info::device::bdf) == ours::INFO_BUS_ADDRESS);
static_assert(unsigned(xrt::info::device::name) == ours::INFO_NAME);
static_assert(std::uint8_t(xrt::hw_context::access_mode::shared) == ours::SHARED_CONTEXT);
static_assert(XCL_BO_SYNC_BO_TO_DEVICE == ours::TO_DEVICE && XCL_BO_SYNC_BO_FROM_DEVICE == ours::FROM_DEVICE);
static_assert(XRT_BO_USE_DEBUG == ours::DEBUG_BUFFER);
static_assert(offsetof(axlf, m_header.m_length) == 304 && offsetof(axlf, m_header.uuid) == 416); // src/format.rs

int main()
{
    void *library = dlopen("libxrt_coreutil.so.2", RTLD_NOW);
    if (!library)
        return std::fprintf(stderr, "%s\n", dlerror()), 1;
    int missing = 0;
    auto find = [&](const char *symbol, auto...) {
        if (!dlsym(library, symbol))
            missing++, std::fprintf(stderr, "XRT lacks %s\n", symbol);
    };
#define FIND(name, type, ...) find(__VA_ARGS__);
    KMX_REQUIRED_CALLS(FIND)
    KMX_OPTIONAL_CALLS(FIND)
    return missing != 0;
}
