# Saxon parses a catalogue, and groups, sorts and formats it with XSLT. Needs Debian's libsaxonhe-java.
LIBS=${JARS:-/usr/share/java}/Saxon-HE.jar
ARGS=(-cp "app.jar:$LIBS" Report)
build() { javac -cp "$LIBS" -d out Report.java; jar cf app.jar -C out .; }
run() { java "${ARGS[@]}"; }
