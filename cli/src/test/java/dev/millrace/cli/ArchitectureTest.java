package dev.millrace.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses ALL =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.millrace");

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.(**)").should().beFreeOfCycles().check(ALL);
  }

  @Test
  void arrowsPointOneWay() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "..image..",
            "..loader..",
            "..train..",
            "..auto..",
            "..cli..",
            "..gcs..",
            "..s3..",
            "..testing..")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "..image..",
                    "..train..",
                    "..auto..",
                    "..cli..",
                    "..gcs..",
                    "..s3..",
                    "org.tensorflow..",
                    "com.google..",
                    "software.amazon..")
                // Small libraries that come with the tokenizer and with Arrow.
                .and(resideOutsideOfPackages("com.google.gson..", "com.google.flatbuffers..")))
        .check(ALL);
    noClasses()
        .that()
        .resideInAPackage("dev.millrace.image..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.millrace.train..", "..auto..", "..cli..")
        .check(ALL);
    noClasses()
        .that()
        .resideInAPackage("dev.millrace.train..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.millrace.image..", "..auto..", "..cli..")
        .check(ALL);
    noClasses()
        .that()
        .resideInAPackage("..auto..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..cli..", "picocli..")
        .check(ALL);
  }

  /// Image transforms are steps of a dataset, so of that module only the table's package counts.
  @Test
  void noFormatDependsOnTheEngine() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "dev.millrace.format",
            "..format.csv..",
            "..format.text..",
            "..format.tfrecord..",
            "..parquet..",
            "..arrow..",
            "..delta..",
            "..iceberg..",
            "..json..",
            "..webdataset..",
            "..image.format..")
        .or()
        .implement(Table.class)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.millrace.engine..", "dev.millrace.loader..")
        .check(ALL);
  }

  @Test
  void theLoaderKnowsNothingOfItsUsers() {
    noClasses()
        .that()
        .resideInAPackage("dev.millrace.loader..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "dev.millrace.train..",
            "..auto..",
            "..cli..",
            "..python..",
            "..gcs..",
            "..s3..",
            "org.tensorflow..",
            "com.google..",
            "software.amazon..")
        .check(ALL);
  }

  @Test
  void trainingHasThreeLayers() {
    noClasses()
        .that()
        .resideInAPackage("..train.loop..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..engine.graph..", "..engine.keras..", "..engine.layers..", "org.tensorflow..")
        .check(ALL);
    noClasses()
        .that()
        .resideInAnyPackage("..train.engine..", "..train.storage..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..train.loop..")
        .check(ALL);
    noClasses()
        .that()
        .resideInAPackage("..train.storage..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..train.engine..")
        .check(ALL);
  }

  /// Returns the name of the file for each match of `pattern` in the main source.
  private static List<String> filesWith(String pattern) {
    return DataFile.of(
            Run.ROOT
                + "/{core,loader,cli,cli-spark,formats/*,storage/*,training/*,ecosystems/*}/src/main/java/**/*.java")
        .list()
        .stream()
        .flatMap(file ->
            Pattern.compile(pattern)
                .matcher(new String(file.read(), UTF_8))
                .results()
                .map(_ -> file.name()))
        .toList();
  }

  @Test
  void onlyRewritesTestTheClassOfAPlan() {
    assertThat(
            filesWith(
                "(instanceof|case)\\s+\\w+Plan\\b|Plan\\.class|\\(\\w+Plan<[^()]*>\\)\\s*\\w"))
        .containsExactlyInAnyOrder(
            "BatchPlan.java",
            "MapPlan.java",
            "MapPlan.java",
            "RunBatchPlan.java",
            "SequencePlan.java",
            "ShufflePlan.java");
  }

  @Test
  void fewPlacesKnowAParticularFormat() {
    assertThat(
            filesWith(
                "instanceof\\s+(Image|Csv|TfRecord)(Data|Format)\\b|format\\(\\)\\s*\\.name\\(\\)\\s*\\.equals|Formats\\.named\\([\"A-Z]"))
        .hasSizeBetween(1, 5);
  }

  @Test
  void onlyTheStartOfAProcessReachesIntoTheJvm() {
    assertThat(filesWith("jdk\\.internal|privateLookupIn|dup2|System\\.gc\\(|sun\\.misc\\.Unsafe"))
        .containsOnly("QuietStart.java", "JvmSetup.java", "HeapTrimmer.java");
  }

  @Test
  void everySessionOfTensorFlowHasSettings() {
    assertThat(filesWith("new Session\\(\\w+\\)")).isEmpty();
  }

  @Test
  void theCommandsDoNotReachIntoTheEngine() {
    noClasses()
        .that()
        .resideInAPackage("..cli..")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "..engine..",
                    "..loop..",
                    "..operator..",
                    "..columns..",
                    "..bridge..",
                    "org.tensorflow..",
                    "org.apache.spark..")
                .and(resideOutsideOfPackage("dev.millrace.loader.columns")))
        .check(ALL);
  }
}
