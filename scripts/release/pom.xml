<?xml version="1.0" encoding="UTF-8"?>
<!-- A user's project, with a profile for each set of dependencies that ./check tries. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>user</artifactId>
  <version>1</version>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.millrace</groupId> <artifactId>millrace-bom</artifactId> <version>0.3.0</version>
        <type>pom</type> <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <profiles>
    <profile>
      <id>core</id>
      <dependencies>
        <dependency><groupId>dev.millrace</groupId> <artifactId>millrace-core</artifactId></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>train</id>
      <dependencies>
        <dependency><groupId>dev.millrace</groupId> <artifactId>millrace-image</artifactId></dependency>
        <dependency><groupId>dev.millrace</groupId> <artifactId>millrace-train</artifactId></dependency>
        <dependency>
          <groupId>org.tensorflow</groupId> <artifactId>tensorflow-core-native</artifactId> <version>1.1.0</version>
          <classifier>linux-x86_64</classifier>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>cloud</id>
      <dependencies>
        <dependency><groupId>dev.millrace</groupId> <artifactId>millrace-gcs</artifactId></dependency>
        <dependency><groupId>dev.millrace</groupId> <artifactId>millrace-s3</artifactId></dependency>
        <!-- The AWS SDK logs through SLF4J, whose provider is the application's to choose. -->
        <dependency><groupId>org.slf4j</groupId> <artifactId>slf4j-nop</artifactId> <version>2.0.17</version></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>spark-alone</id>
      <dependencies>
        <dependency><groupId>org.apache.spark</groupId> <artifactId>spark-sql_2.13</artifactId> <version>4.3.0</version></dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
