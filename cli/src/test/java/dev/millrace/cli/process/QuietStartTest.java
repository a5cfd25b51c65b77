package dev.millrace.cli.process;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class QuietStartTest {
  @Test
  void theLaunchersFlagsLetTheVectorApiBeLoaded() throws ClassNotFoundException {
    QuietStart.loadVectorApi();
    assertThat(Class.forName("jdk.incubator.vector.ByteVector").getModule().getName())
        .isEqualTo("jdk.incubator.vector");
  }
}
