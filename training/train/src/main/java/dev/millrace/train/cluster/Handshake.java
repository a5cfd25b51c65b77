package dev.millrace.train.cluster;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.PeerException;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/// Proves to both ends of a new connection that the other has the job's secret, which is never
/// sent. If `encrypted`, that happens inside TLS, and the proofs hold only for that session.
record Handshake(String secret, int worker, int workers, boolean encrypted) {
  /// The streams to a worker that has proved itself.
  record Link(int peer, InputStream in, OutputStream out) {}

  private static final byte[] GREETING = "\2MILLRACE-WORKER".getBytes(US_ASCII);
  private static final int NONCE = 16;
  private static final int PROOF = 32;
  private static final SecureRandom RANDOM = new SecureRandom();

  private static byte[] nonce() {
    var nonce = new byte[NONCE];
    RANDOM.nextBytes(nonce);
    return nonce;
  }

  private static byte[] read(InputStream in, int length) throws IOException {
    var bytes = new byte[length];
    new DataInputStream(in).readFully(bytes);
    return bytes;
  }

  private byte[] proof(int from, int to, byte[] first, byte[] second, @Nullable TlsSession tls)
      throws IOException {
    try {
      var mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256"));
      mac.update(tls == null ? new byte[0] : tls.binding());
      return mac.doFinal(
          ByteBuffer.allocate(3 * Integer.BYTES + 2 * NONCE)
              .putInt(from)
              .putInt(to)
              .putInt(workers)
              .put(first)
              .put(second)
              .array());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has HMAC-SHA256", e);
    }
  }

  /// Answers a caller. Only later workers call earlier ones.
  Link answer(InputStream rawIn, OutputStream rawOut) throws IOException {
    // Each end follows its own setting. This byte only lets the caller say why they do not fit.
    rawOut.write(
        ByteBuffer.allocate(GREETING.length + 1)
            .put(GREETING)
            .put((byte) (encrypted ? 1 : 0))
            .array());
    TlsSession tls = encrypted ? new TlsSession(rawIn, rawOut, false) : null;
    InputStream in = tls == null ? rawIn : tls.input();
    OutputStream out = tls == null ? rawOut : tls.output();
    byte[] own = nonce();
    out.write(own);
    int caller = ByteBuffer.wrap(read(in, Integer.BYTES)).getInt();
    byte[] theirs = read(in, NONCE);
    if (!MessageDigest.isEqual(read(in, PROOF), proof(caller, worker, own, theirs, tls))
        || caller <= worker
        || caller >= workers) {
      throw new IOException("it lacks the job's secret");
    }
    out.write(proof(worker, caller, own, theirs, tls));
    return new Link(caller, in, out);
  }

  Link call(InputStream rawIn, OutputStream rawOut, int callee) throws IOException {
    if (!Arrays.equals(read(rawIn, GREETING.length), GREETING)) {
      throw new PeerException(
          "what listens at the address of worker "
              + callee
              + " is no worker of this version of Millrace");
    }
    if ((read(rawIn, 1)[0] != 0) != encrypted) {
      throw new PeerException(
          "worker "
              + callee
              + " has TLS "
              + (encrypted ? "off" : "on")
              + ", and this worker does not; give all the same addresses and the same MILLRACE_WORKER_TLS");
    }
    TlsSession tls = encrypted ? new TlsSession(rawIn, rawOut, true) : null;
    InputStream in = tls == null ? rawIn : tls.input();
    OutputStream out = tls == null ? rawOut : tls.output();
    byte[] theirs = read(in, NONCE);
    byte[] own = nonce();
    out.write(
        ByteBuffer.allocate(Integer.BYTES + NONCE + PROOF)
            .putInt(worker)
            .put(own)
            .put(proof(worker, callee, theirs, own, tls))
            .array());
    try {
      if (MessageDigest.isEqual(read(in, PROOF), proof(callee, worker, theirs, own, tls))) {
        return new Link(callee, in, out);
      }
    } catch (EOFException _) {
      // That is how a worker refuses.
    }
    throw new PeerException(
        "worker "
            + callee
            + " refused the connection: its secret, or its list of workers, is not this one's");
  }

  @Override
  public String toString() {
    return "worker " + worker + " of " + workers;
  }
}
