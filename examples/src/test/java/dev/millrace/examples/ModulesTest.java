package dev.millrace.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.testing.Listings;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.spi.ToolProvider;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Automatic modules are compiled on the class path, so the compiler does not check their access.
class ModulesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "formats/arrow",
        "formats/delta",
        "formats/iceberg",
        "storage/huggingface",
        "formats/codecs",
        "formats/json",
        "formats/parquet",
        "formats/tokenizer",
        "formats/webdataset",
        "storage/gcs",
        "storage/hadoop",
        "storage/s3",
        "ecosystems/djl",
        "ecosystems/spark"
      })
  void anAutomaticModuleUsesOnlyPackagesThatAreExportedToIt(String folder) {
    String name = "dev.millrace." + Path.of(folder).getFileName();
    Set<String> hidden = new HashSet<>();
    for (String explicit :
        List.of("core", "formats/image", "loader", "training/train", "training/auto")) {
      for (ModuleReference module : ModuleFinder.of(classesOf(explicit)).findAll()) {
        hidden.addAll(module.descriptor().packages());
        module.descriptor().exports().stream()
            .filter(export -> !export.isQualified() || export.targets().contains(name))
            .forEach(export -> hidden.remove(export.source()));
      }
    }
    List<String> used = packagesUsedBy(folder);
    assertTrue(used.stream().anyMatch(usedName -> usedName.startsWith("dev.millrace")));
    assertFalse(hidden.isEmpty());
    assertEquals(List.of(), used.stream().filter(hidden::contains).toList());
  }

  /// Returns the right sides of the lines `user -> used` that `jdeps` prints.
  private static List<String> packagesUsedBy(String folder) {
    var report = new StringWriter();
    var out = new PrintWriter(report);
    ToolProvider.findFirst("jdeps").orElseThrow().run(out, out, classesOf(folder).toString());
    return report
        .toString()
        .lines()
        .filter(line -> line.startsWith(" "))
        .map(line -> line.strip().split(" +", -1)[2])
        .toList();
  }

  private static Path classesOf(String folder) {
    return Listings.ROOT.resolve(folder + "/target/classes");
  }
}
