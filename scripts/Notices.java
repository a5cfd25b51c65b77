import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/// `Notices FOLDER JAR...` prints the licences that the POMs of some jars in a Maven repository name, and then the
/// licence and notice files inside them, each text once. The folder has the texts that the jars lack.
final class Notices {
  private static final Pattern NOTICE = Pattern.compile("(?i)(.*/)?(LICEN[CS]E|NOTICE|THIRD.PARTY)[^/]*(?<!\\.class)");

  private Notices() {}

  public static void main(String[] args) throws IOException {
    var jars = new TreeMap<String, Path>();
    Path lacking = Path.of(args[0]);
    for (String jar : List.of(args).subList(1, args.length)) {
      jars.put(Path.of(jar).getFileName().toString(), Path.of(jar));
    }
    jars.keySet().removeIf(name -> name.startsWith("millrace-"));
    var texts = new LinkedHashMap<String, List<String>>();
    System.out.println("This archive holds these libraries. The text of the Apache License is in LICENSE.\n");
    for (Map.Entry<String, Path> jar : jars.entrySet()) {
      Path folder = jar.getValue().getParent();
      System.out.println(jar.getKey() + ": " + licences(folder.resolve(folder.getParent().getFileName() + "-" + folder.getFileName() + ".pom")));
      try (var zip = new ZipFile(jar.getValue().toFile())) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          if (!entry.isDirectory() && NOTICE.matcher(entry.getName()).matches()) {
            String text = new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.UTF_8).strip();
            texts.computeIfAbsent(text, _ -> new ArrayList<>()).add(jar.getKey());
          }
        }
      }
    }
    for (String line : Files.readAllLines(lacking.resolve("holders.txt"))) {
      String[] parts = line.split(" ", 3);
      List<String> owners = jars.keySet().stream().filter(name -> name.matches("(" + parts[0] + ").*")).toList();
      if (!owners.isEmpty()) {
        texts.put("Copyright (c) " + parts[2] + "\n\n" + Files.readString(lacking.resolve(parts[1] + ".txt")).strip(), owners);
      }
    }
    texts.forEach((text, owners) -> System.out.println("\n" + "=".repeat(80) + "\n" + String.join(", ", owners) + "\n\n" + text));
  }

  private static String first(String tag, String xml) {
    Matcher element = Pattern.compile("(?s)<" + tag + ">(.*?)</" + tag + ">").matcher(xml);
    return element.find() ? element.group(1).strip() : "";
  }

  private static String licences(Path pom) throws IOException {
    String xml = Files.readString(pom, StandardCharsets.ISO_8859_1);
    List<String> names = Pattern.compile("(?s)<name>(.*?)</name>").matcher(first("licenses", xml)).results().map(name -> name.group(1).strip().replaceAll("\\s+", " ")).toList();
    String parent = first("parent", xml);
    if (!names.isEmpty() || parent.isEmpty()) {
      return names.isEmpty() ? "its POM names no licence" : String.join("; ", names);
    }
    String name = first("artifactId", parent);
    String version = first("version", parent);
    Path relative = Path.of(first("groupId", parent).replace('.', '/'), name, version, name + "-" + version + ".pom");
    Path repository = pom.getParent();
    while (!Files.exists(repository.resolve(relative))) {
      repository = repository.getParent();
    }
    return licences(repository.resolve(relative));
  }
}
