<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>millrace-core</artifactId>
  <description>Datasets, tensors, storage, TFRecord, CSV and text files.</description>

  <properties>
    <!-- Its tests have hot loops. -->
    <test.compiler/>
  </properties>

  <dependencies>
    <dependency>
      <groupId>ch.randelshofer</groupId>
      <artifactId>fastdoubleparser</artifactId>
      <version>2.0.1</version>
    </dependency>
    <dependency>
      <groupId>de.siegmar</groupId>
      <artifactId>fastcsv</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-core-api</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>mutate</id>
      <dependencies>
        <dependency>
          <groupId>org.junit.platform</groupId>
          <artifactId>junit-platform-launcher</artifactId>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <groupId>org.pitest</groupId>
            <artifactId>pitest-maven</artifactId>
            <version>1.30.2</version>
            <dependencies>
              <dependency>
                <groupId>org.pitest</groupId>
                <artifactId>pitest-junit5-plugin</artifactId>
                <version>1.2.3</version>
              </dependency>
            </dependencies>
            <configuration>
              <targetClasses>dev.millrace.engine.*,dev.millrace.operator.*</targetClasses>
              <targetTests>dev.millrace.*</targetTests>
              <!-- Each mutant that survives runs every test that covers it, so the slowest are left out. -->
              <excludedTestClasses>*.MemoryBudgetTest,*.DataFileTest,*.AdviceTest,*.csv.*,*.ExamplesTest,*.InputContextTest,*.TraitsTest,*.StressTest,*.SplitFileTest,*.LargeTablesTest,*.ShortNumbersTest</excludedTestClasses>
              <parseSurefireArgLine>false</parseSurefireArgLine>
              <jvmArgs>-Xmx1g,-XX:TieredStopAtLevel=1,-Dmillrace.indexDir=target/indexes,-Dmillrace.stress=20</jvmArgs>
              <threads>3</threads>
              <timeoutConstant>1000</timeoutConstant>
              <mutators>NEGATE_CONDITIONALS</mutators>
              <outputFormats>HTML,CSV</outputFormats>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
