#include <cm/cm.h>

// A CM work-item is a whole hardware thread, which here adds 32 elements at once.
extern "C" _GENX_MAIN_ void vadd(SurfaceIndex a [[type("buffer_t")]], SurfaceIndex b [[type("buffer_t")]],
                                 SurfaceIndex sum [[type("buffer_t")]]) {
    vector<int, 32> left, right;
    unsigned offset = (cm_group_id(0) * cm_local_size(0) + cm_local_id(0)) * 32 * sizeof(int);
    read(a, offset, left);
    read(b, offset, right);
    left += right;
    write(sum, offset, left);
}
