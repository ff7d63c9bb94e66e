// Softmax of each row, one work-item to a row.
__kernel void softmax(__global const float *logits, __global float *probabilities, const int cols)
{
    const int row = get_global_id(0);
    __global const float *in = logits + row * cols;
    __global float *out = probabilities + row * cols;

    float largest = -INFINITY;
    for (int c = 0; c < cols; ++c)
        largest = fmax(largest, in[c]);
    float sum = 0.0f;
    for (int c = 0; c < cols; ++c) {
        out[c] = exp(in[c] - largest);
        sum += out[c];
    }
    for (int c = 0; c < cols; ++c)
        out[c] /= sum;
}
