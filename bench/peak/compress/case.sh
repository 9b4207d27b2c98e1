# Commons Compress packs a tar of java.util's sources in four formats written in Java, and unpacks it.
# Needs Debian's libcommons-compress-java, libxz-java and openjdk-17-source.
# jdk: 17
J=${JARS:-/usr/share/java}
LIBS=$J/commons-compress.jar:$J/xz.jar
ARGS=(-cp "app.jar:$LIBS" Pack)
build() {
    unzip -q "$JAVA_HOME/lib/src.zip" 'java.base/java/util/*'
    javac -cp "$LIBS" -d out Pack.java; jar cf app.jar -C out .
}
run() { java "${ARGS[@]}"; }
