<!-- The jars that scripts/fix-executor runs. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>intent-ledger</groupId>
  <artifactId>fix-executor-jars</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.quickfixj</groupId>
      <artifactId>quickfixj-examples-executor</artifactId>
      <version>2.3.1</version>
    </dependency>
  </dependencies>
</project>
