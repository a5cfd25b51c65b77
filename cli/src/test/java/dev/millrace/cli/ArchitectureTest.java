package dev.millrace.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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
            "..image..", "..train..", "..cli..", "..gcs..", "..s3..", "..testing..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..image..",
            "..train..",
            "..cli..",
            "..gcs..",
            "..s3..",
            "org.tensorflow..",
            "com.google..",
            "software.amazon..")
        .check(ALL);
    noClasses()
        .that()
        .resideInAPackage("dev.millrace.image..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.millrace.train..", "..cli..")
        .check(ALL);
    noClasses()
        .that()
        .resideInAPackage("dev.millrace.train..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.millrace.image..", "..cli..")
        .check(ALL);
  }

  @Test
  void theCommandsDoNotReachIntoTheEngine() {
    noClasses()
        .that()
        .resideInAPackage("..cli..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "..engine..",
            "..operator..",
            "..columns..",
            "..bridge..",
            "org.tensorflow..",
            "org.apache.spark..")
        .check(ALL);
  }
}
