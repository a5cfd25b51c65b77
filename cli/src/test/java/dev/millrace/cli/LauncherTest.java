package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.storage.DataFile;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// The launcher's scripts, by themselves. None of these tests starts a client of a cloud.
class LauncherTest {
  @TempDir Path folder;

  private static String switches(String... variables) throws Exception {
    var command = new ArrayList<>(List.of("env", "-i", "PATH=" + System.getenv("PATH")));
    command.addAll(List.of(variables));
    command.addAll(
        List.of(
            "bash",
            "-euc",
            ". \"$0\"; echo $NO_GCE_CHECK $AWS_EC2_METADATA_DISABLED",
            "scripts/launch.sh"));
    return Run.ofProcess(new ProcessBuilder(command).directory(Run.ROOT.toFile()))
        .ok()
        .out()
        .strip();
  }

  @Test
  void aPlatformsVariableLetsItsOwnClientAskForCredentials() throws Exception {
    String[] here = switches().split(" ", -1);
    assertThat(switches("K_SERVICE=a")).isEqualTo("false " + here[1]);
    assertThat(switches("AWS_EXECUTION_ENV=a")).isEqualTo(here[0] + " false");
    assertThat(switches("K_SERVICE=a", "NO_GCE_CHECK=true")).startsWith("true");
  }

  @Test
  void withNoSignOfACloudNeitherClientAsks() throws Exception {
    Files.copy(Run.ROOT.resolve("scripts/launch.sh"), folder.resolve("launch.sh"));
    Files.writeString(folder.resolve("vendor"), "Xen 4.2.amazon\n");
    Files.writeString(
        folder.resolve("clouds.txt"),
        "# a note\n\nNO_GCE_CHECK /absent Google\nNO_GCE_CHECK %1$s Google\nAWS_EC2_METADATA_DISABLED %1$s amazon\n"
            .formatted(folder.resolve("vendor")));
    assertThat(
            Run.ofProcess(
                    List.of(
                        "env",
                        "-i",
                        "bash",
                        "-euc",
                        ". \"$0\"; echo $NO_GCE_CHECK $AWS_EC2_METADATA_DISABLED",
                        folder + "/launch.sh"))
                .ok()
                .out())
        .isEqualTo("true false\n");
  }

  @Test
  void theMavenWrapperWorksWithNoUnzip() throws Exception {
    Path zip = folder.resolve("apache-maven-9-bin.zip");
    try (var out = new ZipOutputStream(Files.newOutputStream(zip))) {
      out.putNextEntry(new ZipEntry("apache-maven-9/bin/mvn"));
      out.write("#!/bin/sh\necho this is Maven\n".getBytes(UTF_8));
    }
    DataFile.of(folder + "/.mvn/wrapper/maven-wrapper.properties")
        .write(
            ("distributionUrl="
                    + zip.toUri()
                    + "\ndistributionSha256Sum="
                    + HexFormat.of()
                        .formatHex(
                            MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(zip)))
                    + "\n")
                .getBytes(UTF_8));
    Files.copy(Run.ROOT.resolve("mvnw"), folder.resolve("mvnw"));
    String tools =
        "mkdir bin; for t in uname tr dirname basename mktemp mkdir rm mv chmod curl sha256sum cut; do ln -s \"$(command -v $t)\" bin; done";
    var builder =
        new ProcessBuilder("sh", "-c", tools + "; PATH=$PWD/bin /bin/sh ./mvnw")
            .directory(folder.toFile());
    builder
        .environment()
        .putAll(
            Map.of(
                "JAVA_HOME", System.getProperty("java.home"), "MAVEN_USER_HOME", folder + "/home"));
    builder.environment().remove("MVNW_REPOURL");
    assertThat(Run.ofProcess(builder).ok().out()).contains("this is Maven");
  }

  @Test
  void anIntelMacReadsAndSaysThatItCannotTrain() throws Exception {
    String jars =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(jar -> !jar.matches(".*tensorflow-core-native-[\\d.]+-.*"))
            .collect(joining(File.pathSeparator));
    List<String> java =
        List.of(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-Dos.name=Mac OS X",
            "-Dos.arch=x86_64",
            "-cp",
            jars,
            Main.class.getName());
    String data = Run.ROOT + "/data/fashion-mnist/test-*";
    assertThat(
            Run.ofProcess(Stream.concat(java.stream(), Stream.of("verify", data)).toList())
                .ok()
                .out())
        .contains(" 0 bad");
    Run.ofProcess(
            Stream.concat(java.stream(), Stream.of("train", data, "--out", folder + "/run"))
                .toList())
        .fails("millrace: training and prediction are unavailable on an Intel Mac");
  }
}
