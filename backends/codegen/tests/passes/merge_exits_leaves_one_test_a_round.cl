// global: 1024
// stage: specialised
// has: select i1
// lacks: if.end
kernel void k(global const float *start, global int *rounds, int limit) {
    float x = start[get_global_id(0)];
    int round = 0;
    do {
        if (x > 100)
            break;
        x = x * x + 0.3f;
    } while (++round < limit);
    rounds[get_global_id(0)] = round;
}
