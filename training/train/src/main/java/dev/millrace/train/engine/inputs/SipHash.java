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

  // The algorithm's constants. The key is 0.
  private long v0 = 0x736f6d6570736575L;
  private long v1 = 0x646f72616e646f6dL;
  private long v2 = 0x6c7967656e657261L;
  private long v3 = 0x7465646279746573L;

  private SipHash() {}

  /// Returns a number that is not negative.
  static long of(byte[] bytes, int from, int to) {
    var hash = new SipHash();
    int at = from;
    for (; at + Long.BYTES <= to; at += Long.BYTES) {
      hash.absorb((long) LONG.get(bytes, at));
    }
    long last = (long) (to - from) << 56;
    for (int shift = 0; at < to; at++, shift += Byte.SIZE) {
      last |= (bytes[at] & 0xffL) << shift;
    }
    hash.absorb(last);
    hash.v2 ^= 0xff;
    hash.twoRounds();
    hash.twoRounds();
    return Long.remainderUnsigned(hash.v0 ^ hash.v1 ^ hash.v2 ^ hash.v3, Long.MAX_VALUE);
  }

  static long of(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return of(bytes, 0, bytes.length);
  }

  static Operand<TInt64> ops(Ops tf, Operand<TString> texts) {
    return tf.strings.toHashBucketStrong(texts, Long.MAX_VALUE, List.of(0L, 0L));
  }

  private void absorb(long word) {
    v3 ^= word;
    twoRounds();
    v0 ^= word;
  }

  private void twoRounds() {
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
  }
}
