<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
  "https://checkstyle.org/dtds/configuration_1_3.dtd">
<module name="Checker">
  <module name="FileTabCharacter"/>
  <module name="NewlineAtEndOfFile"/>
  <module name="LineLength">
    <property name="max" value="120"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="UnusedLocalVariable"/>
    <module name="Indentation"/>
    <module name="WhitespaceAround"/>
    <module name="NeedBraces"/>
    <module name="EmptyCatchBlock"/>
    <module name="FallThrough"/>
    <module name="EqualsHashCode"/>
    <module name="StringLiteralEquality"/>
    <module name="MethodLength">
      <property name="max" value="50"/>
    </module>
  </module>
</module>
