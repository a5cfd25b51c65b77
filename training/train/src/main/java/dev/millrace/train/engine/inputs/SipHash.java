package dev.millrace.train.engine.inputs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;

/// SipHash-2-4, as TensorFlow's `StringToHashBucketStrong` computes it. Models hold its results, so
/// it must never change.
final class SipHash {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private SipHash() {}

  /// Returns a number that is not negative.
  static long of(byte[] bytes, int from, int to) {
    // The algorithm's constants. The key is 0.
    long v0 = 0x736f6d6570736575L;
    long v1 = 0x646f72616e646f6dL;
    long v2 = 0x6c7967656e657261L;
    long v3 = 0x7465646279746573L;
    int words = (to - from) / Long.BYTES;
    // Two rounds for each whole word and for the rest, and then twice two with no word.
    for (int step = 0; step < words + 3; step++) {
      int at = from + step * Long.BYTES;
      long word =
          step < words
              ? (long) LONG.get(bytes, at)
              : step == words ? lastWord(bytes, at, to, to - from) : 0;
      v3 ^= word;
      v2 ^= step == words + 1 ? 0xff : 0;
      for (int round = 0; round < 2; round++) {
        v0 += v1;
        v2 += v3;
        v1 = Long.rotateLeft(v1, 13) ^ v0;
        v3 = Long.rotateLeft(v3, 16) ^ v2;
        v0 = Long.rotateLeft(v0, 32) + v3;
        v2 += v1;
        v1 = Long.rotateLeft(v1, 17) ^ v2;
        v3 = Long.rotateLeft(v3, 21) ^ v0;
        v2 = Long.rotateLeft(v2, 32);
      }
      v0 ^= word;
    }
    return Long.remainderUnsigned(v0 ^ v1 ^ v2 ^ v3, Long.MAX_VALUE);
  }

  private static long lastWord(byte[] bytes, int from, int to, long length) {
    long word = length << 56;
    for (int at = from; at < to; at++) {
      word |= (bytes[at] & 0xffL) << ((at - from) * Byte.SIZE);
    }
    return word;
  }

  static long of(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return of(bytes, 0, bytes.length);
  }

  static Operand<TInt64> ops(Ops tf, Operand<TString> texts) {
    return tf.strings.toHashBucketStrong(texts, Long.MAX_VALUE, List.of(0L, 0L));
  }
}
