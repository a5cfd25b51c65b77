package dev.millrace.train.cluster;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.PeerException;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/// Proves to both ends of a new connection that the other has the job's secret, which is never
/// sent.
record Handshake(String secret, int worker, int workers) {
  private static final byte[] GREETING = "\1MILLRACE-WORKER".getBytes(US_ASCII);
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

  private byte[] proof(int from, int to, byte[] first, byte[] second) {
    try {
      var mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256"));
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

  /// Answers a caller, and returns its number. Only later workers call earlier ones.
  int answer(InputStream in, OutputStream out) throws IOException {
    byte[] own = nonce();
    out.write(ByteBuffer.allocate(GREETING.length + NONCE).put(GREETING).put(own).array());
    int caller = ByteBuffer.wrap(read(in, Integer.BYTES)).getInt();
    byte[] theirs = read(in, NONCE);
    if (!MessageDigest.isEqual(read(in, PROOF), proof(caller, worker, own, theirs))
        || caller <= worker
        || caller >= workers) {
      throw new IOException("it lacks the job's secret");
    }
    out.write(proof(worker, caller, own, theirs));
    return caller;
  }

  void call(Socket socket, int callee) throws IOException {
    InputStream in = socket.getInputStream();
    if (!Arrays.equals(read(in, GREETING.length), GREETING)) {
      throw new PeerException(
          "what listens at the address of worker "
              + callee
              + " is no worker of this version of Millrace");
    }
    byte[] theirs = read(in, NONCE);
    byte[] own = nonce();
    socket
        .getOutputStream()
        .write(
            ByteBuffer.allocate(Integer.BYTES + NONCE + PROOF)
                .putInt(worker)
                .put(own)
                .put(proof(worker, callee, theirs, own))
                .array());
    if (!MessageDigest.isEqual(in.readNBytes(PROOF), proof(callee, worker, theirs, own))) {
      throw new PeerException(
          "worker "
              + callee
              + " refused the connection: its secret, or its list of workers, is not this one's");
    }
  }

  @Override
  public String toString() {
    return "worker " + worker + " of " + workers;
  }
}
