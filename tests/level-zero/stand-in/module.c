// Modules. A zebin carries the SPIR-V that it was made from, which llvm-spirv turns into SPIR for PoCL.
#include "stand_in.h"

#include <elf.h>
#include <unistd.h>

enum { MACHINE_INTEL_GT = 205, PRODUCT_TIGER_LAKE = 29 };

typedef struct {
    unsigned char *data;
    size_t size;
} Bytes;

typedef struct {
    Object object;
    char text[4096];
} BuildLog;

typedef struct {
    Object object;
    Bytes native, spirv;
    // Null for a vector-compute module, which loads but cannot run here.
    cl_program program;
} Module;

static Bytes copy_of(const void *data, size_t size) { return (Bytes){memcpy(malloc(size), data, size), size}; }

// Runs a shell command in a new folder that holds `input` as "in". Returns its "out", empty if there is none.
static Bytes convert(Bytes input, const char *command, BuildLog *log) {
    char folder[] = "/tmp/ze-stand-in-XXXXXX", line[1024];
    REQUIRE(mkdtemp(folder), "cannot make a temporary folder");
    snprintf(line, sizeof line, "%s/in", folder);
    FILE *file = fopen(line, "wb");
    REQUIRE(file && fwrite(input.data, 1, input.size, file) == input.size && !fclose(file), "cannot write %s", line);

    snprintf(line, sizeof line, "cd %s && %s 2>&1", folder, command);
    file = popen(line, "r");
    log->text[fread(log->text, 1, sizeof log->text - 1, file)] = 0;
    pclose(file);

    snprintf(line, sizeof line, "cat %s/out 2>/dev/null; rm -r %s", folder, folder);
    Bytes output = {0};
    file = popen(line, "r");
    while (!feof(file)) {
        output.data = realloc(output.data, output.size + 65536);
        output.size += fread(output.data + output.size, 1, 65536, file);
    }
    pclose(file);
    return output;
}

static Bytes section(Bytes elf, const char *name) {
    const Elf64_Ehdr *header = (const void *)elf.data;
    if (elf.size < sizeof *header || memcmp(elf.data, ELFMAG, SELFMAG) != 0 || header->e_machine != MACHINE_INTEL_GT)
        return (Bytes){0};
    Elf64_Shdr names, entry;
    memcpy(&names, elf.data + header->e_shoff + header->e_shstrndx * sizeof names, sizeof names);
    for (int i = 0; i < header->e_shnum; i++) {
        memcpy(&entry, elf.data + header->e_shoff + i * sizeof entry, sizeof entry);
        if (strcmp((const char *)elf.data + names.sh_offset + entry.sh_name, name) == 0)
            return (Bytes){elf.data + entry.sh_offset, entry.sh_size};
    }
    return (Bytes){0};
}

// The first compatibility note, after its header and the name "IntelGT", is the product family.
static bool is_for_this_device(Bytes zebin) {
    Bytes notes = section(zebin, ".note.intelgt.compat");
    size_t at = sizeof(Elf64_Nhdr) + sizeof "IntelGT";
    return notes.size > at && notes.data[at] == PRODUCT_TIGER_LAKE;
}

static ze_result_t build(Module *module, const ze_module_desc_t *desc, BuildLog *log) {
    module->native = copy_of(desc->pInputModule, desc->inputSize);
    if (desc->format == ZE_MODULE_FORMAT_IL_SPIRV) {
        REQUIRE(desc->inputSize >= 20 && memcmp(desc->pInputModule, "\3\2\43\7", 4) == 0,
                "this is not SPIR-V, and Intel's compiler would exit the process");
        char command[768];
        snprintf(command, sizeof command,
                 "PATH=/usr/bin ocloc compile -file in -spirv_input -device tgllp --format zebin -output out "
                 "-output_no_suffix -options '%s'",
                 desc->pBuildFlags ? desc->pBuildFlags : "");
        module->native = convert(module->native, command, log);
        if (!module->native.size)
            return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    }
    if (!is_for_this_device(module->native))
        return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
    Bytes spirv = section(module->native, ".spv");
    // ocloc keeps none in a zebin that it links from several sources.
    if (!spirv.size)
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    module->spirv = copy_of(spirv.data, spirv.size);
    const char *extension = "SPV_INTEL_vector_compute";
    if (memmem(spirv.data, spirv.size, extension, strlen(extension)))
        return ZE_RESULT_SUCCESS;

    Bytes spir = convert(spirv, "/usr/bin/llvm-spirv-15 -r in -o out", log);
    REQUIRE(spir.size, "llvm-spirv-15 failed: %s", log->text);
    const unsigned char *data = spir.data;
    module->program = clCreateProgramWithBinary(pocl.context, 1, &pocl.device, &spir.size, &data, NULL, NULL);
    free(spir.data);
    if (clBuildProgram(module->program, 1, &pocl.device, "-x spir -spir-std=1.2", NULL, NULL) == CL_SUCCESS)
        return ZE_RESULT_SUCCESS;
    clGetProgramBuildInfo(module->program, pocl.device, CL_PROGRAM_BUILD_LOG, sizeof log->text, log->text, NULL);
    return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
}

ze_result_t zeModuleCreate(ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t *desc,
                           ze_module_handle_t *result, ze_module_build_log_handle_t *log_result) {
    LIVE(Device, device);
    REQUIRE_TYPE(desc, MODULE_DESC);
    REQUIRE(log_result, "the build log was not asked for");
    BuildLog *log = NEW(BuildLog, LIVE(Context, context));
    *log_result = (void *)log;
    Module *module = NEW(Module, context);
    ze_result_t status = build(module, desc, log);
    if (status == ZE_RESULT_SUCCESS)
        *result = (void *)module;
    else
        DESTROY(Module, module);
    return status;
}

ze_result_t zeModuleDestroy(ze_module_handle_t handle) {
    Module *module = LIVE(Module, handle);
    DESTROY(Module, module);
    if (module->program)
        clReleaseProgram(module->program);
    free(module->native.data);
    free(module->spirv.data);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t hand_over(const void *data, size_t size, size_t *room, void *to) {
    if (to) {
        REQUIRE(*room >= size, "room for %zu of %zu bytes", *room, size);
        memcpy(to, data, size);
    }
    *room = size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetNativeBinary(ze_module_handle_t handle, size_t *size, uint8_t *binary) {
    Bytes native = LIVE(Module, handle)->native;
    return hand_over(native.data, native.size, size, binary);
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t handle, size_t *size, char *text) {
    const char *log = LIVE(BuildLog, handle)->text;
    return hand_over(log, strlen(log) + 1, size, text);
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t handle) {
    DESTROY(BuildLog, handle);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelCreate(ze_module_handle_t handle, const ze_kernel_desc_t *desc, ze_kernel_handle_t *result) {
    Module *module = LIVE(Module, handle);
    REQUIRE_TYPE(desc, KERNEL_DESC);
    Kernel *kernel = NEW(Kernel, module);
    Spirv spirv = {(const uint32_t *)module->spirv.data, module->spirv.size / 4};
    kernel->count = spirv_parameters(spirv, desc->pKernelName, kernel->parameters);
    if (kernel->count < 0) {
        DESTROY(Kernel, kernel);
        return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    }
    if (module->program)
        kernel->kernel = clCreateKernel(module->program, desc->pKernelName, NULL);
    *result = (void *)kernel;
    return ZE_RESULT_SUCCESS;
}
