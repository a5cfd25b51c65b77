package dev.millrace.image.transform;

import java.util.Arrays;

/// Resizes with a [Filter], in one direction after the other. It reads a crop where it lies, and
/// mirrors and rounds each row while that is in the cache.
///
/// Mixing rows is cheaper than mixing columns. So rows come first, which leaves fewer for the
/// second step. Only Pillow's bicubic filter needs Pillow's order, since that cuts its overshoot
/// off between the two steps.
record FilteredResize(Filter filter, boolean mirrors, ByteKernels kernels) {
  /// Fills `to`. If that holds bytes, the values are rounded.
  void resize(Canvas from, Canvas to) {
    var columns = new ColumnMixer(from, to.width, filter, mirrors, kernels);
    Filter.Taps rows = filter.taps(from.height, to.height);
    if (filter != Filter.CUBIC || !(from.data instanceof byte[] bytes)) {
      for (int y = 0; y < to.height; y++) {
        mixRows(from, rows, y, columns.row);
        store(columns.mix(), to, y);
      }
      return;
    }
    var narrow =
        new Canvas(
            new byte[Math.multiplyExact(from.height, to.stride)],
            from.height,
            to.width,
            to.channels);
    for (int y = 0; y < from.height; y++) {
      int first = from.origin + y * from.stride;
      Arrays.fill(columns.row, 0);
      kernels.addRows(bytes, first, 1, first, 0, columns.row, 0, from.width * from.channels);
      store(columns.mix(), narrow, y);
    }
    var sum = new float[to.stride];
    for (int y = 0; y < to.height; y++) {
      mixRows(narrow, rows, y, sum);
      store(sum, to, y);
    }
  }

  private void mixRows(Canvas from, Filter.Taps rows, int y, float[] sum) {
    Arrays.fill(sum, 0);
    int count = rows.counts()[y];
    int values = from.width * from.channels;
    for (int k = 0; k < count; k++) {
      int first = from.origin + (rows.firsts()[y] + k) * from.stride;
      float weight = rows.weights()[y * rows.most() + k];
      if (from.data instanceof float[] floats) {
        for (int i = 0; i < values; i++) {
          sum[i] += floats[first + i] * weight;
        }
      } else if (k % 2 == 0) {
        boolean paired = k + 1 < count;
        float next = paired ? rows.weights()[y * rows.most() + k + 1] : 0;
        kernels.addRows(
            (byte[]) from.data,
            first,
            weight,
            paired ? first + from.stride : first,
            next,
            sum,
            0,
            values);
      }
    }
  }

  private void store(float[] row, Canvas to, int y) {
    if (to.data instanceof byte[] bytes) {
      kernels.round(row, 0, bytes, to.origin + y * to.stride, to.stride);
    } else {
      System.arraycopy(row, 0, to.data, to.origin + y * to.stride, to.stride);
    }
  }
}
