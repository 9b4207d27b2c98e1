# The verifier accepts every class of the JDK's image, and gives HotSpot's verdict on every class of real libraries.
# jdk: 11+
build() { javac Corpus.java; }
run() {
    java -Xverify:all --add-modules ALL-SYSTEM -cp . Corpus 2> /dev/null
    cd "${JARS:-/usr/share/java}" || return
    for jar in asm byte-buddy clojure ecj guava h2 jackson-core jackson-databind js mockito-core org.jacoco.core \
        spring3-{beans,context,core} sqlite-jdbc tomcat10-embed-core; do
        java -cp "$OLDPWD" Corpus "$jar.jar"
    done
}
