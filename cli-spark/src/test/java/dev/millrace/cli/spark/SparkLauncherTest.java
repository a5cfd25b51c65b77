package dev.millrace.cli.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SparkLauncherTest {
  private static final List<String> DRIVER =
      List.of(
          "-Xmx2g",
          "--enable-native-access=ALL-UNNAMED",
          "-XX:+UseG1GC",
          "-XX:MaxNewSize=136m",
          "-XX:AOTCache=/a/start.aot");

  @Test
  void theUsersFlagsComeAfterOursAndTheirCollectorReplacesOurs() {
    assertThat(SparkLauncher.executorFlags(DRIVER, "-Da=b"))
        .isEqualTo("--enable-native-access=ALL-UNNAMED -XX:+UseG1GC -XX:MaxNewSize=136m -Da=b");
    assertThat(SparkLauncher.executorFlags(DRIVER, "-XX:+UseParallelGC"))
        .isEqualTo("--enable-native-access=ALL-UNNAMED -XX:+UseParallelGC");
  }
}
