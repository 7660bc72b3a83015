package gdbext;

import java.util.Arrays;

/** A growing list of unboxed integers, which reaches Python as a NumPy array. */
final class Longs {
    long[] values = new long[256];
    int size;

    void add(long value) {
        if (size == values.length) {
            values = Arrays.copyOf(values, 2 * size);
        }
        values[size++] = value;
    }
}
