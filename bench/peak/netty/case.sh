# Netty's HTTP client and server codecs talk to each other in memory, with pooled buffers. Needs Debian's libnetty-java.
J=${JARS:-/usr/share/java}
LIBS=$(printf '%s:' "$J"/netty-{common,buffer,transport,codec,codec-http}.jar "$J/jctools-core.jar")
ARGS=(-cp "${LIBS}app.jar" Exchange)
build() { javac -cp "$LIBS" -d out Exchange.java; jar cf app.jar -C out .; }
run() { java "${ARGS[@]}"; }
