#include <cm/cm.h>

// Writes the sum of a list's values, and its length. A node is the address of the next one, then a value.
extern "C" _GENX_MAIN_ void walk(svmptr_t address [[type("svmptr_t")]], SurfaceIndex result [[type("buffer_t")]]) {
    vector<long long, 2> node, totals = 0;
    for (; address != 0; address = node(0)) {
        cm_svm_block_read(address, node);
        totals(0) += node(1);
        totals(1) += 1;
    }
    write(result, 0, totals);
}
