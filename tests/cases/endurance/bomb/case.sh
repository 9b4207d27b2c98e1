# Small jars on the class path with an entry that inflates to far more than the heap: a class, or the manifest.
MEGABYTES=200
build() {
    javac -d out Bomb.java
    java -cp out Bomb "$MEGABYTES"
}
defuse() { java -Xmx32m -cp "out:$1.jar" Bomb; }
run() { for kind in class neighbour manifest; do defuse "$kind" || return; done; }
