package dev.millrace.tensor;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// The lengths of a tensor's dimensions. A scalar has none.
public final class Shape {
  static final Shape SCALAR = new Shape(new int[0]);

  private final int[] dims;
  private final int size;

  private Shape(int[] dims) {
    long product = 1;
    for (int dim : dims) {
      product *= dim;
      if (dim < 0 || product > Integer.MAX_VALUE - 8) {
        throw new IllegalArgumentException(
            "the shape "
                + Arrays.toString(dims)
                + (dim < 0
                    ? " has a negative dimension"
                    : " has more values than one tensor can hold"));
      }
    }
    this.dims = dims;
    this.size = (int) product;
  }

  /// Returns the shape with these dimensions.
  public static Shape of(int... dims) {
    return dims.length == 0 ? SCALAR : new Shape(dims.clone());
  }

  /// Returns the number of dimensions.
  public int rank() {
    return dims.length;
  }

  /// Returns the length of one dimension.
  public int dim(int axis) {
    if (axis < 0 || axis >= dims.length) {
      throw new IndexOutOfBoundsException("the shape " + this + " has no axis " + axis);
    }
    return dims[axis];
  }

  /// Returns the number of values: the product of the dimensions.
  public int size() {
    return size;
  }

  /// Returns a copy of the dimensions.
  public int[] toArray() {
    return dims.clone();
  }

  /// Returns this shape behind a new first dimension.
  public Shape prepend(int dim) {
    var longer = new int[dims.length + 1];
    longer[0] = dim;
    System.arraycopy(dims, 0, longer, 1, dims.length);
    return new Shape(longer);
  }

  /// Returns this shape without its first dimension.
  public Shape tail() {
    if (dims.length == 0) {
      throw new IllegalStateException("a scalar has no first dimension");
    }
    return dims.length == 1 ? SCALAR : new Shape(Arrays.copyOfRange(dims, 1, dims.length));
  }

  int flatten(int[] index) {
    if (index.length != dims.length) {
      throw new IllegalArgumentException(
          "the index " + Arrays.toString(index) + " does not fit the shape " + this);
    }
    int flat = 0;
    for (int axis = 0; axis < dims.length; axis++) {
      flat = flat * dims[axis] + Objects.checkIndex(index[axis], dims[axis]);
    }
    return flat;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other == this || (other instanceof Shape shape && Arrays.equals(dims, shape.dims));
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(dims);
  }

  @Override
  public String toString() {
    return Arrays.toString(dims);
  }
}
