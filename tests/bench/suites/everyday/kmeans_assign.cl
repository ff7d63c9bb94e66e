// The nearest centroid of each point. Points and centroids are rows of `features` floats.
__kernel void kmeans_assign(__global const float *points, __global const float *centroids, __global int *labels,
                            int count, int clusters, int features)
{
    int p = get_global_id(0);
    if (p < count) {
        int nearest = 0;
        float best = FLT_MAX;
        for (int c = 0; c < clusters; c++) {
            float distance = 0;
            for (int f = 0; f < features; f++) {
                float d = points[p * features + f] - centroids[c * features + f];
                distance += d * d;
            }
            if (distance < best) {
                best = distance;
                nearest = c;
            }
        }
        labels[p] = nearest;
    }
}
