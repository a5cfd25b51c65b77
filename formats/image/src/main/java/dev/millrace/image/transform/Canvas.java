package dev.millrace.image.transform;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.image.decode.Scratch;
import dev.millrace.image.decode.StoredImage;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/// One image while the operations work on it: a rectangle of bytes or of floats. An operation
/// changes it in place if the canvas owns the array.
///
/// Bytes may stand for floats, through a table for each channel. So scaling and normalising cost
/// nothing until the result is written, and the other operations move a quarter as much.
public final class Canvas {
  /// A `byte[]` or a `float[]`. Pixel (y, x) starts at `origin + y * stride + x * channels`.
  Object data;

  int origin;
  int stride;
  int height;
  int width;
  final int channels;
  boolean planar;

  /// The values of black and of white, or NaN where the input was floats of no known range.
  float black;

  float white;

  /// For each channel, the float that each byte stands for. It is null if the data is what it
  /// seems.
  private float @Nullable [][] tone;

  /// Whether `tone` leaves every value as it is.
  private boolean isNeutral;

  private Scratch scratch = new Scratch(false);
  private boolean storedAsIntegers;
  private boolean owned;
  private float @Nullable [] destination;
  private int destinationAt;
  private int destinationSize;

  /// Starts from rows of `byte[]` or `float[]` pixels, which are never changed.
  public Canvas(Object pixels, int height, int width, int channels) {
    this.data = pixels;
    this.channels = channels;
    this.height = height;
    this.width = width;
    this.stride = width * channels;
    this.black = pixels instanceof byte[] ? 0 : Float.NaN;
    this.white = pixels instanceof byte[] ? 255 : Float.NaN;
  }

  /// Starts from an image's stored samples.
  public static Canvas of(StoredImage image) {
    var canvas = new Canvas(image.samples(), image.height(), image.width(), image.channels());
    canvas.black = Float.isNaN(image.white()) ? Float.NaN : 0;
    canvas.white = image.white();
    canvas.storedAsIntegers = image.isInteger();
    return canvas;
  }

  /// Returns whether the image was stored as integers that bytes cannot hold, and so lies in
  /// floats.
  public boolean holdsWideIntegers() {
    return storedAsIntegers && data instanceof float[];
  }

  /// Tells the canvas where its result will go, so that the result can be made there and needs no
  /// copy.
  public void offer(float[] array, int at, int size) {
    destination = array;
    destinationAt = at;
    destinationSize = size;
  }

  /// Lets the canvas keep bytes in arrays that are used again. Its result must be copied out before
  /// `arrays` is closed.
  public void workIn(Scratch arrays) {
    scratch = arrays;
  }

  /// Returns room for so many values of the present type, all of which the caller will write.
  Object roomFor(int size) {
    return data instanceof byte[] ? scratch.take(size) : new float[size];
  }

  /// Returns the present pixels, and gives this canvas room for new float ones of another size.
  Canvas replace(int newHeight, int newWidth) {
    int size = Shape.of(newHeight, newWidth, channels).size();
    if (destination == null || size != destinationSize) {
      return replace(new float[size], 0, newHeight, newWidth);
    }
    Canvas old = replace(destination, destinationAt, newHeight, newWidth);
    destination = null;
    return old;
  }

  Canvas replace(Object array, int at, int newHeight, int newWidth) {
    var old = new Canvas(data, height, width, channels);
    old.origin = origin;
    old.stride = stride;
    data = array;
    origin = at;
    height = newHeight;
    width = newWidth;
    stride = newWidth * channels;
    owned = true;
    return old;
  }

  /// Changes a value of one channel.
  interface ToneChange {
    float of(float value, int channel);
  }

  /// Makes the bytes stand for the floats that `change` gives.
  void changeTone(ToneChange change) {
    var changed = new float[channels][256];
    for (int c = 0; c < channels; c++) {
      for (int level = 0; level < 256; level++) {
        changed[c][level] = change.of(tone == null ? level : tone[c][level], c);
      }
    }
    tone = changed;
    isNeutral = false;
  }

  /// Makes the image floats that are whole levels from 0 to 255, and holds them as bytes.
  void roundToLevels() {
    if (data instanceof float[] floats) {
      var bytes = new byte[size()];
      Simd.kernelsFor(0).round(floats, origin, bytes, 0, bytes.length);
      var _ = replace(bytes, 0, height, width);
    }
    tone = null;
    changeTone((value, _) -> value);
    isNeutral = true;
  }

  /// Gives the data the image's own values. Whole levels stay bytes, and no longer stand for
  /// floats.
  void applyTone() {
    applyToneUnlessLevels();
    tone = null;
  }

  void applyToneUnlessLevels() {
    if (tone != null && !isNeutral) {
      var _ = floats();
    }
  }

