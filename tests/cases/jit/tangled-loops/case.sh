# Loops with several entries, as Kotlin's coroutines have, give the same results once they are optimised.
build() {
    javac -cp "${JARS:-/usr/share/java}/asm.jar" -d out Tangle.java
}

run() {
    java -Xbatch -cp "out:${JARS:-/usr/share/java}/asm.jar" Tangle
}
