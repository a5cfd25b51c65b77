package dev.millrace.train.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.error.PeerException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/// Plays bytes to a worker as if a peer had sent them.
public final class Wire {
  private Wire() {}

  public static byte[] sample() {
    return ByteBuffer.allocate(32)
        .put((byte) 'D')
        .putInt(2)
        .putShort((short) 7)
        .put((byte) 'B')
        .putInt(8)
        .putLong(1)
        .put((byte) 'A')
        .putInt(2)
        .put("no".getBytes(UTF_8))
        .put((byte) 'Z')
        .array();
  }

  public static void listenTo(byte[] input) {
    for (boolean tls : List.of(false, true)) {
      assertThatThrownBy(() ->
              new Handshake("a secret", 0, 2, tls)
                  .answer(new ByteArrayInputStream(input), OutputStream.nullOutputStream()))
          .isInstanceOf(IOException.class);
      assertThatThrownBy(() ->
              new Handshake("a secret", 1, 2, tls)
                  .call(new ByteArrayInputStream(input), OutputStream.nullOutputStream(), 0))
          .isInstanceOfAny(IOException.class, PeerException.class);
    }
    var link =
        new PeerConnection(
            "worker 1",
            new Socket(),
            new Handshake.Link(
                1, new ByteArrayInputStream(input), OutputStream.nullOutputStream()));
    var failed = new AtomicBoolean();
    link.read(Duration.ofSeconds(1), _ -> failed.set(true));
    assertThat(link.left || failed.get()).isTrue();
  }
}
