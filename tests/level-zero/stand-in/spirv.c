// Reads kernel parameters from SPIR-V, so that they are a second opinion on the backend's reading of .ze_info.
#include "stand_in.h"

enum {
    HEADER_WORDS = 5,
    OP_ENTRY_POINT = 15,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_IMAGE = 25,
    OP_TYPE_SAMPLER = 26,
    OP_TYPE_POINTER = 32,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    STORAGE_WORKGROUP = 4,
    STORAGE_FUNCTION = 7,
};

static uint32_t opcode(const uint32_t *instruction) { return *instruction & 0xffff; }

#define EACH_INSTRUCTION(i, module) \
    for (const uint32_t *i = (module).words + HEADER_WORDS; i < (module).words + (module).count; i += *i >> 16)

static Parameter parameter_of_type(Spirv module, uint32_t type) {
    EACH_INSTRUCTION(i, module) {
        if (opcode(i) < OP_TYPE_INT || opcode(i) > OP_TYPE_POINTER || i[1] != type)
            continue;
        switch (opcode(i)) {
        case OP_TYPE_INT:
        case OP_TYPE_FLOAT:
            return (Parameter){.kind = BY_VALUE, .size = i[2] / 8};
        case OP_TYPE_VECTOR:
            return (Parameter){.kind = BY_VALUE, .size = parameter_of_type(module, i[2]).size * (i[3] == 3 ? 4 : i[3])};
        case OP_TYPE_IMAGE:
            return (Parameter){.kind = IMAGE, .written = i[9] != 0};
        case OP_TYPE_SAMPLER:
            return (Parameter){.kind = SAMPLER};
        case OP_TYPE_POINTER:
            return (Parameter){.kind = i[2] == STORAGE_FUNCTION ? BY_VALUE : i[2] == STORAGE_WORKGROUP ? LOCAL : GLOBAL};
        }
    }
    return (Parameter){.kind = BY_VALUE};
}

int spirv_parameters(Spirv module, const char *kernel, Parameter *parameters) {
    uint32_t function = 0;
    int count = -1;
    EACH_INSTRUCTION(i, module) {
        if (opcode(i) == OP_ENTRY_POINT && strcmp((const char *)&i[3], kernel) == 0) {
            function = i[2];
        } else if (opcode(i) == OP_FUNCTION && i[2] == function) {
            count = 0;
        } else if (count >= 0) {
            if (opcode(i) != OP_FUNCTION_PARAMETER)
                break;
            REQUIRE(count < MAX_ARGUMENTS, "the stand-in takes %d parameters at most", MAX_ARGUMENTS);
            parameters[count++] = parameter_of_type(module, i[1]);
        }
    }
    return count;
}
