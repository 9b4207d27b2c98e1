<project default="run">
  <target name="run">
    <mkdir dir="classes"/>
    <javac srcdir="." destdir="classes" includeantruntime="false" fork="true"/>
    <jar destfile="hello.jar" basedir="classes"><manifest><attribute name="Main-Class" value="Hello"/></manifest></jar>
    <java jar="hello.jar" fork="true" failonerror="true"/>
  </target>
</project>