  /// Returns the pixels as floats that may be changed, in rows without gaps from [#origin].
  float[] floats() {
    if (!(owned && data instanceof float[] && stride == width * channels)) {
      Canvas old = replace(height, width);
      old.tone = tone;
      tone = null;
      if (old.tone == null) {
        old.scaleInto(this, 1, 0);
      } else {
        old.copyTo(data, origin);
      }
    }
    return (float[]) data;
  }

  /// Writes these pixels, multiplied and shifted, to a float canvas of the same size.
  void scaleInto(Canvas to, float scale, float offset) {
    float[] out = (float[]) to.data;
    // The JIT compiler does not vectorise conversions of bytes, and a table is faster than one by
    // one.
    var table = new float[256];
    for (int value = 0; value < table.length; value++) {
      table[value] = value * scale + offset;
    }
    int count = width * channels;
    for (int y = 0; y < height; y++) {
      int from = origin + y * stride;
      int at = to.origin + y * to.stride;
      if (data instanceof byte[] bytes) {
        for (int i = 0; i < count; i++) {
          out[at + i] = table[bytes[from + i] & 0xff];
        }
      } else {
        float[] floats = (float[]) data;
        for (int i = 0; i < count; i++) {
          out[at + i] = floats[from + i] * scale + offset;
        }
      }
    }
  }

  void readRow(int y, float[] into, int at) {
    int from = origin + y * stride;
    int count = width * channels;
    if (data instanceof byte[] bytes) {
      for (int i = 0; i < count; i++) {
        into[at + i] = bytes[from + i] & 0xff;
      }
    } else {
      System.arraycopy(data, from, into, at, count);
    }
  }

  Object newArray(int size) {
    return data instanceof byte[] ? new byte[size] : new float[size];
  }

  int size() {
    return height * width * channels;
  }

  void crop(int top, int left, int newHeight, int newWidth) {
    if (newHeight > height || newWidth > width) {
      throw new DataException(
          "cannot crop "
              + newHeight
              + " x "
              + newWidth
              + " (height x width) from an image of "
              + height
              + " x "
              + width
              + "; resize or pad it first");
    }
    origin += top * stride + left * channels;
    height = newHeight;
    width = newWidth;
  }

  public DType dtype() {
    return data instanceof byte[] && tone == null ? DType.UINT8 : DType.FLOAT32;
  }

  public Shape shape() {
    return planar ? Shape.of(channels, height, width) : Shape.of(height, width, channels);
  }

  /// Copies the pixels to an array or a `MemorySegment` of their type, unless they were made there.
  ///
  /// @param at the number of the values before them
  @SuppressWarnings("ReferenceEquality")
  public void copyTo(Object target, long at) {
    int count = width * channels;
    float[] row = tone == null ? null : new float[count];
    for (int y = 0; data != target && y < height; y++) {
      if (row != null) {
        lookUp(y, row);
      }
      Object source = row != null ? row : data;
      int from = row != null ? 0 : origin + y * stride;
      long to = at + (long) y * count;
      if (target instanceof MemorySegment memory) {
        ValueLayout type =
            source instanceof byte[] ? ValueLayout.JAVA_BYTE : ValueLayout.JAVA_FLOAT;
        MemorySegment.copy(source, from, memory, type, to * type.byteSize(), count);
      } else {
        System.arraycopy(source, from, target, (int) to, count);
      }
    }
  }

  /// Gives the floats that one stride of the bytes stands for.
  private void lookUp(int y, float[] row) {
    var bytes = (byte[]) data;
    float[][] tables = requireNonNull(tone);
    int from = origin + y * stride;
    if (channels == 3 && !planar) {
      float[] red = tables[0];
      float[] green = tables[1];
      float[] blue = tables[2];
      for (int i = 0; i < row.length; i += 3) {
        row[i] = red[bytes[from + i] & 0xff];
        row[i + 1] = green[bytes[from + i + 1] & 0xff];
        row[i + 2] = blue[bytes[from + i + 2] & 0xff];
      }
    } else if (planar) {
      // A stride is as many rows of the planes as there are channels.
      for (int part = 0; part < channels; part++) {
        float[] table = tables[(y * channels + part) / height];
        for (int i = part * width; i < (part + 1) * width; i++) {
          row[i] = table[bytes[from + i] & 0xff];
        }
      }
    } else {
      for (int i = 0; i < row.length; i++) {
        row[i] = tables[i % channels][bytes[from + i] & 0xff];
      }
    }
  }

  public Tensor toTensor() {
    Object array = data;
    if (tone != null || java.lang.reflect.Array.getLength(data) != size()) {
      array = dtype().newArray(size());
      copyTo(array, 0);
    }
    return dtype().wrap(array, shape());
  }
}
