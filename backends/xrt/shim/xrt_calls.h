// The C++ functions of XRT that the shim calls, declared without XRT's headers.
//
// Each XRT class used here is one std::shared_ptr, and a member function takes `this` as a first
// argument. tests/xrt/layout.cpp checks the sizes and constants against the real headers.
#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <istream>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace kernmux::xrt_calls {

using Object = std::shared_ptr<void>;
using Objects = std::vector<Object>;
using Qos = std::map<std::string, std::uint32_t>;
using Text = std::string;
using Milliseconds = std::chrono::milliseconds;

// The copy constructor makes it come back through a hidden pointer, as xrt::uuid does.
struct Uuid {
    unsigned char bytes[16];
    Uuid(const Uuid &);
};

// xrt::detail::abi. Zeros ask for the oldest behaviour.
struct HeaderVersion {
    unsigned major, minor, code;
};

constexpr unsigned INFO_BUS_ADDRESS = 0, INFO_NAME = 5;
constexpr std::uint8_t SHARED_CONTEXT = 1;
constexpr int TO_DEVICE = 0, FROM_DEVICE = 1;
constexpr int DEBUG_BUFFER = 1;

} // namespace kernmux::xrt_calls

#define KMX_STRING "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#define KMX_MILLISECONDS "RKNSt6chrono8durationIlSt5ratioILl1ELl1000EEEE"

// CALL(name, type, symbol): what every supported release has.
#define KMX_REQUIRED_CALLS(CALL)                                                                                       \
    CALL(open_device, void(Object *, unsigned), "_ZN3xrt6deviceC1Ej")                                                  \
    CALL(register_xclbin, Uuid(Object *, const Object &), "_ZN3xrt6device15register_xclbinERKNS_6xclbinE")             \
    CALL(read_xclbin, void(Object *, const std::vector<char> &), "_ZN3xrt6xclbinC1ERKSt6vectorIcSaIcEE")               \
    CALL(xclbin_kernels, Objects(const Object *), "_ZNK3xrt6xclbin11get_kernelsEv")                                    \
    CALL(xclbin_kernel_name, Text(const Object *), "_ZNK3xrt6xclbin6kernel8get_nameB5cxx11Ev")                         \
    CALL(xclbin_kernel_arguments, std::size_t(const Object *), "_ZNK3xrt6xclbin6kernel12get_num_argsEv")               \
    CALL(xclbin_context, void(Object *, const Object &, const Uuid &, const Qos &),                                    \
         "_ZN3xrt10hw_contextC1ERKNS_6deviceERKNS_4uuidERKSt3mapI" KMX_STRING "jSt4lessISD_ESaISt4pairIKSD_jEEE")      \
    CALL(elf_from_path, void(Object *, const Text &), "_ZN3xrt3elfC1ERK" KMX_STRING)                                   \
    CALL(make_module, void(Object *, const Object &), "_ZN3xrt6moduleC1ERKNS_3elfE")                                   \
    CALL(xclbin_kernel, void(Object *, const Object &, const Text &),                                                  \
         "_ZN3xrt6kernelC1ERKNS_10hw_contextERK" KMX_STRING)                                                           \
    CALL(module_kernel, void(Object *, const Object &, const Object &, const Text &),                                  \
         "_ZN3xrt3ext6kernelC1ERKNS_10hw_contextERKNS_6moduleERK" KMX_STRING)                                          \
    CALL(allocate, void(Object *, const Object &, std::size_t), "_ZN3xrt3ext2boC1ERKNS_6deviceEm")                     \
    CALL(slice, void(Object *, const Object &, std::size_t, std::size_t), "_ZN3xrt2boC1ERKS0_mm")                      \
    CALL(map, void *(Object *), "_ZN3xrt2bo3mapEv")                                                                    \
    CALL(sync, void(Object *, int, std::size_t, std::size_t), "_ZN3xrt2bo4syncE18xclBOSyncDirectionmm")                \
    CALL(make_run, void(Object *, const Object &), "_ZN3xrt3runC1ERKNS_6kernelE")                                      \
    CALL(set_buffer, void(Object *, int, const Object &), "_ZN3xrt3run16set_arg_at_indexEiRKNS_2boE")                  \
    CALL(set_value, void(Object *, int, const void *, std::size_t), "_ZN3xrt3run16set_arg_at_indexEiPKvm")             \
    CALL(start_run, void(Object *), "_ZN3xrt3run5startEv")                                                             \
    CALL(run_state, int(const Object *), "_ZNK3xrt3run5stateEv")                                                       \
    CALL(wait_run, int(const Object *, const Milliseconds &), "_ZNK3xrt3run5wait2E" KMX_MILLISECONDS)

