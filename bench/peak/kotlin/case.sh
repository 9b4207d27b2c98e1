# The Kotlin compiler compiles 40 copies of a source file, each in a package of its own. Needs Debian's kotlin.
# jdk: 17
HOME_OF_KOTLIN=/usr/share/kotlin/kotlinc
LIBS=$(printf '%s:' "$HOME_OF_KOTLIN"/lib/{kotlin-{compiler,stdlib,reflect,script-runtime},trove4j,annotations-13.0}.jar)
ARGS=("-Dkotlin.home=$HOME_OF_KOTLIN" -cp "${LIBS}app.jar" Build)
build() {
    mkdir src
    for copy in $(seq 40); do { echo "package shop$copy"; cat Shop.kt; } > "src/Shop$copy.kt"; done
    javac -cp "$LIBS" -d out Build.java; jar cf app.jar -C out .
}
run() { java "${ARGS[@]}"; }
