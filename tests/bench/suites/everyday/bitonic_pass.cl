// One compare-and-swap pass of a bitonic sort, in place.
__kernel void bitonic_pass(__global uint *keys, const uint distance, const uint run)
{
    uint i = get_global_id(0);
    uint partner = i ^ distance;
    if (partner > i) {
        uint mine = keys[i], theirs = keys[partner];
        bool ascending = (i & run) == 0;
        if ((mine > theirs) == ascending) {
            keys[i] = theirs;
            keys[partner] = mine;
        }
    }
}
