<!-- The linter of the FIX venue's sources. Version 13 needs Java 21. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>intent-ledger</groupId>
  <artifactId>checkstyle-jars</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.puppycrawl.tools</groupId>
      <artifactId>checkstyle</artifactId>
      <version>12.3.1</version>
    </dependency>
  </dependencies>
</project>
