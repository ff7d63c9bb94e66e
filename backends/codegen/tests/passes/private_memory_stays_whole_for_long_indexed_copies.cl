// global: 1024
// stage: regions
// has: load <101 x i8>
kernel void k(global uchar *bytes) {
    struct { uchar text[101]; } lines[3] = {{{1}}, {{2}}, {{3}}};
    global uchar *own = bytes + 4 * get_global_id(0);
    lines[own[0] % 3] = lines[own[1] % 3];
    own[2] = lines[own[2] % 3].text[own[3] % 101];
}
