struct node {
    global const struct node *next;
    long value;
};

// Writes the sum of a list's values, and its length.
kernel void walk(global const struct node *node, global long *result) {
    long sum = 0, length = 0;
    for (; node; node = node->next, length++)
        sum += node->value;
    result[0] = sum;
    result[1] = length;
}
