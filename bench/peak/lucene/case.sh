# Lucene indexes the sources of java.util and java.lang, and searches them. Needs Debian's liblucene8-java and openjdk-17-source.
# jdk: 17
J=${JARS:-/usr/share/java}
LIBS=$(printf '%s:' "$J"/lucene-core-8*.jar "$J"/lucene-queryparser-8*.jar)
ARGS=(-cp "${LIBS}app.jar" Search)
build() {
    unzip -q "$JAVA_HOME/lib/src.zip" 'java.base/java/util/*' 'java.base/java/lang/*'
    javac -cp "$LIBS" -d out Search.java; jar cf app.jar -C out .
}
run() { java "${ARGS[@]}"; }
