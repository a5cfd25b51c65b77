package dev.millrace.examples;

import dev.millrace.storage.DataFile;
import dev.millrace.testing.Listings;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ApiTest {
  @Test
  void theExportedClassesAreTheListedOnes() throws IOException {
    List<String> packages = Files.readAllLines(Listings.ROOT.resolve("api/packages.txt"));
    var exported = new TreeMap<String, String>();
    for (String module :
        List.of(
            "core",
            "formats/arrow",
            "formats/delta",
            "formats/iceberg",
            "storage/huggingface",
            "formats/image",
            "formats/json",
            "formats/parquet",
            "formats/tokenizer",
            "formats/webdataset",
            "storage/gcs",
            "storage/s3",
            "loader",
            "training/train",
            "training/auto",
            "storage/hadoop",
            "ecosystems/spark",
            "ecosystems/djl")) {
      Path classes = Listings.ROOT.resolve(module + "/target/classes");
      for (DataFile file : DataFile.of(classes).walk()) {
        String name =
            classes
                .relativize(Path.of(file.path()))
                .toString()
                .replace('/', '.')
                .replaceFirst("\\.class$", "");
        if (packages.contains(name.replaceFirst("\\.[^.]*$", "")) && isExported(name)) {
          exported.put(name, file.path());
        }
      }
    }
    var text = new StringWriter();
    java.util.spi.ToolProvider.findFirst("javap")
        .orElseThrow()
        .run(
            new PrintWriter(text),
            new PrintWriter(text),
            Stream.concat(Stream.of("-protected"), exported.values().stream())
                .toArray(String[]::new));
    var lines = new ArrayList<String>();
    for (String type :
        text.toString()
            .replaceAll("\\b(?:[a-z][a-z0-9]*\\.)+(?=[A-Z])", "")
            .split("}\\R", exported.size())) {
      List<String> members =
          type.lines().filter(line -> line.matches(" *(public|protected) .*")).toList();
      lines.add(exported.pollFirstEntry().getKey() + ": " + members.getFirst());
      members.stream().skip(1).sorted().forEach(lines::add);
    }
    Listings.assertCommitted("classes.txt", lines);
  }

  private static boolean isExported(String name) {
    try {
      for (Class<?> type = Class.forName(name, false, ApiTest.class.getClassLoader());
          type != null;
          type = type.getEnclosingClass()) {
        if (!Modifier.isPublic(type.getModifiers())) {
          return false;
        }
      }
      return true;
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }
}