// CALL(name, type, symbol, feature, a release that has it): what only some jobs need.
#define KMX_OPTIONAL_CALLS(CALL)                                                                                       \
    CALL(version_major, unsigned(), "_ZN3xrt7version5majorEv", "its version", "2.25")                                  \
    CALL(version_minor, unsigned(), "_ZN3xrt7version5minorEv", "its version", "2.25")                                  \
    CALL(set_option, void(const Text &, const Text &), "_ZN3xrt3ini3setERK" KMX_STRING "S8_", "options", "2.25")       \
    CALL(count_devices, unsigned(), "_ZN3xrt6system17enumerate_devicesEv", "a device count", "2.25")                   \
    CALL(device_info, std::any(const Object *, unsigned, const HeaderVersion &),                                       \
         "_ZNK3xrt6device12get_info_stdENS_4info6deviceERKNS_6detail3abiE", "device names", "2.25")                    \
    CALL(wrap, void(Object *, const Object &, void *, std::size_t), "_ZN3xrt3ext2boC1ERKNS_6deviceEPvm",               \
         "buffers over user memory", "2.17")                                                                           \
    CALL(debug_buffer, Object(const Object &, std::size_t, int),                                                       \
         "_ZN8xrt_core6bo_int9create_boERKN3xrt10hw_contextEmNS0_8use_typeE", "debug buffers", "2.25")                 \
    CALL(elf_from_stream, void(Object *, std::istream &), "_ZN3xrt3elfC1ERSi", "ELFs from memory", "2.17")             \
    CALL(elf_context, void(Object *, const Object &, const Qos &, std::uint8_t),                                       \
         "_ZN3xrt10hw_contextC1ERKNS_6deviceERKSt3mapI" KMX_STRING "jSt4lessISA_ESaISt4pairIKSA_jEEENS0_11access_modeE", \
         "ELF programs", "2.19")                                                                                       \
    CALL(add_elf, void(Object *, const Object &), "_ZN3xrt10hw_context10add_configERKNS_3elfE", "ELF programs",        \
         "2.19")                                                                                                       \
    CALL(elf_kernel, void(Object *, const Object &, const Text &),                                                     \
         "_ZN3xrt3ext6kernelC1ERKNS_10hw_contextERK" KMX_STRING, "ELF programs", "2.19")                               \
    CALL(elf_kernels, Objects(const Object *), "_ZNK3xrt3elf11get_kernelsEv", "an ELF's kernel list", "2.25")          \
    CALL(elf_kernel_name, Text(const Object *), "_ZNK3xrt3elf6kernel8get_nameB5cxx11Ev", "an ELF's kernel list",       \
         "2.25")                                                                                                       \
    CALL(elf_kernel_arguments, std::size_t(const Object *), "_ZNK3xrt3elf6kernel12get_num_argsEv",                     \
         "an ELF's kernel list", "2.25")                                                                               \
    CALL(set_dtrace, void(Object *, const Text &), "_ZN3xrt3run23set_dtrace_control_fileERK" KMX_STRING, "dtrace",     \
         "2.23")                                                                                                       \
    CALL(make_runlist, void(Object *, const Object &), "_ZN3xrt7runlistC1ERKNS_10hw_contextE", "runlists", "2.17")     \
    CALL(add_run, void(Object *, const Object &), "_ZN3xrt7runlist3addERKNS_3runE", "runlists", "2.17")                \
    CALL(start_runlist, void(Object *), "_ZN3xrt7runlist7executeEv", "runlists", "2.17")                               \
    CALL(wait_runlist, int(const Object *, const Milliseconds &), "_ZNK3xrt7runlist4waitE" KMX_MILLISECONDS,           \
         "runlists", "2.17")                                                                                           \
    CALL(poll_runlist, int(const Object *), "_ZNK3xrt7runlist4pollEv", "polling a runlist", "2.18")
